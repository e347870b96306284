"""The port for workers side by side: the goal's branch, and a worktree for each worker.

A worktree holds a commit of the branch, and one worker's changes on top of it. They join so:

    ReadTip → CatchUp → check → Commit → AdvanceBranch

The commit's only parent is the tip, so what was checked is what the branch then holds, and history
is one commit for each turn. If the tip has moved, the next `CatchUp` turns that commit back into
changes.

Every effect may be repeated after a crash. None touches the person's working tree or index.
"""

from typing import NamedTuple, Protocol

from turnkeep.core.base.program import Action, Query
from turnkeep.core.base.value import frozen
from turnkeep.core.ports.worktrees import Prepared, Worktrees


class Remote(NamedTuple):
    name: str
    branch: str


class Project(NamedTuple):
    root: str
    """In any working tree of the repository."""
    remote: Remote | None = None
    """With one, its branch decides what has joined, and the local branch follows."""


class Worktree(NamedTuple):
    root: str
    """The project's root in it."""
    prepared: Prepared = Prepared()


class Position(NamedTuple):
    """How a working tree's HEAD stands to one commit."""

    head: str | None
    holds: bool
    has_branch: bool


class SharedWork(NamedTuple):
    """The tip and some turns of the merge queue, merged."""

    tree: str
    pack: str | None = None
    """What another machine needs of it."""


@frozen
class ReadTip(Action[str]):
    """The branch's commit, fetched first if there is a remote. A new branch starts at HEAD."""

    project: Project


@frozen
class AdvanceBranch(Action[bool]):
    """Move the branch from `tip` to `commit`, which descends from it.

    True if the branch holds the commit, from now or before. False if it has moved elsewhere.
    """

    project: Project
    tip: str
    commit: str


@frozen
class FenceBranch(Action[None]):
    """Add an empty commit if the branch is still at `tip`, so that no move from it can follow."""

    project: Project
    tip: str


@frozen
class FindJoined(Query[str | None]):
    """The turn's commit, if `tip` holds it."""

    root: str
    tip: str
    turn: str


@frozen
class OpenWorktree(Action[Worktree]):
    """The agent's worktree as it was left, or else a new one at `tip`."""

    project: Project
    agent: str
    tip: str


@frozen
class CatchUp(Action[tuple[str, ...]]):
    """Merge `tip` into the worktree, leaving all of the worker's work as changes on top of it.

    The answer is the files in conflict, which are left with git's markers. They are named again,
    and nothing more is merged, while `attempt` is the same or their markers remain.

    With `ahead`, that is merged in the tip's place, and is taken out again by the next merge unless
    that is of the same tree. A conflict with it, or a tree that is not to be had, changes no file.
    """

    root: str
    tip: str
    attempt: str
    ahead: SharedWork | None = None


@frozen
class ShareWork(Action[SharedWork]):
    """The worktree as `CatchUp` left it, packed for a machine that has the commit `beyond`."""

    root: str
    beyond: str | None


@frozen
class TreeOf(Query[str]):
    root: str
    commit: str


@frozen
class StartAfresh(Action[str | None]):
    """Make the worktree exactly `tip`, but for ignored files.

    Work that `tip` lacks is first set aside under a ref, which is the answer.
    """

    root: str
    tip: str


@frozen
class CompareHead(Query[Position]):
    root: str
    commit: str


@frozen
class TakeLock(Action[bool]):
    """Wait up to `seconds` to be its only holder, of this machine's commands for the goal."""

    name: str
    seconds: float


@frozen
class ReleaseLock(Action[None]):
    """The one that was taken last."""


class Branches(Worktrees, Protocol):
    """One for each worker. Raises `BadInput` when git or the remote refuses."""

    def tip(self, goal: str, project: Project) -> str: ...

    def advance(self, goal: str, project: Project, tip: str, commit: str) -> bool: ...

    def fence(self, goal: str, project: Project, tip: str) -> None: ...

    def joined(self, root: str, tip: str, turn: str) -> str | None: ...

    def compare_head(self, goal: str, root: str, commit: str) -> Position: ...

    def open_worktree(self, goal: str, project: Project, agent: str, tip: str) -> Worktree: ...

    def catch_up(
        self, goal: str, root: str, tip: str, attempt: str, ahead: SharedWork | None = None
    ) -> tuple[str, ...]: ...

    def share_work(self, root: str, beyond: str | None) -> SharedWork: ...

    def tree_of(self, root: str, commit: str) -> str: ...

    def start_afresh(self, goal: str, root: str, tip: str) -> str | None: ...

    def take_lock(self, goal: str, name: str, seconds: float) -> bool: ...

    def release_lock(self) -> None: ...
