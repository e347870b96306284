"""Attempts: the checks that judge a claim, and the record of what they found."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeAlias, cast

from attrs import evolve
from returns.result import Failure, Result, Success

from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.leases import open_lease, renew
from turnkeep.core.ledger.lookups import read_head
from turnkeep.core.ledger.outcomes import record_measurements, record_verification
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.model.goal import Terms
from turnkeep.core.model.head import Revision
from turnkeep.core.model.outcomes import Finding
from turnkeep.core.model.todos import Todo, outcome_of, outcome_work
from turnkeep.core.model.turns import (
    PASSING_RESULTS,
    Attempt,
    Claim,
    Lease,
    Merging,
    Turn,
    TurnResult,
)
from turnkeep.core.ports.ledger import Write
from turnkeep.core.ports.machine import IsFolder
from turnkeep.core.ports.tree import Fingerprint
from turnkeep.core.rules.proof.checks import PROTECT, disproves, passed, proves_all
from turnkeep.core.rules.todos import served_outcome
from turnkeep.core.turn.changes.checkpoints import pass_over_changes
from turnkeep.core.turn.proof.broken_checks import ask_about_check, check_that_cannot_work
from turnkeep.core.turn.proof.check_runner import CheckRunner
from turnkeep.core.turn.proof.checks import Check, CheckRound
from turnkeep.core.turn.proof.proving import confirm_passes, exam_changes, run_checks
from turnkeep.core.turn.writeback import TurnEnd, close


class FailedAttempt(NamedTuple):
    failure: Finding
    attempts_left: int


Judged: TypeAlias = Result[None, FailedAttempt]
"""A success when the turn is written back, and a failure when it stays open."""


class Submission(NamedTuple):
    """A claim, with all that it is judged against."""

    claim: Claim
    root: str
    turn: Turn
    lease: Lease
    revision: Revision
    todo: Todo | None
    proved: frozenset[str]
    """The outcomes that must keep passing."""
    last_of_outcome: bool
    is_last_todo: bool
    """Whether its claim leaves no todo open."""
    runner: CheckRunner
    foreseen: frozenset[str] = frozenset()
    """Outcomes whose checks will be due once the turns ahead in the merge queue have joined."""


class Assessment(NamedTuple):
    end: TurnEnd
    """What the turn closes as, unless it failed and has attempts left."""
    checks: CheckRound | None = None
    sound: bool = True
    """Whether the protected files and the proved outcomes are intact."""
    exam_changes: list[str] | None = None
    """Set when the checks proved every outcome."""
    then: Callable[[Transaction], Steps[None]] | None = None
    """What a role stores as its turn closes."""


def check(submission: Submission) -> Steps[Assessment]:
    claim, root, revision = submission.claim, submission.root, submission.revision
    if claim.result == "abandoned" and not (yield from IsFolder(root)):
        return Assessment(TurnEnd("abandoned", claim))
    tree, head = (yield from Fingerprint(root)), (yield from read_head())
    if claim.fault is not None:
        assessment = Assessment(TurnEnd("failed", claim, tree, [claim.fault], claim.fault))
    elif claim.result in PASSING_RESULTS:
        checks = CheckRound(revision, head, root, tree, submission.turn.turn, submission.runner)
        assessment = yield from _judge_work(submission, claim, checks)
        if checks.tree != tree:
            yield from pass_over_changes(submission.turn.turn, root)
    else:
        assessment = Assessment(TurnEnd(cast(TurnResult, claim.result), claim, tree))
    if assessment.end.result not in ("blocked", "failed", "progress") or not (
        revision.seal or revision.exam_seal
    ):
        return assessment
    from turnkeep.core.turn.proof.amendments import amendment_in

    failures = filter(None, (submission.lease.failure, assessment.end.failure))
    amendment = yield from amendment_in(root, revision, head, failures)
    return assessment._replace(end=assessment.end._replace(amendment=amendment))


def _judge_work(submission: Submission, claim: Claim, checks: CheckRound) -> Steps[Assessment]:
    terms, work = submission.revision.terms, submission.turn.todo
    final = False
    if (yield from checks.begin()):
        yield from run_checks(checks, _due_checks(submission, claim))
        final = submission.is_last_todo and proves_all(terms, checks.findings)
        yield from confirm_passes(checks, final=final)
    failures = [finding for finding in checks.findings if not passed(finding)]
    must_hold = {PROTECT, *checks.shortcuts, *map(outcome_work, submission.proved)}
    broken = [finding for finding in failures if finding["of"] in must_hold]
    own = [finding for finding in failures if finding["of"] == work and claim.result == "done"]
    # A turn that was asked for a plan, and made one, need not finish the work as well.
    split = submission.lease.planned and (submission.turn.replan or outcome_of(work) is not None)

    end = TurnEnd(cast(TurnResult, claim.result), claim, checks.tree, checks.findings)
    if broken or (own and not split):
        first = min(own + broken, key=lambda finding: finding["of"] != PROTECT)
        return Assessment(end._replace(result="failed", failure=first), checks, sound=not broken)
    if own:
        return Assessment(end._replace(result="progress"), checks)
    if final and proves_all(terms, checks.findings):
        return Assessment(end, checks, exam_changes=exam_changes(checks))
    return Assessment(end, checks)


def _due_checks(submission: Submission, claim: Claim) -> list[Check]:
    """The work's own check, the proved outcomes', and its outcome's if that is measured or this
    was its last todo."""
    outcomes, checks = submission.revision.terms.outcomes, []
    own, finished, served = outcome_of(submission.turn.todo), None, None
    if submission.todo is not None and submission.todo.state != "dropped":
        if submission.todo.plan.check is not None:
            approved = submission.todo.origin != "agent"
            checks.append(Check(submission.todo.id, submission.todo.plan.check, approved=approved))
        if submission.last_of_outcome and claim.result == "done":
            finished = submission.todo.plan.outcome
        served = served_outcome(submission.revision.terms, submission.todo.plan)
    for outcome in outcomes:
        if outcome.id == own:
            wanted = not outcome.final or claim.result == "done"
        else:
            due = outcome.id == finished or (outcome.id == served and outcome.metric is not None)
            wanted = not outcome.final and (
                due or outcome.id in submission.proved | submission.foreseen
            )
        if wanted:
            checks.append(Check.of_outcome(outcome))
    return checks


def write_back(submission: Submission, assessment: Assessment) -> Steps[Judged | None]:
    """Record the attempt, and close the turn unless it failed with attempts left."""
    return (yield from transact(partial(_record, submission, assessment)))


def counted_since(submission: Submission, lease: Lease) -> FailedAttempt | None:
    """The failure of another `done` at the same time. The two use one attempt between them."""
    if lease.failure is None or lease.attempts == submission.lease.attempts:
        return None
    return FailedAttempt(lease.failure, submission.revision.terms.turn.attempts - lease.attempts)


def _record(
    submission: Submission, assessment: Assessment, txn: Transaction
) -> Steps[Judged | None]:
    terms, end = submission.revision.terms, assessment.end
    if (lease := (yield from open_lease(submission.turn.turn))) is None:
        return Success(None)
    if txn.head.revision != submission.revision.number:
        return None
    if end.failure and (counted := counted_since(submission, lease)):
        return Failure(counted)
    if lease.merging and end.commit == lease.merging["commit"] and end.tree:
        _note_merge(txn, lease.merging, end.tree)
    lease = yield from _record_attempt(txn, submission, lease, assessment)
    lease = yield from renew(txn, lease, terms.turn.timeout)
    broken_check = yield from check_that_cannot_work(end.failure, submission.lease.failure)
    if end.failure and not broken_check and lease.attempts < terms.turn.attempts:
        return Failure(FailedAttempt(end.failure, terms.turn.attempts - lease.attempts))
    yield from close(txn, terms, submission.turn, lease, end)
    if broken_check:
        yield from ask_about_check(txn, terms, submission.turn, broken_check)
    if lease.todo in (txn.head.set_aside or ()):
        from turnkeep.core.turn.changes.set_aside import forget_unless_held

        yield from forget_unless_held(txn, lease.todo, end.result)
    yield from _record_proof(txn, terms, assessment)
    if assessment.then is not None:
        yield from assessment.then(txn)
    return Success(None)


def _record_proof(txn: Transaction, terms: Terms, assessment: Assessment) -> Steps[None]:
    """Where the turn's own checks say what a verification would."""
    if (checks := assessment.checks) is None:
        return
    if assessment.exam_changes is not None and not txn.head.todos.get("open"):
        yield from record_verification(
            txn, checks.tree, assessment.exam_changes, checks.amended, proved=True
        )
    elif disproves(terms, assessment.end.findings):
        yield from record_verification(txn, checks.tree, [], proved=False)


