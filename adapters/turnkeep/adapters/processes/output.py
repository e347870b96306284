"""A program's output, bounded in memory and on disk."""

import os
from contextlib import suppress
from pathlib import Path

from turnkeep.adapters.home import make_private_folder
from turnkeep.core.ports.shell import TAIL_BYTES

MAX_LOG_BYTES = 4 * 1024 * 1024
_HEAD_BYTES = 1024 * 1024
_GAP = b"\n[... turnkeep left out the middle of this output ...]\n"
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


def text_of_tail(tail: bytes | bytearray) -> str:
    """Decode bytes that were cut from the end of an output, perhaps within a character."""
    return tail.lstrip(_CONTINUATION_BYTES).decode(errors="replace")


class Output:
    """Keeps the tail, and writes an unbuffered log that loses its middle when it grows too long.

    A log is a convenience: a full disk costs the log, and never the work.
    """

    def __init__(self, log: Path | None = None) -> None:
        self.log: str | None = None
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
        self._tail += chunk
        del self._tail[:-TAIL_BYTES]
        if self._file is None:
            return
        with suppress(OSError):
            if self._size + len(chunk) <= MAX_LOG_BYTES:
                self._size += os.write(self._file, chunk)
            else:
                os.ftruncate(self._file, _HEAD_BYTES)
                self._size = _HEAD_BYTES + os.write(self._file, _GAP + self._tail)

    def tail(self, max_bytes: int = TAIL_BYTES) -> str:
        return text_of_tail(self._tail[-max_bytes:])

    def close(self) -> None:
        if self._file is not None:
            file, self._file = self._file, None
            os.close(file)
