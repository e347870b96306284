"""How a worker's turn joins the goal's branch: merged first, then checked, then committed.

    merge lock → read the tip → merge → check → commit → [lease held? advance, write back]

The branch moves inside the writeback's transaction, so a holder that has been fenced cannot move
it. If it has moved meanwhile, all of this is done again on the new tip.
"""

from typing import TypeVar

from turnkeep.core.goal.records import Finding
from turnkeep.core.ledger.books import Books
from turnkeep.core.problem import BadInput, Problem
from turnkeep.core.program import Steps
from turnkeep.core.text import counted, excerpt
from turnkeep.core.turn.checks import MERGE, fault
from turnkeep.core.turn.records import Lease
from turnkeep.core.work.branch import (
    AdvanceBranch,
    CatchUp,
    FindJoined,
    Project,
    ReadTip,
    ReleaseMergeLock,
    Remote,
    TakeMergeLock,
)
from turnkeep.core.work.tree import Commit, Fingerprint
from turnkeep.core.workers.records import Worker

T = TypeVar("T")

_LOCK_SECONDS = 5.0
_REWRITES = 3
_CONFLICTS_SHOWN = 200
_HOW_TO_RESOLVE = (
    "Other work joined the branch first, and has been merged into your tree. Edit each file above "
    "so that it serves both, with no conflict markers left. There is no need to run git."
)


def project_of(worker: Worker) -> Project:
    return Project(worker.root, None if worker.remote is None else Remote(*worker.remote))


def merging(steps: Steps[T]) -> Steps[T | None]:
    """Take the steps under the merge lock. None if it is not free soon: the caller asks again."""
    if not (yield from TakeMergeLock(_LOCK_SECONDS)):
        return None
    try:
        answer = yield from steps
    except Problem:
        yield from ReleaseMergeLock()
        raise
    yield from ReleaseMergeLock()
    return answer


def note_tip(books: Books, tip: str, tree: str) -> None:
    if books.head.branch is not None:
        books.update(branch={**books.head.branch, "tip": tip, "tree": tree})


class Joining:
    """One claim's tries at joining. Each try calls these methods in order."""

    def __init__(self, worker: Worker, turn: str) -> None:
        self._project, self._turn = project_of(worker), turn
        self._tip = ""
        self._commit: str | None = None
        self._rewrites = 0

    def read_tip(self) -> Steps[None]:
        """Before the ledger is read, so that all that the tip has proved is known there."""
        self._tip, self._commit = (yield from ReadTip(self._project)), None

    def merge(self, lease: Lease) -> Steps[Finding | None]:
        files = yield from CatchUp(self._project.root, self._tip, f"{lease.turn} {lease.attempts}")
        if not files:
            return None
        shown = files[:_CONFLICTS_SHOWN]
        summary = f"Conflict in {counted(len(files), 'file')}: {excerpt(', '.join(shown), 120)}"
        return fault(MERGE, summary, "\n".join([*shown, _HOW_TO_RESOLVE]))

    def commit(self, message: str) -> Steps[str | None]:
        # After a crash the turn's commit may have joined. What is new since then gets its own.
        joined = yield from FindJoined(self._project.root, self._tip, self._turn)
        name = self._turn if joined is None else f"{self._turn}+{self._tip[:8]}"
        self._commit = yield from Commit(self._project.root, name, message, ())
        return self._commit or joined

    def is_as_checked(self, tree: str | None) -> Steps[bool]:
        """A git hook may rewrite files as they are committed, and then they are checked again."""
        if self._commit is None or (yield from Fingerprint(self._project.root)) == tree:
            return True
        self._rewrites += 1
        if self._rewrites >= _REWRITES:
            raise BadInput(
                "hook_rewrites",
                "A git hook changes the files at every commit, so none can be checked as it is.",
                "The work is still in its worktree. Fix the hook, then run the same command again.",
            )
        return False

    def advance(self, books: Books, tree: str) -> Steps[bool]:
        """False if the branch has moved since the checks."""
        if self._commit is None:
            return True
        if not (yield from AdvanceBranch(self._project, self._tip, self._commit)):
            return False
        note_tip(books, self._commit, tree)
        return True
