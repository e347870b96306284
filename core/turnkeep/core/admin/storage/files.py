"""Going through a goal's files, and telling whose they are."""

from collections.abc import Callable
from typing import get_args

from turnkeep.core.base.program import Steps
from turnkeep.core.model.ids import turn_at_start, turn_key
from turnkeep.core.model.turns import Turn
from turnkeep.core.ports.ledger import Read
from turnkeep.core.ports.storage import ListInOrder
from turnkeep.core.ports.store import FileId, Shelf

SHELVES: tuple[Shelf, ...] = get_args(Shelf)

_LISTED = 20_000
_BATCH = 250


def visit_files(shelf: Shelf, visitor: Callable[[list[FileId]], Steps[None]]) -> Steps[None]:
    """In batches, in the order of their names, without holding every name."""
    after = ""
    while names := (yield from ListInOrder(shelf, after, _LISTED)):
        for start in range(0, len(names), _BATCH):
            yield from visitor([FileId(shelf, name) for name in names[start : start + _BATCH]])
        after = names[-1]


def owner_of(name: str) -> Steps[Turn | None]:
    """None for what a crash left before its turn was admitted."""
    if (named := turn_at_start(name)) is None:
        return None
    turn = yield from Read(Turn, turn_key(named))
    return turn if turn and turn.turn == named else None
