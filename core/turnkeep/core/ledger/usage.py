"""Charging usage: to the turn, to the goal's totals, and by time for the window."""

from collections.abc import Mapping

from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.transaction import Transaction
from turnkeep.core.model.goal import Window
from turnkeep.core.model.ids import turn_key
from turnkeep.core.model.usage import Charge, TurnUsage, minute_key
from turnkeep.core.ports.ledger import Read, Scan, Write
from turnkeep.core.ports.store import Span
from turnkeep.core.rules.budget import Usage, added, with_source_at


def read_usage(turn: str) -> Steps[TurnUsage]:
    return (yield from Read(TurnUsage, turn_key(turn))) or TurnUsage(turn)


def charge(txn: Transaction, turn: str, source: str, total: Mapping[str, int]) -> Steps[None]:
    if not total:
        return
    tab, growth = with_source_at((yield from read_usage(turn)), source, total)
    if growth:
        yield from Write(put=[tab, (yield from count_spend(txn, growth))])


def count_spend(txn: Transaction, usage: Usage) -> Steps[Charge]:
    """Add to the totals. The caller writes the returned charge, with the record behind it."""
    txn.update(spent=added([txn.head.spent, usage]))
    minute = yield from Read(Charge, minute_key(txn.now))
    return Charge(txn.now, added([minute.usage if minute else {}, usage]))


def charges_within(window: Window | None, now: float) -> Steps[list[Charge]]:
    if window is None:
        return []
    start = now - window.hours * 3600
    charges = yield from Scan(Charge, Span(after=minute_key(start - 60) if start >= 60 else None))
    return [charge for charge in charges if charge.at + window.hours * 3600 > now]
