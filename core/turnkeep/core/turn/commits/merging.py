"""Merging: how a worker's turn joins the goal's branch.

    line up → merge with those ahead → check → wait for the head → commit → move the branch

Checks run on the tree that the tip is expected to have, and count only if it then has that tree.
The branch moves outside any transaction, since a push can be slow, and only from the tip that was
checked. If it has moved meanwhile, all of this is done again. To fence a holder whose lease has
such a note, the next agent first moves the branch off that tip.
"""

from collections.abc import Mapping
from functools import partial

from attrs import evolve
from returns.result import Failure, Success

from turnkeep.core.base.program import Steps
from turnkeep.core.base.text import counted, listed
from turnkeep.core.ledger.leases import open_lease, renew
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.model.agents import Worker
from turnkeep.core.model.outcomes import Finding
from turnkeep.core.model.todos import Todo
from turnkeep.core.model.turns import PASSING_RESULTS, Claim, Lease, Merging, QueuedWork, Turn
from turnkeep.core.ports.branches import (
    AdvanceBranch,
    CatchUp,
    FindJoined,
    ReadTip,
    SharedWork,
    ShareWork,
    TreeOf,
)
from turnkeep.core.ports.clock import Now
from turnkeep.core.ports.commits import PutBack, SetAside
from turnkeep.core.ports.ledger import Read, Scan, Write
from turnkeep.core.ports.listener import Announce
from turnkeep.core.rules.commits.merge_queue import COMMIT_SECONDS, Queued, may_check
from turnkeep.core.rules.commits.repository_faults import unfinished_fault
from turnkeep.core.rules.proof.checks import MERGE, fault, of_outcomes, passed
from turnkeep.core.turn.attempts import Assessment, Judged, Submission, counted_since
from turnkeep.core.turn.branch_stall import after_turn
from turnkeep.core.turn.changes.checkpoints import add_up_work, pass_over_changes, record_work
from turnkeep.core.turn.commits.merge_queue import QueuedTurn
from turnkeep.core.turn.commits.own_tree import Attempting, OwnTree
from turnkeep.core.turn.commits.tip import is_new_file, project_of
from turnkeep.core.turn.locks import under_lock
from turnkeep.core.turn.proof.check_runner import CheckRunner
from turnkeep.core.turn.writeback import TurnEnd

_CONFLICTS_SHOWN = 200
_MOSTLY_WAITING = (
    "Workers mostly wait for each other's checks. If those can run side by side, raise "
    "`parallel_checks` under [turn]."
)
_HOW_TO_RESOLVE = (
    "Other work joined the branch first, and has been merged into your tree. Edit each file above "
    "so that it serves both, with no conflict markers left. There is no need to run git."
)


