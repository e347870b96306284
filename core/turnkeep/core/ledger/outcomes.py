"""Recording what checks found: proofs, measurements and the goal's verification."""

from collections.abc import Sequence

from attrs import evolve

from turnkeep.core.base.program import Steps
from turnkeep.core.base.text import excerpt
from turnkeep.core.ledger.blockers import forget_work, unblock
from turnkeep.core.ledger.lookups import current_revision, latest, require
from turnkeep.core.ledger.reviews import log_if_proved
from turnkeep.core.ledger.transaction import Transaction
from turnkeep.core.model.blockers import WHOLE_GOAL, Effort
from turnkeep.core.model.goal import Terms
from turnkeep.core.model.head import Verification
from turnkeep.core.model.outcomes import Finding, Measurement, OutcomeState, measurement_key
from turnkeep.core.model.todos import outcome_work
from turnkeep.core.ports.ledger import Read, Write
from turnkeep.core.rules.proof.checks import is_better, of_outcomes, passed


def record_outcomes(
    txn: Transaction, terms: Terms, findings: Sequence[Finding], tree: str, turn: str | None
) -> Steps[bool]:
    """Returns whether an outcome was newly proved.

    One that a turn broke must still be kept passing by later turns. One that a verification finds
    broken gets a turn of its own instead.
    """
    newly_proved = False
    for outcome, finding in of_outcomes(terms, findings):
        if not passed(finding):
            txn.update(passed_before_work=False)
        before = yield from Read(OutcomeState, outcome.id)
        was_proved = before is not None and before.proved
        proved = passed(finding) or (was_proved and turn is not None)
        yield from Write(put=[OutcomeState(outcome.id, proved, finding, tree, turn, txn.now)])
        if passed(finding) and not (before and before.passing):
            newly_proved |= not was_proved
            yield from forget_work(txn, outcome_work(outcome.id))
            txn.log("outcome", f"Outcome {outcome.id} passes.", turn=turn)
        elif not passed(finding) and (last := txn.head.verification):
            txn.update(verification={**last, "passed": False})
    return newly_proved


def record_measurements(
    txn: Transaction,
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
        number = txn.count("measurements")
        kept = Measurement(outcome.id, number, value, txn.now, turn, commit, excerpt(note, 500))
        bests, best = txn.head.best_measurements, None
        if outcome.id in bests:
            best = yield from require(Measurement, measurement_key(outcome.id, bests[outcome.id]))
        better = best is None or is_better(outcome.metric, value, best.value)
        if sound and better and finding["exit"] == 0:
            txn.update(best_measurements=bests | {outcome.id: number})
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


def record_verification(
    txn: Transaction,
    tree: str,
    exam_changes: list[str],
    amended: Sequence[str] = (),
    *,
    proved: bool,
) -> Steps[None]:
    verification = Verification(tree=tree, passed=proved, at=txn.now, exam_changes=exam_changes)
    txn.update(
        verification=verification | {"amended": list(amended)}
        if proved and amended
        else verification
    )
    if proved and not txn.head.todos.get("open") and not txn.head.unseen:
        review = (yield from current_revision(txn.head)).terms.review
        # Otherwise the gate may be about a tree that changes under every review.
        if review is None or (txn.head.review_rounds or 0) < review.rounds:
            yield from unblock(txn, WHOLE_GOAL)
        yield from log_if_proved(txn)
