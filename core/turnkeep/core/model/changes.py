"""What the agents changed in the tree, as pairs of checkpoints, and what was taken back."""

from typing import Literal, NotRequired, TypedDict

from attrs import Factory

from turnkeep.core.base.value import frozen
from turnkeep.core.model.ids import turn_key
from turnkeep.core.model.record import Record, ordinal

ONLY = "only"
"""The key of a table that has one record at most."""


class FileChange(TypedDict):
    path: str
    change: Literal["added", "changed", "deleted", "renamed"]
    old_path: NotRequired[str]


class Pair(TypedDict):
    """Two checkpoints."""

    before: str
    after: str


@frozen
class TreeChange(Record):
    """One stretch of an agent's work. What people, checks and merges change lies between these."""

    table = "changes"

    turn: str
    number: int
    before: str
    after: str
    counts: dict[str, int]
    """Of files, by how they changed."""
    event: int = 0
    """The number of its entry in the log, which orders the stretches of parallel turns."""
    proved: tuple[str, ...] = ()
    """The outcomes that were proved without it."""

    @property
    def key(self) -> str:
        return f"{turn_key(self.turn)}.{ordinal(self.number)}"

    @property
    def pair(self) -> Pair:
        return Pair(before=self.before, after=self.after)


@frozen
class TotalChange(Record):
    """All of the agents' work as one pair, which outlives the turns' own checkpoints."""

    table = "total_change"

    pair: Pair | None = None
    counts: dict[str, int] = Factory(dict)
    pending: tuple[Pair, ...] = ()
    """Work still to be added, which takes git and so cannot be done in a transaction."""
    whole: bool = True
    """False once some work could not be added, as when another machine has its checkpoints."""

    @property
    def key(self) -> str:
        return ONLY


@frozen
class Undo(Record):
    table = "undos"

    turn: str
    at: float
    by_hand: bool = False
    """Whether only its commit was reverted, with git."""
    note: str = ""
    commit: str | None = None
    removed: str | None = None
    """The checkpoint that holds the files as the undo found them."""

    @property
    def key(self) -> str:
        return turn_key(self.turn)


@frozen
class OpenUndo(Record):
    """An undo from its first change until it has been reported. Whoever comes next finishes it."""

    table = "open_undo"

    turn: str
    note: str
    files: tuple[FileChange, ...]
    """What the turn changed."""
    restore: Pair | None = None
    """The working tree's files as they are, and as they are to be."""
    left: tuple[str, ...] = ()
    """Files that stay as they are, since no checkpoint says what they were before the turn."""
    to_commit: tuple[str, ...] = ()
    leftovers: tuple[str, ...] = ()
    """The agent's own uncommitted files, which are still its own afterwards."""

    @property
    def key(self) -> str:
        return ONLY
