"""The port of checkpoints: a working tree's files at one moment, kept outside the project.

The effects that a turn does not need are in `changes` and `restoring`.
Paths are as the tree's port gives them.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Protocol

from turnkeep.core.base.program import Action, Query
from turnkeep.core.base.value import frozen
from turnkeep.core.model.changes import FileChange

if TYPE_CHECKING:
    from turnkeep.core.ports.changes import Entry, Patch
    from turnkeep.core.ports.restoring import Reverted
    from turnkeep.core.ports.storage import Amount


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


@frozen
class FindReverted(Query[list[str]]):
    """Those of `commits` that `git revert` has reverted, on HEAD or on the goal's branch."""

    root: str
    commits: Sequence[str]


class Checkpoints(Protocol):
    def take(self, goal: str, root: str, owner: str, since: str | None) -> str | None: ...

    def compare(self, goal: str, before: str, after: str) -> list[FileChange]: ...

    def preview(self) -> "Checkpoints":
        """For a dry run: it reads the same checkpoints, and whatever it adds is thrown away."""

    def kept(self, goal: str) -> dict[str, dict[str, float]]: ...

    def missing(self, goal: str, checkpoints: Sequence[str]) -> set[str]: ...

    def patch(
        self, goal: str, before: str, after: str, max_bytes: int, paths: Sequence[str] = ()
    ) -> "Patch": ...

    def differences(
        self, goal: str, before: str, after: str
    ) -> "dict[str, tuple[Entry, Entry]]": ...

    def merge(self, goal: str, base: str, ours: str, theirs: str) -> str | None: ...

    def amend(
        self, goal: str, checkpoint: str, entries: "Mapping[str, Entry]", owner: str
    ) -> str: ...

    def read(self, goal: str, root: str, paths: Sequence[str]) -> "dict[str, Entry]": ...

    def not_held(self, goal: str, entries: Sequence[str]) -> set[str]: ...

    def older(self, root: str, paths: Sequence[str], than: float) -> set[str]: ...

    def obstacles(self, goal: str, root: str, before: str, after: str) -> list[str]: ...

    def restore(self, goal: str, root: str, before: str, after: str) -> list[str]: ...

    def restore_index(self, root: str, entries: Mapping[str, str | None]) -> None: ...

    def commit_undo(
        self, root: str, turn: str, message: str, paths: Sequence[str]
    ) -> str | None: ...

    def revert(self, root: str, turn: str, commit: str, message: str) -> "Reverted": ...

    def reverted(self, goal: str, root: str, commits: Sequence[str]) -> list[str]: ...

    def measure(self, goal: str, checkpoints: Sequence[str]) -> "Amount": ...

    def remove(self, goal: str, checkpoints: Mapping[str, float]) -> None: ...

    def pack(self, goal: str, start: int) -> bytes: ...

    def unpack(self, goal: str, start: int, piece: bytes) -> None: ...
