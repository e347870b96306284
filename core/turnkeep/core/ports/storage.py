"""The ports of `store export`, `import` and `gc`: streams too large to hold, and logs."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from turnkeep.core.base.program import Action, Query
from turnkeep.core.base.value import frozen
from turnkeep.core.ports.store import FileId, Shelf

STANDARD_STREAM = "-"
MAX_LINE_BYTES = 128 * 1024 * 1024


class Amount(NamedTuple):
    files: int = 0
    bytes: int = 0

    def plus(self, other: "Amount") -> "Amount":
        return Amount(self.files + other.files, self.bytes + other.bytes)


@frozen
class StartStream(Action[None]):
    """Begin a private file, which appears at `path` only once it is finished."""

    path: str
    replace: bool


@frozen
class AppendToStream(Action[None]):
    content: bytes


@frozen
class FinishStream(Action[None]):
    pass


@frozen
class ReadLines(Query[list[bytes]]):
    """Some whole lines from byte `start`, with their ends. None are left at the end of the file."""

    quick = True

    path: str
    start: int


class Streams(Protocol):
    """Raises `BadInput` for a file that cannot be read or written, or a line past the limit."""

    def start(self, path: str, replace: bool) -> None: ...

    def append(self, content: bytes) -> None: ...

    def finish(self) -> None: ...

    def lines(self, path: str, start: int) -> list[bytes]: ...


@frozen
class ListInOrder(Query[list[str]]):
    """The first names on a shelf that sort later than `after`."""

    quick = True

    shelf: Shelf
    after: str
    limit: int


@frozen
class MeasureFiles(Query[int]):
    """Their bytes in all."""

    quick = True

    files: Sequence[FileId]


@frozen
class RemoveFiles(Action[None]):
    quick = True

    files: Sequence[FileId]


@frozen
class ListLogOwners(Query[list[str]]):
    pass


@frozen
class MeasureLogs(Query[Amount]):
    owners: Sequence[str]
    before: float | None = None


@frozen
class RemoveLogs(Action[None]):
    """All that these owners keep on this machine or, with `before`, only output older than that."""

    owners: Sequence[str]
    before: float | None = None


class Logs(Protocol):
    def owners(self, goal: str) -> list[str]: ...

    def measure(self, goal: str, owners: Sequence[str], before: float | None) -> Amount: ...

    def remove(self, goal: str, owners: Sequence[str], before: float | None) -> None: ...


@frozen
class MeasureCheckpoints(Query[Amount]):
    """What removing them would free."""

    checkpoints: Sequence[str]


@frozen
class RemoveCheckpoints(Action[None]):
    """Each with the time at which it was last kept. One that has been kept again since stays."""

    checkpoints: Mapping[str, float]


@frozen
class PackCheckpoints(Query[bytes]):
    """All of the goal's checkpoints as bytes, a piece from `start`. At the end it is empty."""

    start: int


@frozen
class UnpackCheckpoints(Action[None]):
    """Takes those pieces in order. The empty one adds their checkpoints to the goal's."""

    start: int
    piece: bytes
