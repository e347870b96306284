"""The port of checkpoints: a working tree's files at one moment, kept outside the project."""

from typing import Protocol

from attrs import frozen

from turnkeep.core.base.program import Action, Query
from turnkeep.core.model.changes import FileChange


@frozen
class TakeCheckpoint(Action[str | None]):
    """The answer names the tree's content, and is None on a machine with no git.

    Ignored files are left out, and one over 10 MiB is recorded by its size and hash. A file that
    `since` holds stays in, and one that was ignored then stays out, whatever the rules say now.
    Raises `Damaged` when it cannot be kept, as on a full disk.
    """

    root: str
    owner: str
    """A turn's id, or another name under which it is kept until `store gc`."""
    since: str | None = None


@frozen
class CompareCheckpoints(Query[list[FileChange]]):
    before: str
    after: str


class Checkpoints(Protocol):
    def take(self, goal: str, root: str, owner: str, since: str | None) -> str | None: ...

    def compare(self, goal: str, before: str, after: str) -> list[FileChange]: ...
