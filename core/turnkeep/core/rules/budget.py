"""The four meters. Usage is kept in whole units, so that totals never drift.

A unit that is absent from a usage was not reported, which is not the same as zero.
"""

from collections.abc import Iterable, Mapping, Sequence
from math import ceil, isfinite
from typing import NamedTuple, TypeAlias

from attrs import evolve

from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.text import counted
from turnkeep.core.model.decision import MeterStatement
from turnkeep.core.model.goal import Budget, Window
from turnkeep.core.model.head import Head
from turnkeep.core.model.usage import Charge, TurnUsage

_LARGEST_REPORT = 10**15
_BEYOND_ANY_SPEND = 10**30  # A larger limit could overflow as it is turned into units.

Usage: TypeAlias = dict[str, int]


NO_USAGE: Mapping[str, int] = {}


class Meter(NamedTuple):
    name: str
    unit: str
    units_in_one: int

    def units(self, amount: float) -> int:
        """Rounded up, so that no spend and no limit becomes zero."""
        return ceil(round(min(amount * self.units_in_one, _BEYOND_ANY_SPEND), 3))

    def amount(self, units: int) -> float:
        return units if self.units_in_one == 1 else round(units / self.units_in_one, 6)


TURNS = Meter("turns", "turns", 1)
TOKENS = Meter("tokens", "tokens", 1)
USD = Meter("usd", "micro_usd", 1_000_000)
HOURS = Meter("hours", "milliseconds", 3_600_000)
METERS = (TURNS, TOKENS, USD, HOURS)
USAGE_METERS = (TOKENS, USD, HOURS)
"""Those that cannot be reserved ahead."""
PARTIAL = "partial"
"""In a host's share, the count of turns in which it used more than it reported."""


def reported(tokens: float | None = None, usd: float | None = None) -> Usage:
    usage = {}
    for meter, amount in (TOKENS, tokens), (USD, usd):
        if amount is None:
            continue
        if not (0 <= amount * meter.units_in_one <= _LARGEST_REPORT and isfinite(amount)):
            raise BadInput(
                "bad_usage",
                f"{amount} is not a possible amount of {meter.name}.",
                "Report what was used, as a number from zero up.",
            )
        usage[meter.unit] = meter.units(amount)
    return usage


def added(usages: Iterable[Mapping[str, int]]) -> Usage:
    total: Usage = {}
    for usage in usages:
        for unit, count in usage.items():
            total[unit] = total.get(unit, 0) + count
    return total


def amounts(usage: Mapping[str, int]) -> dict[str, float]:
    return {meter.name: meter.amount(usage[meter.unit]) for meter in METERS if meter.unit in usage}


def limit_of(limits: Budget | Window, meter: Meter) -> float | None:
    if isinstance(limits, Window) and meter is HOURS:
        return limits.working_hours  # A window's `hours` are its length.
    limit: float | None = getattr(limits, meter.name)
    return limit


def reached(
    limits: Budget | Window, used: Mapping[str, int], meters: Sequence[Meter] = METERS
) -> Meter | None:
    for meter in meters:
        limit = limit_of(limits, meter)
        if limit is not None and used.get(meter.unit, 0) >= meter.units(limit):
            return meter
    return None


def reopens_at(window: Window, charges: Sequence[Charge], reserved: int) -> float | None:
    """When enough of these charges will have left the window. None if that is not enough."""
    used = added([{TURNS.unit: reserved}, *(charge.usage for charge in charges)])
    for charge in charges:
        used = {unit: count - charge.usage.get(unit, 0) for unit, count in used.items()}
        if reached(window, used) is None:
            return charge.at + window.hours * 3600
    return None


def statement(budget: Budget, head: Head, reserved: int) -> dict[str, MeterStatement]:
    partial = any(PARTIAL in share for share in (head.hosts or {}).values())
    meters = {}
    for meter in METERS:
        meters[meter.name] = stated = MeterStatement(
            limit=limit_of(budget, meter),
            spent=meter.amount(head.spent.get(meter.unit, 0)),
            reserved=reserved if meter is TURNS else 0,
        )
        if meter.unit in head.unmetered:
            stated["unmetered"] = head.unmetered[meter.unit]
        if partial and meter in (TOKENS, USD):
            stated["partial"] = True
    return meters


def with_source_at(
    usage: TurnUsage, source: str, total: Mapping[str, int]
) -> tuple[TurnUsage, Usage]:
    """A turn's usage with one source at `total`, and by how much that grew. It never falls."""
    before = usage.sources.get(source, {})
    after = before | {unit: max(count, before.get(unit, 0)) for unit, count in total.items()}
    if after == before:
        return usage, {}
    growth = {unit: count - before.get(unit, 0) for unit, count in after.items()}
    return evolve(usage, sources=usage.sources | {source: after}), growth


def usage_words(used: Mapping[str, float], *, partial: bool = False) -> str:
    """Of `amounts`, as in "2 turns, 1,100 tokens, 0.25 usd"."""
    parts = [
        f"{amount:,.2f} {name}" if name == USD.name else counted(int(amount), name[:-1])
        for name, amount in used.items()
    ]
    return ", ".join(parts) + (" (partial)" if partial else "")


def with_shares(totals: Mapping[str, Usage], shares: Mapping[str, Usage]) -> dict[str, Usage]:
    return {**totals, **{host: added([totals.get(host, {}), shares[host]]) for host in shares}}
