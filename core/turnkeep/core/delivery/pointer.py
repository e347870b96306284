"""One part of a document, named by a JSON Pointer (RFC 6901)."""

import re
from typing import Any

from turnkeep.core.base.documents import Document, encode
from turnkeep.core.base.problem import BadInput

_TYPES = {
    dict: "object",
    list: "array",
    str: "string",
    int: "number",
    float: "number",
    bool: "boolean",
    type(None): "null",
}


def child(pointer: str, key: str | int) -> str:
    return f"{pointer}/{str(key).replace('~', '~0').replace('/', '~1')}"


def select(document: Any, pointer: str) -> Any:
    if not re.fullmatch(r"(/([^~]|~[01])*)?", pointer):
        raise BadInput(
            "bad_pointer",
            f"{pointer[:200]!r} is not a JSON Pointer.",
            "Start it with /, as in /work/objective. In a key, write ~ as ~0 and / as ~1.",
        )
    value, reached = document, ""
    for step in pointer.split("/")[1:]:
        key = step.replace("~1", "/").replace("~0", "~")
        members = _members(value)
        if key not in members:
            raise BadInput(
                "unknown_pointer",
                f"The document has nothing at {child(reached, key)[:200]!r}.",
                f"See what is there with --list {reached!r}.",
            )
        value, reached = members[key], child(reached, key)
    return value


def listing(document: Any, pointer: str) -> list[Document]:
    """What lies directly under a pointer, and how many bytes each part takes to read."""
    return [
        {"pointer": child(pointer, key), "type": _TYPES[type(value)], "bytes": len(encode(value))}
        for key, value in _members(select(document, pointer)).items()
    ]


def _members(value: Any) -> Document:
    if isinstance(value, list):
        return {str(index): item for index, item in enumerate(value)}
    return value if isinstance(value, dict) else {}