class MergedTree(OwnTree):
    """Work that is judged as merged with the goal's branch, and then joins it."""

    for_worker = True

    def __init__(
        self,
        worker: Worker,
        machine: str,
        turn: Turn,
        claim: Claim,
        usage: Mapping[str, int],
        runner: CheckRunner,
    ) -> None:
        super().__init__(turn, worker.root, claim, usage, runner)
        self._worker, self._project = worker, project_of(worker)
        self._queued = QueuedTurn(turn.turn, self._project, machine)
        self._tip = ""
        self._is_speculative = False

    def until_judged(self, attempt: Attempting) -> Steps[Judged]:
        # The lock keeps a second `done` out of the worktree. The lease is renewed meanwhile.
        first = None
        while submission := (yield from transact(self.submit)):
            first = first or submission
            judged = yield from under_lock(self.root, self._in_queue(attempt, first))
            if judged is not None:
                return judged
        return Success(None)

    def commit(self, submission: Submission, assessment: Assessment) -> Steps[Assessment | None]:
        checked = yield from self.committer.after_checks(submission, assessment)
        if checked is None or not (yield from self._stands_at_head(submission, checked)):
            return None
        # After a crash the turn's commit may have joined. What is new since then gets its own.
        joined = yield from FindJoined(self.root, self._tip, self.turn.turn)
        name = self.turn.turn if joined is None else f"{self.turn.turn}+{self._tip[:8]}"
        committed = yield from self.committer.commit(submission, checked, name)
        if committed is None:
            return None
        committed = committed._replace(then=partial(after_turn, self.turn.todo, committed.end))
        if (end := committed.end).result not in PASSING_RESULTS:
            return committed
        if (commit := end.commit) is not None and not (
            (yield from transact(partial(self._note_merge, submission, end, commit)))
            and (yield from AdvanceBranch(self._project, self._tip, commit))
        ):
            return None
        return committed._replace(end=end._replace(commit=commit or joined))

    def _in_queue(self, attempt: Attempting, first: Submission) -> Steps[Judged]:
        lease = yield from open_lease(self.turn.turn)
        if counted := lease and counted_since(first, lease):
            return Failure(counted)
        yield from PutBack(self.root)  # A crash may have come during a merge.
        yield from record_work(self.turn.turn, self.root, add_up=False)
        todo = yield from Read(Todo, self.turn.todo)
        if todo and todo.state == "open" and self._claim.result == "done":
            self._queued.place["closes"] = todo.plan.outcome
        self.runner.use_for_worker(self._worker, self._queued.refresh)
        while (judged := (yield from self._try(attempt))) is None:
            pass
        yield from add_up_work()  # Only now, so that no other turn waits for it.
        if self._project.remote:
            yield from transact(self._withdraw_work)
        return judged

    def _try(self, attempt: Attempting) -> Steps[Judged | None]:
        queued = self._queued
        yield from queued.line_up()
        joining = queued.joining
        if (submission := (yield from self._submit_on_tip())) is None:
            return Success(None)
        failure = yield from self._prepare_merge(submission)
        failure = failure or (yield from self._merge(submission.lease, joining))
        if failure is None:
            yield from self._wait_for_slot(submission)
        else:
            yield from queued.update_place(state="failed", base=(yield from self._base(joining)))
        if queued.is_outdated:
            return None
        self._is_speculative = bool(joining)
        claim = submission.claim._replace(fault=failure)
        submission = submission._replace(claim=claim, foreseen=queued.foreseen(submission.lease))
        return (yield from attempt((yield from self.committer.before_checks(submission))))

    def _submit_on_tip(self) -> Steps[Submission | None]:
        # The tip comes before the ledger, so that all that it has proved is known there.
        self._tip = yield from ReadTip(self._project)
        unrecorded = yield from self._proved_before_writeback()
        submission = yield from transact(self.submit)
        return submission and submission._replace(proved=submission.proved | unrecorded)

    def _wait_for_slot(self, submission: Submission) -> Steps[None]:
        queued, limit = self._queued, self.runner.limit(submission.revision.terms.turn)
        machine = queued.place["machine"]
        waited = yield from queued.wait(lambda: may_check(queued.ahead, machine, limit))
        now = (yield from Now()).wall
        if waited > max(1.0, (now - self.turn.at) / 3):
            yield from Announce({"event": "warning", "text": _MOSTLY_WAITING, "at": now})

    def _stands_at_head(self, checked: Submission, assessment: Assessment) -> Steps[bool]:
        """Wait for the turns ahead. Then, is the verdict one on the tip, and by today's terms?"""
        queued, passing = self._queued, assessment.end.result in PASSING_RESULTS
        if queued.ahead:
            yield from queued.update_place(state="passed" if passing else "failed")
            yield from queued.wait(lambda: not queued.ahead)
        if queued.is_outdated:
            return False
        if self._is_speculative:
            if checked.claim.fault:  # It may have been a fault of the merge itself.
                return False
            due = yield from self._submit_on_tip()
            if due is None or _terms_of(due) != _terms_of(checked):
                return False
            if (yield from TreeOf(self.root, self._tip)) != queued.place["base"]:
                return False
            yield from CatchUp(self.root, self._tip, _attempt_of(checked.lease))
        if passing:
            yield from queued.update_place(COMMIT_SECONDS, state="passed")
        return True

    def _proved_before_writeback(self) -> Steps[set[str]]:
        """The outcomes proved by turns that have joined the tip, and are not yet written back."""
        proved: set[str] = set()
        for lease in (yield from Scan(Lease)):
            merging = None if lease.written_back or lease.turn == self.turn.turn else lease.merging
            if merging and (yield from FindJoined(self.root, self._tip, lease.turn)):
                proved.update(merging["proves"])
        return proved

    def _prepare_merge(self, submission: Submission) -> Steps[Finding | None]:
        """A merge stores all that it finds, and git should never hold what is left out."""
        survey, found = yield from self.committer.survey(submission)
        if unfinished := unfinished_fault(self.root, survey):
            return unfinished
        if left_out := [
            p for p in found.reasons if is_new_file(survey, p) and p not in found.dropped
        ]:
            yield from SetAside(self.root, tuple(left_out))
        return None

    def _base(self, joining: list[Queued]) -> Steps[str]:
        ahead = joining[-1].place["tree"] if joining else None
        return ahead or (yield from TreeOf(self.root, self._tip))

    def _merge(self, lease: Lease, joining: list[Queued]) -> Steps[Finding | None]:
        base, remote = (yield from self._base(joining)), self._project.remote
        sent = (
            (yield from Read(QueuedWork, joining[-1].lease.agent)) if joining and remote else None
        )
        ahead = SharedWork(base, sent.pack if sent else None) if joining else None
        if not (files := (yield from CatchUp(self.root, self._tip, _attempt_of(lease), ahead))):
            tree, pack = yield from ShareWork(self.root, self._tip if remote else None)
            work = None if pack is None else QueuedWork(lease.agent, pack)
            yield from self._queued.update_place(work=work, base=base, tree=tree)
        yield from PutBack(self.root)
        yield from pass_over_changes(lease.turn, self.root)
        if not files:
            return None
        shown = files[:_CONFLICTS_SHOWN]
        summary = f"Conflict in {counted(len(files), 'file')}: {listed(shown, 120)}"
        return fault(MERGE, summary, "\n".join([*shown, _HOW_TO_RESOLVE]))

    def _note_merge(
        self, submission: Submission, end: TurnEnd, commit: str, txn: Transaction
    ) -> Steps[bool]:
        """False if the lease is lost, or the goal has been revised since the checks."""
        lease, revision = (yield from open_lease(self.turn.turn)), submission.revision
        if lease is None or txn.head.revision != revision.number:
            return False
        checked = of_outcomes(revision.terms, end.findings)
        merging = Merging(
            tip=self._tip,
            commit=commit,
            proves=[outcome.id for outcome, finding in checked if passed(finding)],
            noted_tip=txn.head.branch["tip"] if txn.head.branch else self._tip,
        )
        yield from renew(txn, evolve(lease, merging=merging), lease.granted)
        return True

    def _withdraw_work(self, _: Transaction) -> Steps[None]:
        yield from Write(delete=[QueuedWork(self.turn.agent, "")])


def _attempt_of(lease: Lease) -> str:
    return f"{lease.turn} {lease.attempts}"


def _terms_of(submission: Submission) -> tuple[object, ...]:
    """All that decides which checks are due, and which of them must pass."""
    last = submission.last_of_outcome, submission.is_last_todo
    return submission.revision.number, submission.todo, submission.proved, last
