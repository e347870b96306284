"""Attempts: the checks that judge a claim, and the record of what they found."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, cast

from attrs import evolve

from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.captures import load_capture
from turnkeep.core.ledger.leases import open_lease, renew
from turnkeep.core.ledger.lookups import current_revision, latest, require
from turnkeep.core.ledger.outcomes import record_measurements, record_verification
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.ledger.usage import charge
from turnkeep.core.model.agents import Worker
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.head import Revision
from turnkeep.core.model.ids import turn_key
from turnkeep.core.model.outcomes import Finding, OutcomeState
from turnkeep.core.model.todos import Todo, outcome_of, outcome_work
from turnkeep.core.model.turns import (
    PASSING_RESULTS,
    Attempt,
    Claim,
    Lease,
    Turn,
    TurnResult,
    Writeback,
)
from turnkeep.core.ports.ledger import Read, Scan, Write
from turnkeep.core.ports.machine import IsFolder
from turnkeep.core.ports.tree import Fingerprint
from turnkeep.core.rules.checks import PROTECT, disproves, passed, proves_all
from turnkeep.core.rules.todos import open_in
from turnkeep.core.turn import commits
from turnkeep.core.turn.checks import CheckRound
from turnkeep.core.turn.verification import exam_changes
from turnkeep.core.turn.writeback import TurnEnd, close

if TYPE_CHECKING:
    from turnkeep.core.turn.merging import Merge


class FailedAttempt(NamedTuple):
    failure: Finding
    attempts_left: int


class Submission(NamedTuple):
    """What a claim is judged against."""

    turn: Turn
    lease: Lease
    revision: Revision
    todo: Todo | None
    proved: frozenset[str]
    """The outcomes that must keep passing."""
    last_of_outcome: bool
    recent_failures: tuple[str, ...]


class Assessment(NamedTuple):
    closing: TurnEnd
    """What the turn closes as, unless it failed and has attempts left."""
    exam: CheckRound | None = None
    sound: bool = True
    """Whether the protected files and the proved outcomes are intact."""
    exam_changes: list[str] | None = None
    """Set when the checks proved every outcome."""
    leftovers: dict[str, str] | None = None


def write_back(
    caller: Caller, turn_id: str, claim: Claim, usage: Mapping[str, int]
) -> Steps[FailedAttempt | None]:
    """Leave the turn with a writeback, this call's or another's, or with a failed attempt."""
    turn = yield from require(Turn, turn_key(turn_id))
    if claim.result != "abandoned":
        yield from load_capture(caller, turn)
    root = yield from root_of(caller, turn)
    open_case = partial(_open_case, turn, usage)
    passing = claim.result in PASSING_RESULTS and claim.host_failure is None
    if passing and (worker := (yield from Read(Worker, turn.agent))):
        return (yield from _write_back_merged(worker, turn, claim, open_case))
    while case := (yield from transact(open_case)):
        ruling = yield from _rule(case, claim, root)
        recorded, failed = yield from transact(partial(_record, case, ruling, None))
        if recorded:
            return failed
    return None


def _write_back_merged(
    worker: Worker,
    turn: Turn,
    claim: Claim,
    open_case: Callable[[Transaction], Steps[Submission | None]],
) -> Steps[FailedAttempt | None]:
    """The same, for work that is judged as merged with the goal's branch, and then joins it."""
    from turnkeep.core.turn.merging import Merge, under_merge_lock

    joining = Merge(worker, turn.turn)

    def judge() -> Steps[tuple[bool, FailedAttempt | None]]:
        yield from joining.read_tip()
        if (case := (yield from transact(open_case))) is None:
            return True, None
        conflict = yield from joining.merge(case.lease)
        ruling = yield from _weigh(case, claim._replace(host_failure=conflict), worker.root)
        if ruling.closing.result in PASSING_RESULTS:
            commit = yield from joining.commit(commits.message_for(turn, case.todo, claim))
            if not (yield from joining.is_as_checked(ruling.closing.tree)):
                return False, None
            ruling = ruling._replace(closing=ruling.closing._replace(commit=commit))
        return (yield from transact(partial(_record, case, ruling, joining)))

    while (yield from transact(open_case)):  # It renews the lease while the lock is awaited.
        recorded, failed = (yield from under_merge_lock(judge())) or (False, None)
        if recorded:
            return failed
    return None


