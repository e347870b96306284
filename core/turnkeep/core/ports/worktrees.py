"""The port for what a worker's worktree holds beside the branch, and for what it leaves behind."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from turnkeep.core.base.program import Action, Query
from turnkeep.core.base.value import frozen


class Prepared(NamedTuple):
    setup: str | None = None
    """The command that last succeeded there."""
    tried: int | None = None
    """The revision whose checks have been found to run there since."""


class Comparison(NamedTuple):
    """Of a worktree with the person's tree. Tool caches do not count."""

    alike: bool = True
    """Whether the person's tree has only what git tracks."""
    ignored: Sequence[str] = ()
    uncommitted: Sequence[str] = ()
    """These two are the person's files and folders that the worktree lacks."""
    environments: Sequence[str] = ()
    """Those in the worktree's reach that load code from the person's tree."""

    @property
    def lacking(self) -> list[str]:
        return [*self.ignored, *self.uncommitted]


class Remains(NamedTuple):
    """What a goal's workers have left in one clone."""

    worktrees: Mapping[str, Sequence[str]]
    """Each with the work in it that the branch lacks."""
    sizes: Mapping[str, int]
    refs: Mapping[str, str | None]
    """Each with its commit, unless the branch holds that."""


@frozen
class FillWorktree(Action[Sequence[str] | None]):
    """Give it every tracked file, and the submodules, hooks and ignored files that `source` has.

    Of the ignored files it gets those that match `globs`, and no commit, checkpoint or ref ever
    holds them. The answer is the globs that match nothing.
    """

    root: str
    source: str
    globs: tuple[str, ...]


@frozen
class MarkPrepared(Action[None]):
    root: str
    prepared: Prepared


@frozen
class CompareWorktree(Query[Comparison]):
    root: str
    source: str


@frozen
class KeepWork(Action[str | None]):
    """Keep the changes to these paths under a ref, which is the answer, and leave them in place."""

    root: str
    paths: tuple[str, ...]


@frozen
class TakeUpWork(Action[bool | None]):
    """Merge a ref's work into a worktree that has no changes. Conflicts get git's markers.

    False if this clone lacks the ref.
    """

    root: str
    ref: str


@frozen
class FindRemains(Query[Remains]):
    root: str
    tip: str


@frozen
class RemoveRemains(Action[None]):
    root: str
    worktrees: tuple[str, ...]
    refs: tuple[str, ...]


class Worktrees(Protocol):
    def fill(self, goal: str, root: str, source: str, globs: Sequence[str]) -> Sequence[str]: ...

    def mark_prepared(self, root: str, prepared: Prepared) -> None: ...

    def compare_worktree(self, root: str, source: str) -> Comparison: ...

    def keep_work(self, goal: str, root: str, paths: Sequence[str]) -> str | None: ...

    def take_up_work(self, goal: str, root: str, ref: str) -> bool: ...

    def find_remains(self, goal: str, root: str, tip: str) -> Remains: ...

    def remove_remains(self, root: str, worktrees: Sequence[str], refs: Sequence[str]) -> None: ...
