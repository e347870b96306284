"""The ledger's effects. Each concerns the goal that the interpreter is bound to."""

from collections.abc import Mapping, Sequence
from typing import Generic, TypeVar

from turnkeep.core.base.program import Action, Query, Steps
from turnkeep.core.base.value import frozen
from turnkeep.core.model.head import Head
from turnkeep.core.model.record import R, Record, Row
from turnkeep.core.ports.store import FileId, Shelf, Span

T = TypeVar("T")
_ALL = Span()


@frozen
class Read(Query[R | None], Generic[R]):
    quick = True

    kind: type[R]
    key: str


@frozen
class Scan(Query[list[R]]):
    quick = True

    kind: type[R]
    span: Span = _ALL


@frozen
class Peek(Query[dict[str, Row]]):
    """A few columns of each record that has this key, by table, all read at one moment."""

    quick = True

    key: str
    columns: Mapping[type[Record], Sequence[str]]


@frozen
class Write(Action[None]):
    """Only within `Atomically`. Deletions come first."""

    quick = True

    put: Sequence[Record] = ()
    delete: Sequence[Record] = ()


class Debit(Write):
    """The write that charges a turn."""


class WriteReceipt(Write):
    """The write that acknowledges a writeback or a debit."""


@frozen
class Atomically(Query[T]):
    """Hold the goal's write lock for these steps, and commit all of their writes or none."""

    steps: Steps[T]


@frozen
class Consistently(Query[T]):
    """Let these steps read the ledger as it was at one moment."""

    steps: Steps[T]


@frozen
class ForGoal(Query[T]):
    goal: str
    steps: Steps[T]


@frozen
class ListGoals(Query[list[str]]):
    pass


@frozen
class ReadOtherHeads(Query[dict[str, Head]]):
    """The goal as this machine's other stores have it, by their names."""

    goal: str


@frozen
class InspectStore(Query[list[str]]):
    pass


@frozen
class Publish(Action[None]):
    quick = True

    file: FileId
    content: bytes


class WriteCapture(Publish):
    """The publication of a turn's decision."""


@frozen
class ReadPage(Query[bytes | None]):
    quick = True

    file: FileId
    start: int = 0
    size: int = -1


@frozen
class Locate(Query[str]):
    file: FileId


@frozen
class ListShelf(Query[list[str]]):
    quick = True

    shelf: Shelf
    limit: int | None = None
