"""One call of the host: start it, meter it while it runs, and store how it ended."""

from functools import partial
from typing import NamedTuple

from attrs import evolve

from turnkeep.core.base.program import Steps
from turnkeep.core.base.times import show_duration
from turnkeep.core.delivery.prompt import note_reception, write_prompt
from turnkeep.core.ledger.captures import OpenTurn, capture_file
from turnkeep.core.ledger.leases import open_lease, renew
from turnkeep.core.ledger.lookups import current_revision, require
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.ledger.usage import charge
from turnkeep.core.model.agents import AgentState, AllowanceUse
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.decision import Decision, MeterStatement
from turnkeep.core.model.goal import Terms
from turnkeep.core.model.ids import turn_key
from turnkeep.core.model.turns import Lease, Writeback
from turnkeep.core.ports.clock import LocalZone, Now
from turnkeep.core.ports.host import (
    AwaitHost,
    CallId,
    EndHost,
    Ending,
    HostNews,
    HostTraits,
    RunHost,
)
from turnkeep.core.ports.ledger import Locate, Read, Write
from turnkeep.core.ports.listener import Announce
from turnkeep.core.rules import budget as meters
from turnkeep.core.rules.switches import AskedSwitches, resolve
from turnkeep.core.turn.host import endings, metering
from turnkeep.core.turn.own_tree import root_of
from turnkeep.core.turn.progress import progress_of

_HEARTBEAT = 20.0


class _Start(NamedTuple):
    lease: Lease
    terms: Terms
    resume: str | None
    usd_left: float | None
    prompt: str


class _Heartbeat(NamedTuple):
    stop: Ending | None
    """Set when the host must not go on."""
    seconds_left: float | None
    budget: dict[str, MeterStatement]


def call_host(
    caller: Caller, opened: OpenTurn, host: HostTraits, poll: float, switches: AskedSwitches
) -> Steps[Ending]:
    turn, capture = opened.turn, opened.capture.document
    start = yield from transact(partial(_begin, opened, host, switches))
    if isinstance(start, Ending):
        return start
    call = CallId(turn.turn, start.lease.calls)
    yield from RunHost(
        call,
        turn.todo,
        turn.agent,
        (yield from root_of(caller, turn)),
        start.prompt,
        (yield from Locate(capture_file(turn.turn))),
        start.resume,
        start.usd_left,
        _checks(capture, start.terms),
        opts_out=bool(switches.context or switches.inherited_context),
    )
    news = yield from _follow(caller.agent, call, start, host, poll)
    yield from transact(partial(_conclude, caller.agent, call, news, False))
    assert news.ending is not None
    return news.ending


def end_leftover(agent: str) -> Steps[None]:
    """End the call that a crash or a signal left behind, and keep its usage and its result."""
    state = yield from Read(AgentState, agent)
    if state is not None and state.host_call is not None:
        call = CallId(*state.host_call)
        news = yield from EndHost(call)
        yield from transact(partial(_conclude, agent, call, news, True))


def _checks(capture: Decision, terms: Terms) -> tuple[str, ...]:
    """Only a person's checks: an agent must not widen its own permissions with a todo."""
    todo = capture["work"]["todo"]
    own = todo.get("check") if todo and not todo.get("by_agent") else None
    return tuple(
        dict.fromkeys(filter(None, [own, *(it.check for it in terms.outcomes if not it.held_out)]))
    )


def _begin(
    opened: OpenTurn, host: HostTraits, asked: AskedSwitches, txn: Transaction
) -> Steps[_Start | Ending]:
    turn = opened.turn.turn
    if (lease := (yield from open_lease(turn))) is None:
        return Ending("interrupted", "The turn was closed.")
    terms = (yield from current_revision(txn.head)).terms
    if why := (yield from metering.overrun(txn, terms.budget)):
        return Ending("over_budget", why)
    lease = evolve(lease, calls=lease.calls + 1, retry_at=None, resets_at=None)
    lease = yield from renew(txn, lease, terms.turn.timeout)
    state = yield from require(AgentState, lease.agent)
    yield from Write(put=[evolve(state, host_call=(turn, lease.calls))])
    continues = terms.turn.conversation == "continue" or state.conversation == lease.conversation
    resume = state.conversation if continues else None
    usd_left = yield from metering.left(txn, terms.budget, meters.USD)
    opened, switches = opened._replace(lease=lease), resolve(asked, txn.head.settings)
    prompt = yield from write_prompt(opened, switches, resume, txn.now, structured=host.structured)
    return _Start(lease, terms, resume, usd_left, prompt)


