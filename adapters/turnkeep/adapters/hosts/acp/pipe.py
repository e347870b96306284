"""The agent's standard input. It is a named pipe, which closes on the agent if we are killed."""

import os
from contextlib import suppress

import orjson


class Pipe:
    """Never blocks: what an agent is slow to read waits for the next `flush`."""

    def __init__(self, path: str) -> None:
        os.mkfifo(path, 0o600)
        # To open it for writing alone would have to wait for the reader.
        self._file: int | None = os.open(path, os.O_RDWR | os.O_NONBLOCK)
        self._unsent = bytearray()

    def send(self, **message: object) -> None:
        self._unsent += orjson.dumps({"jsonrpc": "2.0", **message}) + b"\n"
        self.flush()

    def flush(self) -> None:
        with suppress(BlockingIOError):
            while self._unsent and self._file is not None:
                del self._unsent[: os.write(self._file, self._unsent)]

    def close(self) -> None:
        if self._file is not None:
            file, self._file = self._file, None
            os.close(file)
