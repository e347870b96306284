"""Arithmetic on token counts."""

from collections.abc import Iterable, Mapping
from typing import TypeGuard

from turnkeep.core.ports.host import Tokens

# No host has counted this far, and as a time it is thousands of years away.
_LARGEST_COUNT = 10**11
_LARGEST_AMOUNT = 10**6


def count(usage: Mapping[str, object], *keys: str) -> int:
    """The sum of a host's fields. Whatever is not a count adds nothing."""
    values = map(usage.get, keys)
    return sum(value for value in values if type(value) is int and 0 < value < _LARGEST_COUNT)


def is_amount(value: object) -> TypeGuard[float]:
    """Whether dollars or a share of an allowance could have this value."""
    return isinstance(value, int | float) and 0 <= value < _LARGEST_AMOUNT


def total(parts: Iterable[Tokens]) -> Tokens:
    return Tokens(*map(sum, zip(*parts, strict=True)))


def highest(*readings: Tokens) -> Tokens:
    """The best of several readings of one thing, any of which may lag."""
    return Tokens(*map(max, zip(*readings, strict=True)))


def beyond(now: Tokens, before: Tokens) -> Tokens:
    return Tokens(*(max(new - old, 0) for new, old in zip(now, before, strict=True)))


def if_metered(tokens: Tokens) -> Tokens | None:
    """No model call is free: a host says zero when its provider told it nothing."""
    return tokens if any(tokens) else None
