"""Withdrawing a turn's claim to the best result, once it has been undone or reverted."""

from functools import partial

from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.lookups import current_revision, read_head, require
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.model.changes import Undo
from turnkeep.core.model.goal import Outcome
from turnkeep.core.model.head import Head, Revision
from turnkeep.core.model.ids import turn_key
from turnkeep.core.model.outcomes import Measurement, measurement_key
from turnkeep.core.model.record import ordinal
from turnkeep.core.model.roles import role_of
from turnkeep.core.model.todos import outcome_work
from turnkeep.core.model.turns import PASSING_RESULTS, Attempt, Turn, Writeback
from turnkeep.core.ports.checkpoints import FindReverted
from turnkeep.core.ports.ledger import Read, Scan, Write
from turnkeep.core.ports.store import Span
from turnkeep.core.rules.proof.checks import is_better, passed

_BATCH = 100


def notice_reverts(root: str) -> Steps[bool]:
    """Whether a commit that held a best result has been reverted. Only those are looked for."""
    noticed = False
    while claims := (yield from _claims((yield from read_head()))):
        try:
            reverted = yield from FindReverted(root, list(claims))
        except BadInput:  # Whatever needs the repository next will say what is wrong with it.
            break
        if not reverted:
            break
        for commit in reverted:
            yield from transact(partial(_record_revert, claims[commit], commit))
        noticed = True
    return noticed


def _claims(head: Head) -> Steps[dict[str, str]]:
    """The commit of each turn that holds a best result, with that turn."""
    turns = [head.best_turn]
    for outcome, number in head.best_measurements.items():
        turns.append((yield from require(Measurement, measurement_key(outcome, number))).turn)
    claims = {}
    for turn in dict.fromkeys(filter(None, turns)):
        if (written := (yield from Read(Writeback, turn_key(turn)))) and written.commit:
            claims[written.commit] = turn
    return claims


def _record_revert(name: str, commit: str, txn: Transaction) -> Steps[None]:
    turn = yield from require(Turn, turn_key(name))
    if (yield from Read(Undo, turn.key)) is None:
        yield from Write(put=[Undo(name, txn.now, by_hand=True)])
        text = f"Its commit {commit[:12]} has been reverted, so it is no longer the best result."
        txn.log("reverted", text, turn=name, todo=turn.todo)
    yield from withdraw_best(txn, turn)


def withdraw_best(txn: Transaction, turn: Turn) -> Steps[None]:
    """The turn must have its `Undo`. A value measured with its change in place goes too."""
    undone = {undo.turn for undo in (yield from Scan(Undo))}
    if txn.head.best_turn in undone:
        yield from _find_best_turn(txn, undone)
    bests, revision = dict(txn.head.best_measurements), (yield from current_revision(txn.head))
    for name, number in txn.head.best_measurements.items():
        best = yield from require(Measurement, measurement_key(name, number))
        if not _came_before(best, turn):
            del bests[name]
            outcome = revision.terms.outcome(name)
            if outcome and (other := (yield from _best_before(turn, outcome, revision, undone))):
                bests[name] = other.number
    txn.update(best_measurements=bests)


def _find_best_turn(txn: Transaction, undone: set[str]) -> Steps[None]:
    setbacks, after = 0, None
    while batch := (yield from Scan(Writeback, Span("", after, _BATCH, reverse=True))):
        for written in (each for each in batch if role_of(each.todo) == "work"):
            if written.result in PASSING_RESULTS and written.turn not in undone:
                txn.update(best_turn=written.turn, setbacks=setbacks)
                return
            setbacks += not written.free
        after = batch[-1].key
    txn.update(best_turn=None, setbacks=setbacks)


def _came_before(measured: Measurement, turn: Turn) -> bool:
    return measured.at <= turn.at if measured.turn is None else turn_key(measured.turn) < turn.key


def _best_before(
    turn: Turn, outcome: Outcome, revision: Revision, undone: set[str]
) -> Steps[Measurement | None]:
    if (metric := outcome.metric) is None:
        return None
    since = yield from _measured_alike_since(outcome, revision)
    best = None
    for each in (yield from Scan(Measurement, Span(f"{outcome.id} "))):
        counts = each.at >= since and each.turn not in undone and _came_before(each, turn)
        better = best is None or is_better(metric, each.value, best.value)
        if counts and better and (yield from _was_sound(each)):
            best = each
    return best


def _measured_alike_since(outcome: Outcome, revision: Revision) -> Steps[float]:
    while revision.number > 1:
        previous = yield from require(Revision, ordinal(revision.number - 1))
        then = previous.terms.outcome(outcome.id)
        if then is None or (then.check, then.metric) != (outcome.check, outcome.metric):
            break
        revision = previous
    return revision.at


def _was_sound(measured: Measurement) -> Steps[bool]:
    """False if it came from an attempt in which its check crashed, or something else failed."""
    if measured.turn is None:
        return True
    work = outcome_work(measured.outcome)
    attempts = yield from Scan(Attempt, Span(f"{turn_key(measured.turn)}."))
    for attempt in attempts:
        for finding in attempt.findings:
            if finding["of"] == work and finding["value"] == measured.value:
                others = [each for each in attempt.findings if each is not finding]
                return finding["exit"] == 0 and (attempt.passed or all(map(passed, others)))
    return True
