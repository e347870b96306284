"""A host that is out: noting it, passing its turn on, and waiting when no other host can work."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import tzinfo

from attrs import evolve

from turnkeep.core.base.problem import BadInput, Damaged
from turnkeep.core.base.program import Steps
from turnkeep.core.base.text import one_line
from turnkeep.core.base.times import show_time
from turnkeep.core.ledger.leases import open_lease, renew
from turnkeep.core.ledger.lookups import current_revision, read_head, require
from turnkeep.core.ledger.transaction import Transaction
from turnkeep.core.model.agents import AgentState, Outage
from turnkeep.core.model.blockers import Effort
from turnkeep.core.model.turns import Lease
from turnkeep.core.ports.clock import LocalZone, Now
from turnkeep.core.ports.host import Ending
from turnkeep.core.ports.ledger import Read, Write
from turnkeep.core.rules.hosts import fallback
from turnkeep.core.rules.hosts.failures import TABLE, out_until
from turnkeep.core.rules.hosts.fallback import AllOut
from turnkeep.core.turn.changes.checkpoints import record_work
from turnkeep.core.turn.changes.combining import files_of, stretches_of
from turnkeep.core.turn.host.inspecting import ReadyHost


def next_host(
    lease: Lease, hosts: Mapping[str, ReadyHost], called: Collection[str]
) -> Steps[ReadyHost | AllOut]:
    """`called` are the hosts that this run has called."""
    head = yield from read_head()
    now, terms = head.time((yield from Now()).wall), (yield from current_revision(head)).terms
    state = yield from require(AgentState, lease.agent)
    effort = yield from Read(Effort, lease.todo)
    # A person who starts a run has reason to think that a host is back, unless it said when.
    outages = [
        each if each["resets"] or each["host"] in called else each | {"until": now}
        for each in fallback.outages_of(state, terms.budget.allowance_percent, now)
    ]
    situation = fallback.Situation(
        {label: fallback.occasions_of(host.choice) for label, host in hosts.items()},
        outages,
        now,
        stalled=effort is not None and effort.has_stalled,
        current=state.host if lease.calls else None,
    )
    chosen = fallback.choose(situation)
    return chosen if isinstance(chosen, AllOut) else hosts[chosen]


def note_outage(
    txn: Transaction, state: AgentState, host: str, lease: Lease, ending: Ending
) -> Steps[None]:
    resets_at = None if ending.resets_at is None else txn.ledger_time(ending.resets_at)
    until, resets = out_until(ending.kind, resets_at, txn.now, lease.retries)
    outage = Outage(
        host=host,
        kind=ending.kind,
        detail=ending.detail,
        fix=ending.fix,
        until=until,
        resets=resets,
    )
    others = [each for each in state.outages or () if each["host"] != host]
    yield from Write(put=[evolve(state, outages=[*others, outage])])
    if state.has_fallback:
        text = _described(outage, (yield from LocalZone()))
        txn.log("host_out", text, turn=lease.turn, todo=lease.todo, agent=lease.agent)


def _described(outage: Outage, zone: tzinfo) -> str:
    until = f" until {show_time(outage['until'], zone)}" if outage["resets"] else ""
    said = f"{outage['host']} {TABLE[outage['kind']].words}{until}."
    return f"{said} {one_line(outage['detail'], 400)} {outage['fix']}".strip()


def why_all_are_out(out: AllOut, *, alone: bool, with_detail: bool = False) -> str:
    return " ".join(
        f"{'The host' if alone else each['host']} {TABLE[each['kind']].words}."
        + (f" {each['detail']} {each['fix']}".rstrip() if with_detail else "")
        for each in out.outages
    )


def begin_waiting(turn: str, out: AllOut, why: str, txn: Transaction) -> Steps[Lease | None]:
    """Keep the turn through a wait, which costs no hours. It ends at the deadline at the latest."""
    if (lease := (yield from open_lease(turn))) is None:
        return None
    rules = (yield from current_revision(txn.head)).terms.turn
    since = txn.now if lease.waiting_since is None else lease.waiting_since
    retry_at = min(out.until, since + rules.wait_deadline)
    if lease.resets_at != out.until:
        text = f"{why} Waiting until {show_time(out.until, (yield from LocalZone()))}, at no cost."
        txn.log("no_capacity", text, turn=turn, todo=lease.todo, agent=lease.agent)
    lease = evolve(lease, retry_at=retry_at, resets_at=out.until, waiting_since=since)
    pause = max(0.0, retry_at - txn.now)
    return (yield from renew(txn, lease, pause + rules.timeout, working=False))


def forget_outages(agent: str, hosts: Collection[str]) -> Steps[None]:
    """Within a transaction."""
    state = yield from require(AgentState, agent)
    kept = [each for each in state.outages or () if each["host"] not in hosts]
    yield from Write(put=[evolve(state, outages=kept or None)])


def work_so_far(lease: Lease, root: str) -> Steps[list[str] | None]:
    """After a call that was broken off, the files that the turn has changed. None if no work."""
    if not (lease.retries or lease.restarts):
        return None
    yield from record_work(lease.turn, root)
    files: dict[str, None] = {}
    for change in (yield from stretches_of(lease.turn)):
        with suppress(BadInput, Damaged):  # Its checkpoints may be on another machine.
            changed = yield from files_of(change.pair)
            files |= {f"{each['path']} ({each['change']})": None for each in changed}
    return list(files) if files or lease.worked else None


def expect_fallback(agent: str, _: Transaction) -> Steps[None]:
    """Note that this run has a fallback, or the guard would hold it for one host's allowance."""
    if (state := (yield from Read(AgentState, agent))) and not state.has_fallback:
        yield from Write(put=[evolve(state, has_fallback=True)])
