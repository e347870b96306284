"""Turning a host's news into usage, and holding a running turn to the budget."""

from turnkeep.core.base.commands import command, phrase
from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.transaction import Transaction
from turnkeep.core.ledger.usage import charges_within
from turnkeep.core.model.goal import Budget, Prices
from turnkeep.core.ports.host import HostNews, HostTraits, Tokens
from turnkeep.core.rules import budget as meters
from turnkeep.core.rules.budget import USAGE_METERS, USD, Usage
from turnkeep.core.rules.hosts.reports import usage_in


def usage_of(news: HostNews, prices: Prices | None) -> Usage:
    """A report's own figures count only where the host measures nothing."""
    usd = news.usd
    if usd is None and news.tokens is not None and prices is not None:
        usd = cost_of(news.tokens, prices)
    measured = meters.reported(None if news.tokens is None else sum(news.tokens), usd)
    return measured if measured or news.ending is None else usage_in(news.ending.report)


def require_meterable_limits(
    budget: Budget, host: HostTraits, prices: Prices | None, table: str
) -> list[str]:
    """Refuse a limit that this host cannot meter. Returns warnings of those that it may not."""
    limited = [
        meter
        for meter in (meters.TOKENS, USD)
        if any(meters.limit_of(each, meter) is not None for each in (budget, budget.window) if each)
    ]
    if not host.reports_tokens:
        if limited and host.structured:  # Unlike a command, it cannot be made to report usage.
            raise BadInput(
                "unmeterable_limit",
                f"The goal has a limit on {limited[0].name}, and this agent's usage cannot be "
                "metered in full.",
                phrase("Limit turns or hours instead. Then run `{}`.", command("apply")),
            )
        warnings = [
            f"The limit on {meter.name} counts only what this host writes to $TURNKEEP_RESULT. "
            "Turns with no such report are shown as unmetered."
            for meter in limited
        ]
        if budget.allowance_percent is not None:
            warnings.append("This host reports no allowance, so allowance_percent is unmetered.")
        return warnings
    if USD in limited and not host.reports_usd and prices is None:
        raise BadInput(
            "unmeterable_limit",
            f"The goal has a limit in dollars, and {host.name} reports none.",
            phrase(
                "Add your model's dollars for a million tokens, such as `{}` under {}, or "
                "limit tokens instead. Then run `{}`.",
                "prices = { input = 1.25, cached = 0.125, output = 10 }",
                table,
                command("apply"),
            ),
        )
    return []


def overrun(txn: Transaction, budget: Budget) -> Steps[str | None]:
    """Why a running turn must be cut short, if it must."""
    if meter := meters.reached(budget, txn.head.spent, USAGE_METERS):
        return f"The budget is spent ({meter.name} = {meters.limit_of(budget, meter)})."
    if (window := budget.window) is None:
        return None
    used = meters.added(each.usage for each in (yield from charges_within(window, txn.now)))
    if meter := meters.reached(window, used, USAGE_METERS):
        return f"The window is full ({meter.name} = {meters.limit_of(window, meter)})."
    return None


def left(txn: Transaction, budget: Budget, meter: meters.Meter) -> Steps[float | None]:
    """The lesser of what the lifetime limit and the window leave."""
    charges = yield from charges_within(budget.window, txn.now)
    spends = (budget, txn.head.spent), (budget.window, meters.added(c.usage for c in charges))
    return min(
        (
            limit - used.get(meter.unit, 0) / meter.units_in_one
            for limits, used in spends
            if limits is not None and (limit := meters.limit_of(limits, meter)) is not None
        ),
        default=None,
    )


def cost_of(tokens: Tokens, prices: Prices) -> float:
    cached = prices.input if prices.cached is None else prices.cached
    millionths = (
        tokens.input * prices.input + tokens.cached * cached + tokens.output * prices.output
    )
    return millionths / 1_000_000
