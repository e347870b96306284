"""Ids become parts of paths, so none may lead out of its folder."""

import re

from turnkeep.core.base.problem import BadInput

is_plain = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,199}").fullmatch


def plain(name: str) -> str:
    if not is_plain(name):
        raise BadInput(
            "bad_name",
            f"{name[:80]!r} cannot name a goal or one of its files.",
            "Use letters, digits, `.`, `_` and `-`, starting with a letter or a digit.",
        )
    return name
