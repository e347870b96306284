"""Judging a claim: the checks, then the attempt or the writeback that they lead to."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, cast

from attrs import evolve

from turnkeep.core.budget.charging import charge
from turnkeep.core.caller import Caller
from turnkeep.core.goal.records import Finding, Revision, Standing, current_revision
from turnkeep.core.ledger.books import Books, transact
from turnkeep.core.ledger.effects import Read, Scan, Write, latest, require
from turnkeep.core.program import Steps
from turnkeep.core.todo.index import open_in
from turnkeep.core.todo.records import Todo, outcome_of, outcome_work
from turnkeep.core.turn import commits, standings
from turnkeep.core.turn.capture import load_capture
from turnkeep.core.turn.checks import PROTECT, Examination, passed
from turnkeep.core.turn.claim import Claim
from turnkeep.core.turn.closing import Closing, close
from turnkeep.core.turn.identity import turn_key
from turnkeep.core.turn.lease import open_lease, renew
from turnkeep.core.turn.records import PASSING_RESULTS, Attempt, Lease, Turn, TurnResult, Writeback
from turnkeep.core.turn.verification import exam_changes
from turnkeep.core.work.machine import IsFolder
from turnkeep.core.work.tree import Fingerprint
from turnkeep.core.workers.records import Worker

if TYPE_CHECKING:
    from turnkeep.core.workers.joining import Joining


class FailedAttempt(NamedTuple):
    failure: Finding
    attempts_left: int


class Case(NamedTuple):
    """What a claim is judged against."""

    turn: Turn
    lease: Lease
    revision: Revision
    todo: Todo | None
    proved: frozenset[str]
    """The outcomes that must keep passing."""
    last_of_outcome: bool
    recent_failures: tuple[str, ...]


class Ruling(NamedTuple):
    closing: Closing
    """What the turn closes as, unless it failed and has attempts left."""
    exam: Examination | None = None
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
    worker: Worker, turn: Turn, claim: Claim, open_case: Callable[[Books], Steps[Case | None]]
) -> Steps[FailedAttempt | None]:
    """The same, for work that is judged as merged with the goal's branch, and then joins it."""
    from turnkeep.core.workers.joining import Joining, merging

    joining = Joining(worker, turn.turn)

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
        recorded, failed = (yield from merging(judge())) or (False, None)
        if recorded:
            return failed
    return None


def root_of(caller: Caller, turn: Turn) -> Steps[str]:
    """The turn's own working tree, unless the project or the worker has moved."""
    if turn.root != caller.root and (worker := (yield from Read(Worker, turn.agent))):
        return worker.root
    stayed = turn.root == caller.root or (yield from IsFolder(turn.root))
    return turn.root if stayed else caller.root


def charge_fenced_attempt(turn: str, usage: Mapping[str, int], books: Books) -> Steps[None]:
    """Under the name that it has in `_open_case`, since the takeover may have come after that."""
    failed = yield from latest(Attempt, 1, f"{turn_key(turn)}.")
    yield from charge(books, turn, f"attempt {failed[0].number + 1 if failed else 1}", usage)


def charge_last_attempt(turn: str, usage: Mapping[str, int], books: Books) -> Steps[None]:
    """For a turn that is written back. What that attempt has reported already counts once."""
    if lease := (yield from Read(Lease, turn_key(turn))):
        failed = (yield from require(Writeback, lease.key)).result == "failed"
        yield from charge(books, turn, f"attempt {lease.attempts + (not failed)}", usage)


def _open_case(turn: Turn, usage: Mapping[str, int], books: Books) -> Steps[Case | None]:
    if (lease := (yield from open_lease(turn.turn))) is None:
        return None
    revision = yield from current_revision(books.head)
    rules = revision.terms.turn
    yield from charge(books, turn.turn, f"attempt {lease.attempts + 1}", usage)
    lease = yield from renew(books, lease, rules.timeout + rules.check_timeout)
    todo = yield from Read(Todo, turn.todo)
    last = todo is not None and books.head.todos.get(open_in(todo.plan.outcome or "")) == 1
    proved = frozenset(each.outcome for each in (yield from Scan(Standing)) if each.proved)
    return Case(turn, lease, revision, todo, proved, last, books.head.recent_failures)


