"""Recording usage: on the turn's tab, in the goal's totals, and by time for the window."""

from collections.abc import Mapping

from attrs import evolve

from turnkeep.core.budget.meters import Usage, added
from turnkeep.core.budget.records import Charge, Tab, minute_key
from turnkeep.core.goal.spec import Window
from turnkeep.core.ledger.books import Books
from turnkeep.core.ledger.effects import Read, Scan, Write
from turnkeep.core.ledger.port import Span
from turnkeep.core.program import Steps
from turnkeep.core.turn.identity import turn_key


def read_tab(turn: str) -> Steps[Tab]:
    return (yield from Read(Tab, turn_key(turn))) or Tab(turn)


def charge(books: Books, turn: str, source: str, total: Mapping[str, int]) -> Steps[None]:
    if not total:
        return
    tab, growth = brought_up((yield from read_tab(turn)), source, total)
    if growth:
        yield from Write(put=[tab, (yield from count_spend(books, growth))])


def brought_up(tab: Tab, source: str, total: Mapping[str, int]) -> tuple[Tab, Usage]:
    """The tab with one source's usage at `total`, and by how much that grew. It never falls."""
    before = tab.sources.get(source, {})
    after = before | {unit: max(count, before.get(unit, 0)) for unit, count in total.items()}
    if after == before:
        return tab, {}
    growth = {unit: count - before.get(unit, 0) for unit, count in after.items()}
    return evolve(tab, sources=tab.sources | {source: after}), growth


def count_spend(books: Books, usage: Usage) -> Steps[Charge]:
    """Add to the totals. The caller writes the returned charge, with the record behind it."""
    books.update(spent=added([books.head.spent, usage]))
    minute = yield from Read(Charge, minute_key(books.now))
    return Charge(books.now, added([minute.usage if minute else {}, usage]))


def charges_within(window: Window | None, now: float) -> Steps[list[Charge]]:
    if window is None:
        return []
    start = now - window.hours * 3600
    charges = yield from Scan(Charge, Span(after=minute_key(start - 60) if start >= 60 else None))
    return [charge for charge in charges if charge.at + window.hours * 3600 > now]
