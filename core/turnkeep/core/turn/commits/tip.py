"""The tip of the goal's branch: keeping an idle worker there, verifying it, and fencing it."""

from functools import partial
from typing import TypeVar

from attrs import evolve

from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.leases import open_lease
from turnkeep.core.ledger.lookups import require
from turnkeep.core.ledger.summary import read_summary
from turnkeep.core.ledger.transaction import Transaction, amend, transact
from turnkeep.core.model.agents import Worker
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.ids import turn_key
from turnkeep.core.model.repository import Survey
from turnkeep.core.model.summary import Summary
from turnkeep.core.model.turns import Lease, Turn
from turnkeep.core.ports.branches import FenceBranch, Project, ReadTip, Remote, StartAfresh
from turnkeep.core.ports.commits import BY_CHECKS, PutBack, SetAside, SurveyRepository
from turnkeep.core.ports.ledger import Read, Write
from turnkeep.core.ports.tree import Fingerprint
from turnkeep.core.rules.commits.ownership import BY_CHECK, sort_changes
from turnkeep.core.rules.guard import decide
from turnkeep.core.turn.changes.leftovers import persons_files_of, start_of
from turnkeep.core.turn.locks import under_lock
from turnkeep.core.turn.proof.check_runner import CheckRunner
from turnkeep.core.turn.proof.verification import verify

T = TypeVar("T")


def project_of(worker: Worker) -> Project:
    return Project(worker.root, None if worker.remote is None else Remote(*worker.remote))


def alone_at_tip(steps: Steps[T]) -> Steps[T | None]:
    """For checks of the tip, which only one of a machine's workers need run."""
    return under_lock("tip", steps)


def fence(caller: Caller, summary: Summary, lease: Lease) -> Steps[None]:
    """Make sure that this lease's holder can no longer move the branch as it was allowed to."""
    assert lease.merging is not None
    worker = summary.worker or (yield from require(Worker, lease.agent))
    yield from FenceBranch(project_of(worker)._replace(root=caller.root), lease.merging["tip"])
    yield from transact(partial(_forget_merge, lease))


def _forget_merge(fenced: Lease, _: Transaction) -> Steps[None]:
    if (lease := (yield from open_lease(fenced.turn))) and lease.merging == fenced.merging:
        yield from Write(put=[evolve(lease, merging=None)])


def move_to_tip(summary: Summary) -> Steps[Summary]:
    """Bring the worktree to the tip, if the guard may now start a turn there or verify it.

    The tip is read after the summary, so it holds every todo that the summary counts as done.
    """
    if summary.own_turn or (summary.open_todos and decide(summary).decision != "run"):
        return summary
    return (yield from start_afresh(summary))


def start_afresh(summary: Summary) -> Steps[Summary]:
    worker = summary.worker
    assert worker is not None
    tip = yield from ReadTip(project_of(worker))
    yield from _clear_left_out(summary, worker.root)
    aside = yield from StartAfresh(worker.root, tip)
    tree = yield from Fingerprint(worker.root)
    branch = summary.head.branch
    if aside or (branch and (branch["tip"], branch["tree"]) != (tip, tree)):
        yield from amend(partial(_record_tip, summary, tip, tree, aside))
    return summary._replace(tree=tree)


def _clear_left_out(summary: Summary, root: str) -> Steps[None]:
    """Keep what the last turn left out in a folder, since a ref would put it in git."""
    state = summary.agent_state
    if state is None or (turn := (yield from Read(Turn, turn_key(state.last_turn)))) is None:
        return
    yield from PutBack(root)
    start = start_of(turn)
    survey = yield from SurveyRepository(root, start)
    by_checks = persons_files_of(state).get("by_checks", {})
    found = sort_changes(survey, start, by_checks, summary.terms.turn.commit_allow)
    new = [path for path in found.reasons if is_new_file(survey, path)]
    if written := tuple(path for path in new if found.reasons[path] == BY_CHECK):
        yield from SetAside(root, written, BY_CHECKS)
    if left := tuple(path for path in new if found.reasons[path] != BY_CHECK):
        folder = yield from SetAside(root, left, turn.turn)
        text = f"What was left out of the commit is kept in {folder}."
        yield from amend(lambda txn: txn.log("set_aside", text, turn=turn.turn, agent=turn.agent))


def is_new_file(survey: Survey, path: str) -> bool:
    return path in survey.changes and survey.changes[path].new


def verify_tip(caller: Caller, runner: CheckRunner) -> Steps[Summary]:
    """One of a machine's workers verifies, and the others find it done."""

    def unless_done() -> Steps[None]:
        summary = yield from move_to_tip((yield from read_summary(caller)))
        if decide(summary).decision == "ready":
            yield from verify(summary, caller.root, runner)

    yield from alone_at_tip(unless_done())
    return (yield from move_to_tip((yield from read_summary(caller))))


def _record_tip(seen: Summary, tip: str, tree: str, aside: str | None, txn: Transaction) -> None:
    if (branch := txn.head.branch) and branch == seen.head.branch:  # Else it has a newer tip.
        txn.update(branch=branch | {"tip": tip, "tree": tree})
    if aside is not None:
        turn = seen.agent_state.last_turn if seen.agent_state else None
        text = f"Work that did not join the branch is kept as {aside}."
        txn.log("set_aside", text, turn=turn, agent=seen.agent)
