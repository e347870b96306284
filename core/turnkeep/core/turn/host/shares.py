"""Each host's share of a turn and of the goal: what it used, and what it was denied."""

from attrs import evolve

from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.transaction import Transaction
from turnkeep.core.ledger.usage import charge, read_usage
from turnkeep.core.model.head import Denial
from turnkeep.core.ports.host import CallId
from turnkeep.core.ports.ledger import Write
from turnkeep.core.rules.budget import Usage, with_shares, with_source_at

_DENIED_WORK = 5
_DENIED_CALLS = 10


def charge_call(
    txn: Transaction, call: CallId, host: str | None, usage: Usage, once: list[str]
) -> Steps[None]:
    """`usage` is the call's so far. Each unit in `once` counts once for this host and turn."""
    if not usage and not once:
        return
    source = f"call {call.number}"
    tab, growth = with_source_at((yield from read_usage(call.turn)), source, usage)
    yield from charge(txn, call.turn, source, usage)
    if host is None:  # An earlier version began the call.
        return
    shares, totals = tab.hosts or {}, txn.head.hosts or {}
    growth |= {unit: 1 for unit in once if unit not in shares.get(host, ())}
    if growth:
        yield from Write(put=[evolve(tab, hosts=with_shares(shares, {host: growth}))])
        txn.update(hosts=with_shares(totals, {host: growth}))


def note_denied(txn: Transaction, work: str, denial: Denial) -> None:
    known = dict(txn.head.denied or {})
    earlier = known.pop(work, None)
    before = earlier["calls"] if earlier and earlier["table"] == denial["table"] else []
    calls = list(dict.fromkeys([*before, *denial["calls"]]))[-_DENIED_CALLS:]
    known[work] = denial | {"calls": calls}
    txn.update(denied=dict(list(known.items())[-_DENIED_WORK:]))
