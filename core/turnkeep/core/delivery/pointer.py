"""One part of a document, named by a JSON Pointer (RFC 6901)."""

from typing import Any, TypedDict

from jsonpointer import JsonPointer, JsonPointerException, escape

from turnkeep.core.base.commands import phrase
from turnkeep.core.base.documents import JsonObject, encode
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


class Part(TypedDict):
    pointer: str
    type: str
    bytes: int


def child(pointer: str, key: str) -> str:
    return f"{pointer}/{escape(key)}"


def select(document: Any, pointer: str) -> Any:
    try:
        keys = JsonPointer(pointer).parts
    except JsonPointerException:
        raise BadInput(
            "bad_pointer",
            f"{pointer[:200]!r} is not a JSON Pointer.",
            "Start it with /, as in /work/objective. In a key, write ~ as ~0 and / as ~1.",
        ) from None
    value, reached = document, ""
    for key in keys:  # The library would index into text, and name no place that it reached.
        members = _members(value)
        if key not in members:
            raise BadInput(
                "unknown_pointer",
                f"The document has nothing at {child(reached, key)[:200]!r}.",
                phrase("See what is there with {list} {}.", repr(reached)),
            )
        value, reached = members[key], child(reached, key)
    return value


def listing(document: Any, pointer: str) -> list[Part]:
    """What lies directly under a pointer, and how many bytes each part takes to read."""
    return [
        {"pointer": child(pointer, key), "type": _TYPES[type(value)], "bytes": len(encode(value))}
        for key, value in _members(select(document, pointer)).items()
    ]


def _members(value: Any) -> JsonObject:
    if isinstance(value, list):
        return {str(index): item for index, item in enumerate(value)}
    return value if isinstance(value, dict) else {}
