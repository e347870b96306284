"""Arithmetic on token counts."""

from collections.abc import Iterable, Mapping

from turnkeep.core.work.host import Tokens


def count(usage: Mapping[str, object], *keys: str) -> int:
    """The sum of a host's fields. Whatever is not a count adds nothing."""
    return sum(value for value in map(usage.get, keys) if type(value) is int and value > 0)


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
