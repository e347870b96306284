"""A goal file's id, found without parsing the file. Every command starts by asking for it."""

import re
from codecs import BOM_UTF8

from turnkeep.core.model.ids import is_goal_id

# Matched only to step over whatever it holds. Without the stray escape, a string that is never
# closed could be sought again from each line.
STRING_OR_COMMENT = rb"""
      "{3} (?: [^"\\]++ | \\(?s:.) | "(?!"") )*+ "{3,5}
    | '{3} (?: [^']++ | '(?!'') )*+ '{3,5}
    | " (?: [^"\\\n]++ | \\. )*+ "?
    | ' [^'\n]*+ '?
    | \# .*+
    | \\.
"""
_TOKEN = re.compile(
    rb"""
      ^[ \t]*+ (?: id | "id" | 'id' ) [ \t]*+ = [ \t]*+ (?P<id> [^\s\#]++ )
    | ^[ \t]*+ (?P<table> \[ )
    | """
    + STRING_OR_COMMENT,
    re.MULTILINE | re.VERBOSE,
)


def stated_id(content: bytes) -> str | None:
    """None when the file states no valid id. A mistake elsewhere in the file does not hide it."""
    for token in _TOKEN.finditer(content.removeprefix(BOM_UTF8)):
        if token["table"]:
            break
        if token["id"]:
            text = _string(token["id"].decode(errors="replace"))
            return text if is_goal_id(text) else None
    return None


def _string(value: str) -> str:
    if plain := re.fullmatch(r"""(["'])([\w-]*)\1""", value):
        return plain[2]

    if not value.startswith(("'", '"')):
        return ""
    import tomllib

    try:
        return str(tomllib.loads(f"id = {value}")["id"])
    except ValueError:
        return ""