def _follow(
    agent: str, call: CallId, start: _Start, host: HostTraits, poll: float
) -> Steps[HostNews]:
    """Returns news that has an ending."""
    timeout = start.terms.turn.timeout
    began = last_look = (yield from Now()).awake
    recorded, beat, elapsed = HostNews(), None, 0.0
    next_beat = min(poll, timeout / 3)
    while True:
        news = yield from AwaitHost(call, max(0.0, min(poll, timeout - elapsed, next_beat)))
        if news.ending is not None:
            return news
        awake = (yield from Now()).awake
        elapsed, next_beat, last_look = awake - began, next_beat - (awake - last_look), awake
        if beat is None or next_beat <= 0 or news._replace(lines=()) != recorded:
            beat = yield from transact(partial(_heartbeat, agent, call, news))
            recorded = news._replace(lines=())
            next_beat = min(_HEARTBEAT, timeout / 3, beat.seconds_left or _HEARTBEAT)
        stop = beat.stop
        if stop is None and elapsed >= timeout:
            stop = Ending("failed", f"The host timed out after {show_duration(timeout)}.")
        if stop is not None:
            last = yield from EndHost(call)
            finished = last.ending is not None and last.ending.kind == "finished"
            return last if finished else last._replace(ending=_keeping_report(stop, last))
        entry = progress_of(start.lease, list(news.lines))
        yield from Announce(entry | {"host": host.name, "seconds": elapsed, "budget": beat.budget})


def _keeping_report(stop: Ending, last: HostNews) -> Ending:
    return stop._replace(report=last.ending and last.ending.report)


def _heartbeat(agent: str, call: CallId, news: HostNews, txn: Transaction) -> Steps[_Heartbeat]:
    terms = (yield from current_revision(txn.head)).terms
    lease = yield from _note(txn, terms, agent, call, news)
    stop = None
    if lease is not None:
        yield from renew(txn, lease, terms.turn.timeout)
    elif (yield from require(Writeback, turn_key(call.turn))).result in ("taken_over", "abandoned"):
        stop = Ending("interrupted", "The turn was closed.")
    if why := (yield from metering.overrun(txn, terms.budget)):
        stop = Ending("over_budget", why)
    hours = yield from metering.left(txn, terms.budget, meters.HOURS)
    budget = meters.statement(terms.budget, txn.head, 0 if lease is None else 1)
    return _Heartbeat(stop, hours and hours * 3600, budget)


def _note(
    txn: Transaction, terms: Terms, agent: str, call: CallId, news: HostNews
) -> Steps[Lease | None]:
    """Record usage, even for a turn that is closed. Returns the lease, for the caller to store."""
    usage = metering.usage_of(news, terms.host.prices)
    yield from charge(txn, call.turn, f"call {call.number}", usage)
    state = yield from require(AgentState, agent)
    allowances = tuple(
        AllowanceUse(
            window=each.window,
            used_percent=each.used_percent,
            resets_at=txn.ledger_time(each.resets_at),
        )
        for each in news.allowances
        if each.resets_at is not None
    )
    lost = news.ending is not None and news.ending.kind == "conversation_lost"
    state = evolve(
        state,
        host_call=state.host_call if news.ending is None else None,
        conversation=None if lost else news.conversation or state.conversation,
        allowances=allowances or state.allowances,
    )
    yield from Write(put=[state])
    if news.conversation is not None or lost:
        yield from note_reception(agent, call.turn, news)
    lease = yield from open_lease(call.turn)
    if lease is None or (news.conversation is None and not lost):
        return lease
    return evolve(lease, conversation=state.conversation)


def _conclude(
    agent: str, call: CallId, news: HostNews, recovered: bool, txn: Transaction
) -> Steps[None]:
    terms = (yield from current_revision(txn.head)).terms
    lease = yield from _note(txn, terms, agent, call, news)
    if news.denied:
        text = f"The host denied these tool calls: {'; '.join(news.denied)[:1000]}"
        txn.log("denied", text, turn=call.turn, agent=agent)
    if lease is None or news.ending is None:
        return
    if recovered:  # How long the host ran on after the crash is not known.
        lease = evolve(lease, awake=None)
    zone = yield from LocalZone()
    lease = endings.after(txn, terms.turn, lease, news, zone)
    pause = max(0.0, (lease.retry_at or 0.0) - txn.now)
    yield from renew(txn, lease, pause + terms.turn.timeout, working=lease.report is not None)
