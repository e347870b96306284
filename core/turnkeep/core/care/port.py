"""What care needs beyond the store: exports too large to hold, and the logs of turns."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from turnkeep.core.ledger.port import FileId, Shelf
from turnkeep.core.program import Effect
from turnkeep.core.value import frozen

STANDARD_STREAM = "-"
MAX_LINE_BYTES = 128 * 1024 * 1024


class Amount(NamedTuple):
    files: int = 0
    bytes: int = 0

    def plus(self, other: "Amount") -> "Amount":
        return Amount(self.files + other.files, self.bytes + other.bytes)


@frozen
class StartStream(Effect[None]):
    """Begin a private file, which appears at `path` only once it is finished."""

    changes = True
    path: str
    replace: bool


@frozen
class AppendToStream(Effect[None]):
    changes = True
    content: bytes


@frozen
class FinishStream(Effect[None]):
    changes = True


@frozen
class ReadLines(Effect[list[bytes]]):
    """Some whole lines from byte `start`, with their ends. None are left at the end of the file."""

    path: str
    start: int


class Streams(Protocol):
    """Raises `BadInput` for a file that cannot be read or written, or a line past the limit."""

    def start(self, path: str, replace: bool) -> None: ...

    def append(self, content: bytes) -> None: ...

    def finish(self) -> None: ...

    def lines(self, path: str, start: int) -> list[bytes]: ...


@frozen
class ListInOrder(Effect[list[str]]):
    """The first names on a shelf that sort later than `after`."""

    shelf: Shelf
    after: str
    limit: int


@frozen
class MeasureFiles(Effect[int]):
    """Their bytes in all."""

    files: Sequence[FileId]


@frozen
class RemoveFiles(Effect[None]):
    changes = True
    files: Sequence[FileId]


@frozen
class ListLogOwners(Effect[list[str]]):
    pass


@frozen
class MeasureLogs(Effect[Amount]):
    owners: Sequence[str]
    before: float | None = None


@frozen
class RemoveLogs(Effect[None]):
    """All that these owners keep on this machine or, with `before`, only output older than that."""

    changes = True
    owners: Sequence[str]
    before: float | None = None


class Logs(Protocol):
    def owners(self, goal: str) -> list[str]: ...

    def measure(self, goal: str, owners: Sequence[str], before: float | None) -> Amount: ...

    def remove(self, goal: str, owners: Sequence[str], before: float | None) -> None: ...
