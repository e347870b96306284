"""Exports kept in memory, and the logs of hosts that leave none."""

from collections.abc import Sequence
from io import BytesIO

from turnkeep.core.ports.storage import Amount


class FakeStreams:
    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self._path = ""
        self._pieces: list[bytes] = []

    def start(self, path: str, replace: bool) -> None:
        self._path, self._pieces = path, []

    def append(self, content: bytes) -> None:
        self._pieces.append(content)

    def finish(self) -> None:
        self.files[self._path] = b"".join(self._pieces)

    def lines(self, path: str, start: int) -> list[bytes]:
        return BytesIO(self.files[path][start:]).readlines(4096)


class NoLogs:
    def owners(self, goal: str) -> list[str]:
        return []

    def measure(self, goal: str, owners: Sequence[str], before: float | None) -> Amount:
        return Amount()

    def remove(self, goal: str, owners: Sequence[str], before: float | None) -> None:
        pass
