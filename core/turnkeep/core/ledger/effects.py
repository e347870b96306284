"""How programs reach the ledger. Each effect concerns the goal that the interpreter is bound to."""

from collections.abc import Callable, Mapping, Sequence
from typing import Generic, TypeVar

from turnkeep.core.ledger.port import FileId, Row, Shelf, Span
from turnkeep.core.ledger.record import R, Record
from turnkeep.core.problem import Damaged
from turnkeep.core.program import Effect, Steps
from turnkeep.core.value import frozen

T = TypeVar("T")

_BATCH = 1000
_ALL = Span()


@frozen
class Read(Effect[R | None], Generic[R]):
    kind: type[R]
    key: str


@frozen
class Scan(Effect[list[R]]):
    kind: type[R]
    span: Span = _ALL


@frozen
class Peek(Effect[dict[str, Row]]):
    """A few columns of each record that has this key, by table, all read at one moment."""

    key: str
    columns: Mapping[type[Record], Sequence[str]]


@frozen
class Write(Effect[None]):
    """Only within `Atomically`. Deletions come first."""

    changes = True
    put: Sequence[Record] = ()
    delete: Sequence[Record] = ()


class Debit(Write):
    """The write that charges a turn."""


class WriteReceipt(Write):
    """The write that acknowledges a writeback or a debit."""


@frozen
class Atomically(Effect[T]):
    """Hold the goal's write lock for these steps, and commit all of their writes or none."""

    steps: Steps[T]


@frozen
class Consistently(Effect[T]):
    """Let these steps read the ledger as it was at one moment."""

    steps: Steps[T]


@frozen
class ForGoal(Effect[T]):
    goal: str
    steps: Steps[T]


@frozen
class ListGoals(Effect[list[str]]):
    pass


@frozen
class InspectStore(Effect[list[str]]):
    pass


@frozen
class Publish(Effect[None]):
    changes = True
    file: FileId
    content: bytes


class WriteCapture(Publish):
    """The publication of a turn's decision."""


@frozen
class ReadPage(Effect[bytes | None]):
    file: FileId
    start: int = 0
    size: int = -1


@frozen
class Locate(Effect[str]):
    file: FileId


@frozen
class ListShelf(Effect[list[str]]):
    shelf: Shelf
    limit: int | None = None


def require(kind: type[R], key: str) -> Steps[R]:
    """A record that another one refers to."""
    record = yield from Read(kind, key)
    if record is None:
        raise Damaged(
            "missing_record",
            f"The ledger's {kind.table} lack {key!r}, which other records refer to.",
            "Run `turnkeep doctor`, and restore the state directory from a backup.",
        )
    return record


def visit(kind: type[R], visitor: Callable[[R], object]) -> Steps[None]:
    """Go through a whole table without holding it in memory."""
    after = None
    while batch := (yield from Scan(kind, Span(after=after, limit=_BATCH))):
        for record in batch:
            visitor(record)
        after = batch[-1].key


def latest(kind: type[R], count: int, prefix: str = "") -> Steps[list[R]]:
    """The last records of a table, oldest first."""
    return (yield from Scan(kind, Span(prefix, limit=count, reverse=True)))[::-1]
