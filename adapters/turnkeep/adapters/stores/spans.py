"""A scan's span as a range of keys, which any ordered index can seek to."""

import sys
from bisect import bisect_left
from collections.abc import Sequence

from turnkeep.core.ports.store import Span


def bounds(span: Span) -> tuple[str, str | None]:
    """The first key in the span, and the first one past it, if there is one."""
    low, high = span.prefix, _past(span.prefix)
    if span.after is None:
        return low, high
    if span.reverse:
        return low, span.after if high is None else min(high, span.after)
    return max(low, span.after + "\0"), high


def positions(keys: Sequence[str], span: Span) -> range:
    """Where the span lies in sorted keys, in ascending order and without its limit."""
    low, high = bounds(span)
    return range(bisect_left(keys, low), len(keys) if high is None else bisect_left(keys, high))


def _past(prefix: str) -> str | None:
    stem = prefix.rstrip(chr(sys.maxunicode))
    if not stem:
        return None
    following = ord(stem[-1]) + 1
    return stem[:-1] + chr(0xE000 if following == 0xD800 else following)  # Skips the surrogates.
