"""A program's output, with secrets masked, bounded in memory and on disk."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from turnkeep.adapters.home import make_private_folder
from turnkeep.core.model.runs import TAIL_BYTES
from turnkeep.core.rules.secrets import Masker, secret_values

MAX_LOG_BYTES = 4 * 1024 * 1024
_HEAD_BYTES = 1024 * 1024
_GAP = b"\n[... turnkeep left out the middle of this output ...]\n"
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


def text_of_tail(tail: bytes | bytearray) -> str:
    """Decode bytes that were cut from the end of an output, perhaps within a character."""
    return tail.lstrip(_CONTINUATION_BYTES).decode(errors="replace")


def masker_for(environment: Mapping[str, str]) -> Masker:
    """With this process's secrets too: a program can come by what it was not given."""
    return Masker(secret_values(os.environ) | secret_values(environment))


class Output:
    """Keeps the tail, and writes an unbuffered log that loses its middle when it grows too long.

    A log is a convenience: a full disk costs the log, and never the work.
    """

    def __init__(
        self, log: Path | None = None, environment: Mapping[str, str] | None = None
    ) -> None:
        self.log: str | None = None
        self._masker = masker_for(environment or {})
        self._tail = bytearray()
        self._file: int | None = None
        self._size = 0
        if log is not None:
            with suppress(OSError):
                make_private_folder(log.parent)
                flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND
                self._file = os.open(log, flags, 0o600)
                self.log = str(log)

    def write(self, chunk: bytes) -> None:
        self._keep(self._masker.feed(chunk))

    def masked(self, text: str) -> str:
        return self._masker.whole(text)

    def tail(self, max_bytes: int = TAIL_BYTES) -> str:
        return text_of_tail((self._tail + self._masker.rest())[-max_bytes:])

    def close(self) -> None:
        if self._file is not None:
            rest = self._masker.rest()
            self._log(rest, self._tail + rest)
            file, self._file = self._file, None
            os.close(file)

    def _keep(self, chunk: bytes) -> None:
        self._tail += chunk
        del self._tail[:-TAIL_BYTES]
        self._log(chunk, self._tail)

    def _log(self, chunk: bytes, tail: bytearray) -> None:
        if self._file is None:
            return
        with suppress(OSError):
            if self._size + len(chunk) <= MAX_LOG_BYTES:
                self._size += os.write(self._file, chunk)
            else:
                os.ftruncate(self._file, _HEAD_BYTES)
                self._size = _HEAD_BYTES + os.write(self._file, _GAP + tail)
