"""Exports as files or standard streams, a piece at a time."""

import errno
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

from turnkeep.adapters import durable
from turnkeep.core.base.problem import BadInput
from turnkeep.core.ports.storage import MAX_LINE_BYTES, STANDARD_STREAM

_BYTES_AT_ONCE = 256 * 1024


class LocalStreams:
    def __init__(self) -> None:
        self._open = ExitStack()
        self._sources: dict[str, BinaryIO] = {}
        self._output: BinaryIO = sys.stdout.buffer
        self._path = STANDARD_STREAM
        self._partial: Path | None = None
        self._replace = False

    def start(self, path: str, replace: bool) -> None:
        self._path, self._replace, self._partial = path, replace, None
        with _refusal(path, "written"):
            if path == STANDARD_STREAM:
                self._output = sys.stdout.buffer
            elif os.path.exists(path) and not os.path.isfile(path):  # A pipe or a device.
                self._output = self._open.enter_context(open(path, "wb"))  # noqa: SIM115
            elif os.path.lexists(path) and not replace:
                fix = "Name another file, or add --force to replace it."
                raise BadInput("file_unwritable", f"{path} exists already.", fix)
            else:
                self._path = os.path.realpath(path)
                self._partial = Path(self._path).with_name(f".{os.urandom(6).hex()}.partial")
                durable.write_new(self._partial, b"", synced=False)
                self._open.callback(self._partial.unlink, missing_ok=True)
                self._output = self._open.enter_context(self._partial.open("wb"))

    def append(self, content: bytes) -> None:
        with _refusal(self._path, "written"):
            self._output.write(content)
            self._output.flush()

    def finish(self) -> None:
        if self._partial is not None:
            with _refusal(self._path, "written"):
                durable.sync(self._partial)
                (os.replace if self._replace else os.link)(self._partial, self._path)
                self._partial.unlink(missing_ok=True)
                durable.sync(self._partial.parent)

    def lines(self, path: str, start: int) -> list[bytes]:
        lines: list[bytes] = []
        with _refusal(path, "read"):
            source = self._source(path)
            source.seek(start)
            while source.tell() - start < _BYTES_AT_ONCE:
                if not (line := source.readline(MAX_LINE_BYTES + 1)):
                    break
                if len(line) > MAX_LINE_BYTES:
                    raise OSError(errno.EFBIG, f"a line is over {MAX_LINE_BYTES >> 20} MiB")
                lines.append(line)
        return lines

    def close(self) -> None:
        with suppress(OSError):  # What a full disk would not take has been reported.
            self._open.close()

    def _source(self, path: str) -> BinaryIO:
        """An export is read more than once, so what comes through a pipe is kept."""
        if path not in self._sources:
            source = sys.stdin.buffer
            if path != STANDARD_STREAM:
                source = self._open.enter_context(open(path, "rb"))  # noqa: SIM115
            if not source.seekable():
                piped, source = source, self._open.enter_context(TemporaryFile())  # noqa: SIM115
                shutil.copyfileobj(piped, source)
            self._sources[path] = source
        return self._sources[path]


@contextmanager
def _refusal(path: str, verb: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        if path == STANDARD_STREAM:
            path = "Standard input" if verb == "read" else "Standard output"
        raise BadInput(
            "file_unreadable" if verb == "read" else "file_unwritable",
            f"{path} cannot be {verb}: {error.strerror}.",
            "Check the path, its permissions and the free space, then run the same command again.",
        ) from error
