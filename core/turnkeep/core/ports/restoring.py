"""The effects that put files back and revert commits. The checkpoints' port performs them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from turnkeep.core.base.program import Action, Query
from turnkeep.core.base.value import frozen
from turnkeep.core.ports.changes import Entry


class Reverted(NamedTuple):
    commit: str | None
    """None if there are conflicts, or nothing was left to revert."""
    conflicts: list[str]
    is_new: bool = True


@frozen
class ReadEntries(Query[dict[str, Entry]]):
    """What the working tree has at these paths, ignored or not."""

    root: str
    paths: Sequence[str]


@frozen
class FindNotHeld(Query[set[str]]):
    """Those that record only a file's size and hash."""

    entries: Sequence[str]


@frozen
class FindOlder(Query[set[str]]):
    """The files whose content was last written before that time. Moving one does not write it."""

    root: str
    paths: Sequence[str]
    than: float


@frozen
class FindObstacles(Query[list[str]]):
    """The paths at which `RestoreFiles` would lose something."""

    root: str
    before: str
    after: str


@frozen
class RestoreFiles(Action[list[str] | None]):
    """Make the files that differ as `after` has them. Each must be as one of the two has it.

    Otherwise nothing is touched, and the answer is the obstacles.
    """

    root: str
    before: str
    after: str


@frozen
class RestoreIndex(Action[None]):
    """Give these paths a survey's `staged` entries, or HEAD's for None.

    A staged version that is neither HEAD's nor the file's own stays, since nothing else holds it.
    """

    root: str
    entries: Mapping[str, str | None]


@frozen
class CommitUndo(Action[str | None]):
    """Commit these paths alone, as they are now. The answer is that commit, made now or before.

    A file that the repository has never held stays out of it.
    """

    root: str
    turn: str
    message: str
    paths: Sequence[str]


@frozen
class RevertCommit(Action[Reverted | None]):
    """Revert a worker's turn in a clean worktree, unless HEAD has that revert already."""

    root: str
    turn: str
    commit: str
    message: str
