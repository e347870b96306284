"""What findings mean for the outcomes: proofs, measurements and the verdict on the whole goal."""

from collections.abc import Iterator, Sequence

from attrs import evolve

from turnkeep.core.goal.metric import is_better
from turnkeep.core.goal.records import Finding, Measurement, Standing, measurement_key
from turnkeep.core.goal.spec import Outcome, Terms
from turnkeep.core.hold.gates import forget, lift_hold
from turnkeep.core.hold.records import WHOLE_GOAL, Effort
from turnkeep.core.ledger.books import Books
from turnkeep.core.ledger.effects import Read, Write, latest, require
from turnkeep.core.ledger.head import Verification
from turnkeep.core.program import Steps
from turnkeep.core.text import excerpt
from turnkeep.core.todo.records import outcome_of, outcome_work
from turnkeep.core.turn.checks import passed


def of_outcomes(terms: Terms, findings: Sequence[Finding]) -> Iterator[tuple[Outcome, Finding]]:
    outcomes = {outcome.id: outcome for outcome in terms.outcomes}
    for finding in findings:
        if outcome := outcomes.get(outcome_of(finding["of"]) or ""):
            yield outcome, finding


def record_standings(
    books: Books, terms: Terms, findings: Sequence[Finding], tree: str, turn: str | None
) -> Steps[bool]:
    """Returns whether an outcome was newly proved.

    One that a turn broke must still be kept passing by later turns. One that a verification finds
    broken gets a turn of its own instead.
    """
    newly_proved = False
    for outcome, finding in of_outcomes(terms, findings):
        before = yield from Read(Standing, outcome.id)
        was_proved = before is not None and before.proved
        proved = passed(finding) or (was_proved and turn is not None)
        yield from Write(put=[Standing(outcome.id, proved, finding, tree, turn, books.now)])
        if passed(finding) and not (before and before.passing):
            newly_proved |= not was_proved
            yield from forget(books, outcome_work(outcome.id))
            books.log("outcome", f"Outcome {outcome.id} passes.", turn=turn)
        elif not passed(finding) and (last := books.head.verification):
            books.update(verification={**last, "passed": False})
    return newly_proved


def record_measurements(
    books: Books,
    terms: Terms,
    findings: Sequence[Finding],
    *,
    sound: bool,
    turn: str | None = None,
    commit: str | None = None,
    note: str = "",
    afterwards: bool = False,
) -> Steps[bool]:
    """Keep every value. Returns whether one is a new best, which only a `sound` tree can set.

    A value that is taken `afterwards`, of the tree that a turn left, is that turn's. It is no
    further attempt, though, if the turn has its value already and this one is not the best.
    """
    improved = False
    for outcome, finding in of_outcomes(terms, findings):
        if outcome.metric is None or (value := finding["value"]) is None:
            continue
        number = books.count("measurements")
        kept = Measurement(outcome.id, number, value, books.now, turn, commit, excerpt(note, 500))
        bests, best = books.head.best_measurements, None
        if outcome.id in bests:
            best = yield from require(Measurement, measurement_key(outcome.id, bests[outcome.id]))
        better = best is None or is_better(outcome.metric, value, best.value)
        if sound and better and finding["exit"] == 0:
            books.update(best_measurements=bests | {outcome.id: number})
            improved = True
            # A new best is progress on its outcome, whichever todo brought it.
            if turn and (effort := (yield from Read(Effort, outcome_work(outcome.id)))):
                yield from Write(put=[Effort(effort.work, answers=effort.answers)])
        elif afterwards:
            previous = yield from latest(Measurement, 1, f"{outcome.id} ")
            if previous and previous[0].turn == turn:
                kept = evolve(kept, turn=None, commit=None, note="")
        yield from Write(put=[kept])
    return improved


def proves_all(terms: Terms, findings: Sequence[Finding]) -> bool:
    checked = sum(1 for _ in of_outcomes(terms, findings))
    return checked == len(terms.outcomes) and all(map(passed, findings))


def disproves(terms: Terms, findings: Sequence[Finding]) -> bool:
    """Whether a verification of this tree would only run the same checks, and fail."""
    checked = {outcome.id: passed(finding) for outcome, finding in of_outcomes(terms, findings)}
    covered = all(outcome.final or outcome.id in checked for outcome in terms.outcomes)
    return covered and not all(checked.values())


def record_verification(
    books: Books, tree: str, proved: bool, exam_changes: list[str]
) -> Steps[None]:
    verification = Verification(tree=tree, passed=proved, at=books.now, exam_changes=exam_changes)
    books.update(verification=verification)
    if proved and not books.head.todos.get("open"):
        yield from lift_hold(books, WHOLE_GOAL)
        books.log("proved", "The goal is proved: every outcome passed its check.")