def _note_merge(txn: Transaction, merge: Merging, tree: str) -> None:
    """Unless a later merge has been noted since this one began."""
    if (branch := txn.head.branch) and branch["tip"] in (merge["noted_tip"], merge["tip"]):
        txn.update(branch=branch | {"tip": merge["commit"], "tree": tree})


def _record_attempt(
    txn: Transaction, submission: Submission, lease: Lease, assessment: Assessment
) -> Steps[Lease]:
    end, rules, number = assessment.end, submission.revision.terms.turn, lease.attempts + 1
    if end.findings:
        attempt = Attempt(
            lease.turn,
            number,
            txn.now,
            not end.failure,
            tuple(end.findings),
            end.claim.note or None,
            lease.calls,
            txn.head.events,
        )
        yield from Write(put=[attempt])
    if assessment.checks is not None:
        yield from assessment.checks.remember(txn)
    improved = yield from record_measurements(
        txn,
        submission.revision.terms,
        end.findings,
        sound=assessment.sound,
        turn=lease.turn,
        commit=end.commit,
        note=end.claim.note,
    )
    lease = evolve(lease, report=None, place=None, improved=lease.improved or improved)
    if end.failure is None:
        return lease
    text = f"Attempt {number} of {rules.attempts}: {end.failure['summary']}"
    txn.log("attempt_failed", text, turn=lease.turn, todo=lease.todo, agent=lease.agent)
    return evolve(lease, attempts=number, failure=end.failure)
