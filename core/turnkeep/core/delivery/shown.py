"""What a model was shown: the whole records in a tool's output, and how much they add up to."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

import orjson

from turnkeep.core.base.documents import JsonObject
from turnkeep.core.base.text import harmless
from turnkeep.core.delivery.pages import Page, framed, page_record

Range: TypeAlias = Sequence[int]
"""A start and an end, in bytes. The end is not included."""


def records(output: str) -> Iterator[JsonObject]:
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


def shows(outputs: Iterable[str], printed: str) -> bool:
    """Whether all that was printed stands in one output, unbroken and on lines of its own."""
    lines = "\n" + printed.removesuffix("\n") + "\n"
    return any(lines in _as_lines(output) for output in outputs)


def pages(outputs: Iterable[str], turn: str, digest: str, content: bytes) -> Iterator[Range]:
    """The ranges of a document whose pages stand in the outputs, exactly as they were printed."""
    for output in outputs:
        for record in records(output):
            shown = record.get("page", record)
            match shown:
                case {"cursor": int(start), "next": int(end)} if page := _page(content, start, end):
                    printed = page_record(turn, digest, page)
                    if all(shown.get(name) == value for name, value in printed.items()):
                        yield start, end
        lines = _as_lines(output)
        for frame in re.finditer(rf"\n--- Bytes (\d{{1,12}}) to (\d{{1,12}}) of {digest}\n", lines):
            page = _page(content, int(frame[1]), int(frame[2]))
            if page and lines.startswith(harmless(framed(digest, page)), frame.start() + 1):
                yield page.cursor, page.next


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


def _as_lines(output: str) -> str:
    return "\n" + output.replace("\r\n", "\n") + "\n"


def _page(content: bytes, start: int, end: int) -> Page | None:
    if not 0 <= start < end <= len(content):
        return None
    try:
        return Page(start, end, end == len(content), content[start:end].decode())
    except UnicodeDecodeError:
        return None
