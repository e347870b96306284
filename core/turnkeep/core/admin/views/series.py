"""Spend and metrics over time, for as far back as a chart can show."""

from typing import NamedTuple

from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.lookups import current_revision, latest
from turnkeep.core.model.head import Head
from turnkeep.core.model.outcomes import Measurement
from turnkeep.core.model.record import ordinal
from turnkeep.core.model.turns import Turn, TurnDebit
from turnkeep.core.model.usage import TurnUsage
from turnkeep.core.ports.ledger import Read, Scan
from turnkeep.core.ports.store import Span
from turnkeep.core.rules import budget

POINTS = 40


class Point(NamedTuple):
    at: float
    value: float
    turn: str | None


class Series(NamedTuple):
    spend: dict[str, list[Point]]
    """For each meter that has moved, the goal's total after each of the latest debits."""
    metrics: dict[str, list[Point]]
    """For each outcome that has been measured."""


def read_series(head: Head) -> Steps[Series]:
    metrics = {}
    for outcome in (yield from current_revision(head)).terms.outcomes:
        if outcome.metric and (found := (yield from latest(Measurement, POINTS, f"{outcome.id} "))):
            metrics[outcome.id] = [Point(each.at, each.value, each.turn) for each in found]
    return Series((yield from _spend(head)), metrics)


def _spend(head: Head) -> Steps[dict[str, list[Point]]]:
    """Counted back from the head's totals, so that no earlier turn is read."""
    skipped = max(0, head.turns - POINTS)
    recent = Span(after=ordinal(skipped))
    debits = sorted((yield from Scan(TurnDebit, recent)), key=lambda debit: debit.at)
    first = yield from Read(Turn, ordinal(skipped + 1))
    if first is None or not debits:
        return {}
    used = {
        tab.turn: budget.added(tab.sources.values()) for tab in (yield from Scan(TurnUsage, recent))
    }
    for debit in debits:
        used[debit.turn] = used.get(debit.turn, {}) | {budget.TURNS.unit: debit.turns}
    lately = budget.added(used.values())

    spend = {}
    for meter in budget.METERS:
        if total := head.spent.get(meter.unit, 0):
            total -= lately.get(meter.unit, 0)
            spend[meter.name] = points = [Point(first.at, meter.amount(total), None)]
            for debit in debits:
                total += used[debit.turn].get(meter.unit, 0)
                points.append(Point(debit.at, meter.amount(total), debit.turn))
    return spend