def _rule(case: Case, claim: Claim, root: str) -> Steps[Ruling]:
    ruling = yield from _weigh(case, claim, root)
    if not case.revision.terms.turn.commit:
        return ruling
    if ruling.closing.result in PASSING_RESULTS:
        commit = yield from commits.commit_turn(case.turn, case.todo, claim, root)
        ruling = ruling._replace(closing=ruling.closing._replace(commit=commit))
    return ruling._replace(leftovers=(yield from commits.leftovers(case.turn, root)))


def _weigh(case: Case, claim: Claim, root: str) -> Steps[Ruling]:
    if claim.result == "abandoned" and not (yield from IsFolder(root)):
        return Ruling(Closing("abandoned", claim))
    tree = yield from Fingerprint(root)
    if claim.host_failure is not None:
        return Ruling(Closing("failed", claim, tree, [claim.host_failure], claim.host_failure))
    if claim.result in PASSING_RESULTS:
        exam = Examination(case.revision, root, tree, case.turn.turn, case.recent_failures)
        return (yield from _examine(case, claim, exam))
    return Ruling(Closing(cast(TurnResult, claim.result), claim, tree))


def _examine(case: Case, claim: Claim, exam: Examination) -> Steps[Ruling]:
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

    closing = Closing(cast(TurnResult, claim.result), claim, exam.tree, exam.findings)
    if broken or (own and not split):
        first = min(own + broken, key=lambda finding: finding["of"] != PROTECT)
        return Ruling(closing._replace(result="failed", failure=first), exam, not broken)
    if own:
        return Ruling(closing._replace(result="progress"), exam)
    if standings.proves_all(terms, exam.findings):
        return Ruling(closing, exam, True, (yield from exam_changes(case.revision, exam.root)))
    return Ruling(closing, exam)


def _run_checks(case: Case, claim: Claim, exam: Examination) -> Steps[None]:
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
    case: Case, ruling: Ruling, joining: "Joining | None", books: Books
) -> Steps[tuple[bool, FailedAttempt | None]]:
    """Returns False when the goal or its branch changed during the checks, which must run again."""
    terms, closing = case.revision.terms, ruling.closing
    if (lease := (yield from open_lease(case.turn.turn))) is None:
        return True, None
    if books.head.revision != case.revision.number:
        return False, None
    if closing.failure and lease.failure and lease.attempts != case.lease.attempts:
        # Another `done` ran the same checks at the same time, and has counted their failure.
        return True, FailedAttempt(lease.failure, terms.turn.attempts - lease.attempts)
    if joining and closing.tree and not (yield from joining.advance(books, closing.tree)):
        return False, None

    lease = yield from _record_attempt(books, case, lease, ruling)
    lease = yield from renew(books, lease, terms.turn.timeout)
    if ruling.leftovers is not None:
        yield from commits.remember_leftovers(lease.agent, ruling.leftovers)
    if closing.failure and lease.attempts < terms.turn.attempts:
        return True, FailedAttempt(closing.failure, terms.turn.attempts - lease.attempts)
    yield from close(books, terms, case.turn, lease, closing)
    if ruling.exam is None:
        return True, None
    if ruling.exam_changes is not None and not books.head.todos.get("open"):
        yield from standings.record_verification(books, ruling.exam.tree, True, ruling.exam_changes)
    elif standings.disproves(terms, closing.findings):
        yield from standings.record_verification(books, ruling.exam.tree, False, [])
    return True, None


def _record_attempt(books: Books, case: Case, lease: Lease, ruling: Ruling) -> Steps[Lease]:
    closing, rules, number = ruling.closing, case.revision.terms.turn, lease.attempts + 1
    if closing.findings:
        findings = tuple(closing.findings)
        yield from Write(
            put=[Attempt(lease.turn, number, books.now, not closing.failure, findings)]
        )
    if ruling.exam is not None:
        ruling.exam.remember_failures(books)
    improved = yield from standings.record_measurements(
        books,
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
    books.log("attempt_failed", text, turn=lease.turn, todo=lease.todo, agent=lease.agent)
    return evolve(lease, attempts=number, failure=closing.failure)
