"""Merging."""

from functools import partial
from typing import TypeVar

from turnkeep.core.base.problem import BadInput, Problem
from turnkeep.core.base.program import Steps
from turnkeep.core.base.text import counted, excerpt
from turnkeep.core.ledger.summary import read_summary
from turnkeep.core.ledger.transaction import Transaction, amend
from turnkeep.core.model.agents import Worker
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.outcomes import Finding
from turnkeep.core.model.summary import Summary
from turnkeep.core.model.turns import Lease
from turnkeep.core.ports.branches import (
    AdvanceBranch,
    CatchUp,
    FindJoined,
    Project,
    ReadTip,
    ReleaseMergeLock,
    Remote,
    StartAfresh,
    TakeMergeLock,
)
from turnkeep.core.ports.tree import Commit, Fingerprint
from turnkeep.core.rules.checks import MERGE, fault
from turnkeep.core.rules.guard import decide
from turnkeep.core.turn.verification import verify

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


def under_merge_lock(steps: Steps[T]) -> Steps[T | None]:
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


def note_tip(txn: Transaction, tip: str, tree: str) -> None:
    if txn.head.branch is not None:
        txn.update(branch={**txn.head.branch, "tip": tip, "tree": tree})


class Merge:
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

    def advance(self, txn: Transaction, tree: str) -> Steps[bool]:
        """False if the branch has moved since the checks."""
        if self._commit is None:
            return True
        if not (yield from AdvanceBranch(self._project, self._tip, self._commit)):
            return False
        note_tip(txn, self._commit, tree)
        return True


def move_to_tip(summary: Summary) -> Steps[Summary]:
    """Bring the worktree to the tip, if the guard may now start a turn there or verify it.

    The tip is read after the summary, so it holds every todo that the summary counts as done.
    """
    worker = summary.worker
    assert worker is not None
    if summary.own_turn or (summary.open_todos and decide(summary).decision != "run"):
        return summary
    tip = yield from ReadTip(project_of(worker))
    aside = yield from StartAfresh(worker.root, tip)
    tree = yield from Fingerprint(worker.root)
    branch = summary.head.branch
    if aside or (branch and (branch["tip"], branch["tree"]) != (tip, tree)):
        yield from amend(partial(_record_tip, summary, tip, tree, aside))
    return summary._replace(tree=tree)


def verify_tip(caller: Caller) -> Steps[Summary]:
    """One of a machine's workers verifies, and the others find it done."""

    def unless_done() -> Steps[None]:
        summary = yield from move_to_tip((yield from read_summary(caller)))
        if decide(summary).decision == "ready":
            yield from verify(summary, caller.root)

    yield from under_merge_lock(unless_done())
    return (yield from move_to_tip((yield from read_summary(caller))))


def _record_tip(seen: Summary, tip: str, tree: str, aside: str | None, txn: Transaction) -> None:
    if txn.head.branch == seen.head.branch:  # Or else a newer tip is there already.
        note_tip(txn, tip, tree)
    if aside is not None:
        turn = seen.seat.last_turn if seen.seat else None
        text = f"Work that did not join the branch is kept as {aside}."
        txn.log("set_aside", text, turn=turn, agent=seen.agent)
