"""Lines that arrive in pieces, from a pipe or from a file that is still being written."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson

MAX_LINE_BYTES = 16 * 1024 * 1024
_CHUNK_BYTES = 1024 * 1024


class Lines:
    """A line past `MAX_LINE_BYTES` is cut short, so that memory stays bounded."""

    def __init__(self) -> None:
        self._begun = bytearray()

    def feed(self, chunk: bytes) -> list[bytes]:
        """The lines that this chunk completes."""
        first, *others = chunk.split(b"\n")
        self._begun += first[: max(MAX_LINE_BYTES - len(self._begun), 0)]
        if not others:
            return []
        lines = [bytes(self._begun), *others[:-1]]
        self._begun = bytearray(others[-1])
        return lines


class GrowingFile:
    def __init__(self, path: Path, offset: int = 0) -> None:
        self._path = path
        self._offset = offset
        self._lines = Lines()

    def new_records(self, *words: bytes) -> Iterator[dict[str, Any]]:
        """The JSON lines added since the last call. Only those with one of `words` are parsed."""
        with suppress(OSError), self._path.open("rb") as file:
            file.seek(self._offset)
            while chunk := file.read(_CHUNK_BYTES):
                self._offset += len(chunk)
                for line in self._lines.feed(chunk):
                    if any(word in line for word in words) and (record := parsed(line)):
                        yield record


def parsed(line: bytes) -> dict[str, Any] | None:
    """None for a line that is not a JSON object, or is nested too deeply to be used."""
    with suppress(orjson.JSONDecodeError, orjson.JSONEncodeError):
        if isinstance(value := orjson.loads(_without_half_characters(line)), dict):
            orjson.dumps(value)  # It reads four times as deep as it writes.
            return value
    return None


def _without_half_characters(line: bytes) -> bytes:
    """JavaScript escapes half an emoji where it cuts a text short, and orjson refuses that."""
    if b"\\ud" not in line:
        return line
    escape = rb"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w"
    return re.sub(escape, lambda found: found[1] or rb"\ufffd", line, flags=re.IGNORECASE)
