"""What a model was shown: the whole records in a tool's output, and how much they add up to."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

import orjson

from turnkeep.core.context.document import Document

Range: TypeAlias = Sequence[int]
"""A start and an end, in bytes. The end is not included."""


def records(output: str) -> Iterator[Document]:
    """Each line that is one compact JSON object and nothing else."""
    # Not splitlines(): it also breaks at characters that JSON leaves unescaped inside strings.
    for line in output.split("\n"):
        line = line.removesuffix("\r")
        if not line.startswith("{"):
            continue
        try:
            record = orjson.loads(line)
            rewritten = orjson.dumps(record).decode()
        except (orjson.JSONDecodeError, orjson.JSONEncodeError):
            continue
        # Parsing forgives a repeated key or a respelt number; writing it back does not.
        if rewritten == line:
            yield record


def merge(ranges: Iterable[Range]) -> list[list[int]]:
    """The same bytes as the fewest ranges, in order."""
    merged: list[list[int]] = []
    for start, end in sorted(map(tuple, ranges)):
        if merged and start <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    return merged


def covers(ranges: Iterable[Range], size: int) -> bool:
    return merge(ranges) == [[0, size]]
