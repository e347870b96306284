"""Writes a goal file, or adds to a person's without touching what is there.

New text is composed directly: a document model takes minutes over 100,000 todos.
"""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from attrs import fields, has

from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.times import UNITS
from turnkeep.core.model.goal import Outcome, PlannedTodo, Proposal, Seconds

_LINE_LENGTH = 100
_LEADING_KEYS = ("id", "title")
_json_string = json.JSONEncoder(ensure_ascii=False).encode


def new_goal_file(proposal: Proposal) -> bytes:
    terms = proposal.terms
    head = [
        "# Editing this file changes nothing until you run `turnkeep apply`.",
        *([_pair("id", proposal.id)] if proposal.id else []),
        _pair("objective", terms.objective),
        "",
        '# What the agent must never do, such as "Do not publish or deploy."',
        _pair("stop", terms.stop),
        '# Files that the agent may not add, change or delete, such as "tests/**".',
        _pair("protect", terms.protect) if terms.protect else "# protect = []",
        *([_pair("notify", terms.notify)] if terms.notify else []),
        "",
        "# For the goal's whole life. Also: tokens, usd, hours, window.",
        "[budget]",
        *_pairs(terms.budget, always="turns"),
        "",
    ]
    for name in ("turn", "proof", "workers", "host"):
        if pairs := list(_pairs(getattr(terms, name))):
            head += [f"[{name}]", *pairs, ""]
    for fallback in terms.fallbacks:
        head += ["[[fallback]]", *_pairs(fallback), ""]
    if terms.review is not None:
        head += ["[review]", *_pairs(terms.review, always="rounds"), ""]
    head.append("# The goal is proved when every outcome's check exits with 0.")
    outcomes = _tables("outcome", terms.outcomes)
    return _encode("\n".join(head) + outcomes + _tables("todo", proposal.todos))


def with_id(content: bytes, id: str) -> bytes:
    """For a file that has no id. It goes first, below any `#:schema` line for editors."""
    body = content.removeprefix(BOM_UTF8)
    directive = re.match(rb"#:.*\n", body)
    at = len(content) - len(body) + (directive.end() if directive else 0)
    return content[:at] + _in_the_style_of(content, _pair("id", id) + "\n") + content[at:]


def with_additions(
    content: bytes, outcomes: Sequence[Outcome], todos: Sequence[PlannedTodo]
) -> bytes:
    """For a file that parses."""
    for key, entries in (("outcome", outcomes), ("todo", todos)):
        if not entries:
            continue
        if extended := _with_longer_inline_list(content, key, entries):
            content = extended
        else:
            line_end = "" if content.endswith(b"\n") else "\n"
            content += _in_the_style_of(content, line_end + _tables(key, entries))
    return content


def with_longer_lists(
    content: bytes,
    stop: Sequence[str],
    after: Mapping[int, Sequence[str]],
    requirements: Mapping[int, Sequence[str]],
) -> bytes:
    """Extends `stop`, and the lists of the todos and outcomes at these places in the file."""
    if not (stop or after or requirements):
        return content
    document = _document(content)
    if stop:
        document.setdefault("stop", []).extend(stop)
    for place, needed in after.items():
        document["todo"][place].setdefault("after", []).extend(needed)
    for place, texts in requirements.items():
        outcome = document["outcome"][place]
        outcome["requirements"] = [*outcome.get("requirements", ()), *texts]
    return _rewritten(content, document.as_string())


def with_limits(content: bytes, limits: Mapping[str, float]) -> bytes:
    """For a file that parses. Sets keys of its budget."""
    document = _document(content)
    for name, limit in limits.items():
        document.setdefault("budget", {})[name] = int(limit) if limit == int(limit) else limit
    return _rewritten(content, document.as_string())


def show_value(value: Any, kind: object = None) -> str:
    """A value as TOML, on one line."""
    if kind is Seconds:
        return f'"{_exact_duration(value)}"'
    match value:
        case bool():
            return str(value).lower()
        case str():
            # TOML's strings are JSON's, except that DEL too must be escaped.
            return _json_string(value).replace("\x7f", "\\u007f")
        case tuple():
            return f"[{', '.join(map(show_value, value))}]"
        case _ if has(type(value)):
            pairs = (f"{key} = {show_value(*rest)}" for key, *rest in _stated(value))
            return f"{{ {', '.join(pairs)} }}"
    return repr(value).removesuffix(".0")


def _with_longer_inline_list(content: bytes, key: str, entries: Sequence[object]) -> bytes | None:
    """None unless the file says `todo = [...]`, to which TOML lets no `[[todo]]` be added."""
    body = content.removeprefix(BOM_UTF8)
    if not re.search(rb"""(?m)^[ \t]*+["']?%b["']?[ \t]*=[ \t]*\[""" % key.encode(), body):
        return None

    from tomlkit.items import Array, item

    document = _document(content)
    listed = document.get(key)
    if not isinstance(listed, Array):
        return None
    # One marker holds the place of them all, since each insertion costs tomlkit a whole pass.
    marker = "\0additions"
    listed.add_line(marker, indent="  ")
    additions = ",\n  ".join(map(show_value, entries))
    return _rewritten(content, document.as_string().replace(item(marker).as_string(), additions))


def _document(content: bytes) -> Any:
    import tomlkit

    return tomlkit.parse(content.decode("utf-8-sig").replace("\r\n", "\n"))


def _rewritten(content: bytes, text: str) -> bytes:
    bom = BOM_UTF8 if content.startswith(BOM_UTF8) else b""
    return bom + _in_the_style_of(content, text)


def _tables(key: str, entries: Sequence[object]) -> str:
    return "".join("\n".join(["", f"[[{key}]]", *_pairs(entry), ""]) for entry in entries)


def _pairs(table: object, always: str = "") -> Iterator[str]:
    return (_pair(*stated) for stated in _stated(table, always))


def _stated(table: Any, always: str = "") -> list[tuple[str, Any, object]]:
    """The key, value and type of whatever is not at its default."""
    stated = [
        (field.name, value, field.type)
        for field in fields(type(table))
        if (value := getattr(table, field.name)) != field.default or field.name == always
    ]
    return sorted(stated, key=lambda pair: pair[0] not in _LEADING_KEYS)


def _pair(key: str, value: Any, kind: object = None) -> str:
    if isinstance(value, str) and "\n" in value:
        lines = "\n".join(show_value(line)[1:-1] for line in value.split("\n"))
        return f'{key} = """\n{lines}"""'
    line = f"{key} = {show_value(value, kind)}"
    if isinstance(value, tuple) and len(line) > _LINE_LENGTH:
        return "\n".join([f"{key} = [", *(f"  {show_value(item)}," for item in value), "]"])
    return line


def _exact_duration(seconds: float) -> str:
    for unit, size in UNITS.items():
        if seconds % size == 0:
            return f"{int(seconds // size)}{unit}"
    return f"{seconds!r}s"


def _in_the_style_of(content: bytes, text: str) -> bytes:
    return _encode(text.replace("\n", "\r\n") if b"\r\n" in content else text)


def _encode(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        near = text[max(error.start - 30, 0) : error.end]
        raise BadInput(
            "invalid_encoding", f"The text {near!r} is not valid Unicode.", "Give it as UTF-8."
        ) from None