def root_of(caller: Caller, turn: Turn) -> Steps[str]:
    """The turn's own working tree, unless the project or the worker has moved."""
    if turn.root != caller.root and (worker := (yield from Read(Worker, turn.agent))):
        return worker.root
    stayed = turn.root == caller.root or (yield from IsFolder(turn.root))
    return turn.root if stayed else caller.root


def charge_fenced_attempt(turn: str, usage: Mapping[str, int], txn: Transaction) -> Steps[None]:
    """Under the name that it has in `_open_case`, since the takeover may have come after that."""
    failed = yield from latest(Attempt, 1, f"{turn_key(turn)}.")
    yield from charge(txn, turn, f"attempt {failed[0].number + 1 if failed else 1}", usage)


def charge_last_attempt(turn: str, usage: Mapping[str, int], txn: Transaction) -> Steps[None]:
    """For a turn that is written back. What that attempt has reported already counts once."""
    if lease := (yield from Read(Lease, turn_key(turn))):
        failed = (yield from require(Writeback, lease.key)).result == "failed"
        yield from charge(txn, turn, f"attempt {lease.attempts + (not failed)}", usage)


def _open_case(turn: Turn, usage: Mapping[str, int], txn: Transaction) -> Steps[Submission | None]:
    if (lease := (yield from open_lease(turn.turn))) is None:
        return None
    revision = yield from current_revision(txn.head)
    rules = revision.terms.turn
    yield from charge(txn, turn.turn, f"attempt {lease.attempts + 1}", usage)
    lease = yield from renew(txn, lease, rules.timeout + rules.check_timeout)
    todo = yield from Read(Todo, turn.todo)
    last = todo is not None and txn.head.todos.get(open_in(todo.plan.outcome or "")) == 1
    proved = frozenset(each.outcome for each in (yield from Scan(OutcomeState)) if each.proved)
    return Submission(turn, lease, revision, todo, proved, last, txn.head.recent_failures)


def _rule(case: Submission, claim: Claim, root: str) -> Steps[Assessment]:
    ruling = yield from _weigh(case, claim, root)
    if not case.revision.terms.turn.commit:
        return ruling
    if ruling.closing.result in PASSING_RESULTS:
        commit = yield from commits.commit_turn(case.turn, case.todo, claim, root)
        ruling = ruling._replace(closing=ruling.closing._replace(commit=commit))
    return ruling._replace(leftovers=(yield from commits.leftovers(case.turn, root)))


def _weigh(case: Submission, claim: Claim, root: str) -> Steps[Assessment]:
    if claim.result == "abandoned" and not (yield from IsFolder(root)):
        return Assessment(TurnEnd("abandoned", claim))
    tree = yield from Fingerprint(root)
    if claim.host_failure is not None:
        return Assessment(TurnEnd("failed", claim, tree, [claim.host_failure], claim.host_failure))
    if claim.result in PASSING_RESULTS:
        exam = CheckRound(case.revision, root, tree, case.turn.turn, case.recent_failures)
        return (yield from _examine(case, claim, exam))
    return Assessment(TurnEnd(cast(TurnResult, claim.result), claim, tree))


def _examine(case: Submission, claim: Claim, exam: CheckRound) -> Steps[Assessment]:
    terms, work = case.revision.terms, case.turn.todo
    if (yield from exam.check_protected()):
        yield from _run_checks(case, claim, exam)
        yield from exam.conclude()
    failures = [finding for finding in exam.findings if not passed(finding)]
    must_hold = {PROTECT, *map(outcome_work, case.proved)}
    broken = [finding for finding in failures if finding["of"] in must_hold]
    own = [finding for finding in failures if finding["of"] == work and claim.result == "done"]
    # A turn that was asked for a plan, and made one, need not finish the work as well.
    split = case.lease.planned and (case.turn.replan or outcome_of(work) is not None)

    closing = TurnEnd(cast(TurnResult, claim.result), claim, exam.tree, exam.findings)
    if broken or (own and not split):
        first = min(own + broken, key=lambda finding: finding["of"] != PROTECT)
        return Assessment(closing._replace(result="failed", failure=first), exam, not broken)
    if own:
        return Assessment(closing._replace(result="progress"), exam)
    if proves_all(terms, exam.findings):
        return Assessment(closing, exam, True, (yield from exam_changes(case.revision, exam.root)))
    return Assessment(closing, exam)


