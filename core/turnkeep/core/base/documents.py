"""JSON documents: their one encoding, their digests and their signatures."""

from collections.abc import Mapping
from hashlib import sha256
from math import isfinite
from typing import Any, TypeAlias, TypeVar, cast

import orjson

from turnkeep.core.base.problem import BadInput

JsonObject: TypeAlias = dict[str, Any]
"""For JSON whose shape is not ours, or not known. Each document of ours has a `TypedDict`."""

Members = TypeVar("Members", bound=Mapping[str, object])

MAX_DEPTH = 64


def encode(value: Any) -> bytes:
    """One compact line with sorted keys. A value that would not read back the same is refused."""
    _refuse_silent_loss([value], depth=0)
    try:
        return orjson.dumps(value, option=orjson.OPT_SORT_KEYS | orjson.OPT_APPEND_NEWLINE)
    except orjson.JSONEncodeError as error:
        raise BadInput(
            "unrepresentable_value",
            f"A value cannot be written as JSON: {error}.",
            "Use valid Unicode text, and whole numbers that fit in 64 bits.",
        ) from None


def decode(content: bytes) -> Any:
    """The value of a JSON file in any layout, provided that `encode` can write it."""
    # orjson would keep the last of two equal keys and round a huge integer, hiding an alteration.
    import json

    try:
        value = json.loads(content, object_pairs_hook=_without_duplicates)
    except RecursionError:
        raise _too_deep() from None
    except ValueError as error:
        raise BadInput(
            "invalid_json", f"This is not valid JSON: {error}.", "Give one whole JSON document."
        ) from None
    encode(value)
    return value


def digest(content: bytes) -> str:
    """Names exact bytes."""
    return f"sha256:{sha256(content).hexdigest()}"


def signature(value: Any) -> str:
    """Names a value and its JSON types, however its file was laid out."""
    return digest(encode(value))


def same(one: Any, other: Any) -> bool:
    """Equality as JSON sees it. Python's own holds that 0, False and -0.0 are equal."""
    return encode(one) == encode(other)


def without_blanks(members: Members) -> Members:
    return cast(Members, {name: value for name, value in members.items() if value})


def _refuse_silent_loss(values: Any, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise _too_deep()
    for value in values:
        if isinstance(value, dict):
            _refuse_silent_loss(value.values(), depth + 1)
        elif isinstance(value, list | tuple):
            _refuse_silent_loss(value, depth + 1)
        elif isinstance(value, float) and not isfinite(value):
            raise BadInput(
                "unrepresentable_value", f"JSON has no number {value}.", "Use a finite number."
            )


def _without_duplicates(pairs: list[tuple[str, Any]]) -> JsonObject:
    members: JsonObject = {}
    for key, value in pairs:
        if key in members:
            raise BadInput(
                "duplicate_key",
                f"The key {key[:80]!r} appears twice in one JSON object.",
                "Keep one of the two.",
            )
        members[key] = value
    return members


def _too_deep() -> BadInput:
    return BadInput(
        "too_deep", f"JSON is nested more than {MAX_DEPTH} levels deep.", "Flatten the value."
    )