def _run_checks(case: Submission, claim: Claim, exam: CheckRound) -> Steps[None]:
    """The work's own check, the proved outcomes', and its outcome's if that is measured or this
    was its last todo."""
    outcomes = case.revision.terms.outcomes
    own, finished, served = outcome_of(case.turn.todo), None, None
    if case.todo is not None and case.todo.state != "dropped":
        if case.todo.plan.check is not None:
            yield from exam.check(case.todo.id, case.todo.plan.check)
        if case.last_of_outcome and claim.result == "done":
            finished = case.todo.plan.outcome
        served = outcomes[0].id if len(outcomes) == 1 else case.todo.plan.outcome
    for outcome in outcomes:
        if outcome.id == own:
            wanted = not outcome.final or claim.result == "done"
        else:
            due = outcome.id == finished or (outcome.id == served and outcome.metric is not None)
            wanted = not outcome.final and (due or outcome.id in case.proved)
        if wanted:
            yield from exam.check_outcome(outcome)


def _record(
    case: Submission, ruling: Assessment, joining: "Merge | None", txn: Transaction
) -> Steps[tuple[bool, FailedAttempt | None]]:
    """Returns False when the goal or its branch changed during the checks, which must run again."""
    terms, closing = case.revision.terms, ruling.closing
    if (lease := (yield from open_lease(case.turn.turn))) is None:
        return True, None
    if txn.head.revision != case.revision.number:
        return False, None
    if closing.failure and lease.failure and lease.attempts != case.lease.attempts:
        # Another `done` ran the same checks at the same time, and has counted their failure.
        return True, FailedAttempt(lease.failure, terms.turn.attempts - lease.attempts)
    if joining and closing.tree and not (yield from joining.advance(txn, closing.tree)):
        return False, None

    lease = yield from _record_attempt(txn, case, lease, ruling)
    lease = yield from renew(txn, lease, terms.turn.timeout)
    if ruling.leftovers is not None:
        yield from commits.remember_leftovers(lease.agent, ruling.leftovers)
    if closing.failure and lease.attempts < terms.turn.attempts:
        return True, FailedAttempt(closing.failure, terms.turn.attempts - lease.attempts)
    yield from close(txn, terms, case.turn, lease, closing)
    if ruling.exam is None:
        return True, None
    if ruling.exam_changes is not None and not txn.head.todos.get("open"):
        yield from record_verification(txn, ruling.exam.tree, True, ruling.exam_changes)
    elif disproves(terms, closing.findings):
        yield from record_verification(txn, ruling.exam.tree, False, [])
    return True, None


def _record_attempt(
    txn: Transaction, case: Submission, lease: Lease, ruling: Assessment
) -> Steps[Lease]:
    closing, rules, number = ruling.closing, case.revision.terms.turn, lease.attempts + 1
    if closing.findings:
        findings = tuple(closing.findings)
        yield from Write(put=[Attempt(lease.turn, number, txn.now, not closing.failure, findings)])
    if ruling.exam is not None:
        ruling.exam.remember_failures(txn)
    improved = yield from record_measurements(
        txn,
        case.revision.terms,
        closing.findings,
        sound=ruling.sound,
        turn=lease.turn,
        commit=closing.commit,
        note=closing.claim.note,
    )
    lease = evolve(lease, report=None, improved=lease.improved or improved)
    if closing.failure is None:
        return lease
    text = f"Attempt {number} of {rules.attempts}: {closing.failure['summary']}"
    txn.log("attempt_failed", text, turn=lease.turn, todo=lease.todo, agent=lease.agent)
    return evolve(lease, attempts=number, failure=closing.failure)
