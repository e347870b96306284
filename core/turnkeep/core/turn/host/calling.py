"""One call of the host: start it, meter it while it runs, and store how it ended."""

from functools import partial
from typing import NamedTuple

from attrs import asdict, evolve

from turnkeep.core.base.program import Steps
from turnkeep.core.base.times import show_duration
from turnkeep.core.delivery.prompt import note_reception, write_prompt
from turnkeep.core.ledger.captures import OpenTurn, capture_file
from turnkeep.core.ledger.leases import open_lease, renew
from turnkeep.core.ledger.lookups import current_revision, require
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.model.agents import AgentState, AllowanceUse
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.decision import Decision, MeterStatement
from turnkeep.core.model.goal import Prices, Terms
from turnkeep.core.model.head import Denial
from turnkeep.core.model.ids import turn_key
from turnkeep.core.model.roles import role_of
from turnkeep.core.model.turns import Lease, Turn, Writeback
from turnkeep.core.ports.clock import Now
from turnkeep.core.ports.copies import Copy
from turnkeep.core.ports.host import (
    AwaitHost,
    CallId,
    EndHost,
    Ending,
    HostNews,
    RunHost,
)
from turnkeep.core.ports.ledger import Locate, Read, Write
from turnkeep.core.ports.listener import Announce
from turnkeep.core.ports.tree import Fingerprint
from turnkeep.core.rules import budget as meters
from turnkeep.core.rules.hosts.failures import TABLE
from turnkeep.core.rules.switches import AskedSwitches, resolve
from turnkeep.core.turn.commits.own_tree import root_of
from turnkeep.core.turn.host import endings, metering
from turnkeep.core.turn.host.handover import note_outage, work_so_far
from turnkeep.core.turn.host.inspecting import ReadyHost
from turnkeep.core.turn.host.shares import charge_call, note_denied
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
    caller: Caller, opened: OpenTurn, host: ReadyHost, poll: float, switches: AskedSwitches
) -> Steps[Ending]:
    """`opened` has the lease as it is now."""
    turn, capture = opened.turn, opened.capture.document
    place, so_far, role_prompt = Copy((yield from root_of(caller, turn))), None, None
    if (role := role_of(turn.todo)) == "work":
        so_far = yield from work_so_far(opened.lease, place.root)
    else:
        from turnkeep.core.turn.roles.base import role_turn

        played = role_turn(turn, place.root)
        place = yield from played.copy(opened.lease)
        role_prompt = yield from played.prompt(opened, place, structured=host.traits.structured)
    root = place.root
    tree = (yield from Fingerprint(root)) if opened.lease.calls or role_prompt else turn.tree
    start = yield from transact(partial(_begin, opened, host, switches, so_far, role_prompt))
    if isinstance(start, Ending):
        return start
    call, began = CallId(turn.turn, start.lease.calls), (yield from Now()).awake
    yield from RunHost(
        call,
        turn.todo,
        turn.agent,
        root,
        start.prompt,
        (yield from Locate(capture_file(turn.turn))),
        start.resume,
        start.usd_left,
        _checks(capture, start.terms),
        opts_out=bool(switches.context or switches.inherited_context),
        allow=host.choice.allow,
        host=host.choice,
        role=role,
        environment=place.environment,
    )
    news = yield from _follow(caller.agent, call, start, host.label, poll)
    ending = news.ending
    assert ending is not None
    seconds = (yield from Now()).awake - began
    in_time = seconds < start.terms.turn.timeout
    if (
        in_time
        and endings.may_have_failed_at_once(news, seconds)
        and (yield from Fingerprint(root)) == tree
    ):
        ending = ending._replace(kind="failed_at_once")
    yield from transact(partial(_conclude, caller.agent, call, news._replace(ending=ending), host))
    return ending


def end_leftover(agent: str) -> Steps[None]:
    """End the call that a crash or a signal left behind, and keep its usage and its result."""
    state = yield from Read(AgentState, agent)
    if state is not None and state.host_call is not None:
        call = CallId(*state.host_call)
        news = yield from EndHost(call)
        yield from transact(partial(_conclude, agent, call, news, None))


def _checks(capture: Decision, terms: Terms) -> tuple[str, ...]:
    """Only a person's checks: an agent must not widen its own permissions with a todo."""
    todo = capture["work"]["todo"]
    own = todo.get("check") if todo and not todo.get("by_agent") else None
    return tuple(
        dict.fromkeys(filter(None, [own, *(it.check for it in terms.outcomes if not it.held_out)]))
    )


def _begin(
    opened: OpenTurn,
    host: ReadyHost,
    asked: AskedSwitches,
    so_far: list[str] | None,
    role_prompt: str | None,
    txn: Transaction,
) -> Steps[_Start | Ending]:
    turn = opened.turn.turn
    if (lease := (yield from open_lease(turn))) is None:
        return Ending("interrupted", "The turn was closed.")
    terms = (yield from current_revision(txn.head)).terms
    if why := (yield from metering.overrun(txn, terms.budget)):
        return Ending("over_budget", why)
    lease = evolve(lease, calls=lease.calls + 1, retry_at=None, resets_at=None)
    state = yield from require(AgentState, lease.agent)
    if role_prompt is not None and state.host != host.label:
        lease = evolve(lease, conversation=None)
    lease = yield from renew(txn, lease, terms.turn.timeout)
    state = _with_host(txn, state, host, lease)
    yield from Write(put=[evolve(state, host_call=(turn, lease.calls))])
    usd_left = yield from metering.left(txn, terms.budget, meters.USD)
    if role_prompt is not None:  # A role's conversation is its turn's own.
        from turnkeep.core.turn.roles.base import send_prompt

        prompt = yield from send_prompt(role_prompt, lease, txn.now)
        return _Start(lease, terms, lease.conversation, usd_left, prompt)
    continues = terms.turn.conversation == "continue" or state.conversation == lease.conversation
    resume = state.conversation if continues else None
    opened, switches = opened._replace(lease=lease), resolve(asked, txn.head.settings)
    prompt = yield from write_prompt(
        opened, switches, resume, txn.now, structured=host.traits.structured, so_far=so_far
    )
    return _Start(lease, terms, resume, usd_left, prompt)


def _with_host(txn: Transaction, state: AgentState, host: ReadyHost, lease: Lease) -> AgentState:
    """No host can resume another's conversation."""
    changed = state.host not in (None, host.label)
    if not host.alone and (changed or lease.calls == 1):
        text = f"{host.label} takes the turn{' over' if lease.calls > 1 else ''}."
        txn.log("host", text, turn=lease.turn, todo=lease.todo, agent=lease.agent)
    prices = host.choice.prices
    return evolve(
        state,
        host=host.label,
        prices=asdict(prices, filter=lambda _, price: price is not None) if prices else None,
        conversation=None if changed else state.conversation,
        outages=[each for each in state.outages or () if each["host"] != host.label] or None,
        has_fallback=not host.alone or None,
    )


def _follow(agent: str, call: CallId, start: _Start, host: str, poll: float) -> Steps[HostNews]:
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
        yield from Announce(entry | {"host": host, "seconds": elapsed, "budget": beat.budget})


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
    state = yield from require(AgentState, agent)
    response = news.ending and TABLE[news.ending.kind]
    worked = endings.has_worked(news) or (response is not None and response.step == "judge")
    counts = {meters.TURNS.unit: worked, meters.PARTIAL: worked and news.partial}
    once = [unit for unit in counts if counts[unit]]
    yield from charge_call(txn, call, state.host, _usage(news, state, terms), once)
    allowances = tuple(
        AllowanceUse(
            window=each.window,
            used_percent=each.used_percent,
            resets_at=txn.ledger_time(each.resets_at),
        )
        for each in news.allowances
        if each.resets_at is not None
    )
    if allowances and (host := state.host):
        others = (each for each in state.allowances if each.get("host", host) != host)
        allowances = (*others, *(each | {"host": host} for each in allowances))
    lost = response is not None and response.fresh
    lease = yield from open_lease(call.turn)
    works = role_of((lease or (yield from require(Turn, turn_key(call.turn)))).todo) == "work"
    heard = news.conversation is not None or lost
    conversation = None if lost else news.conversation
    state = evolve(
        state,
        host_call=state.host_call if news.ending is None else None,
        conversation=conversation if heard and works else state.conversation,
        allowances=allowances or state.allowances,
    )
    yield from Write(put=[state])
    if heard:
        yield from note_reception(agent, call.turn, news)
    return evolve(lease, conversation=conversation) if lease and heard else lease


def _usage(news: HostNews, state: AgentState, terms: Terms) -> meters.Usage:
    prices = Prices(**state.prices) if state.prices else None
    return metering.usage_of(news, prices if state.host else terms.host.prices)


def _conclude(
    agent: str, call: CallId, news: HostNews, host: ReadyHost | None, txn: Transaction
) -> Steps[None]:
    """There is no `host` for a call that another process left behind."""
    terms = (yield from current_revision(txn.head)).terms
    lease = yield from _note(txn, terms, agent, call, news)
    state = yield from require(AgentState, agent)
    about = {"turn": call.turn, "todo": lease.todo if lease else None, "agent": agent}
    if state.has_fallback and (used := meters.amounts(_usage(news, state, terms))):
        text = f"{state.host} used {meters.usage_words(used, partial=news.partial)}."
        txn.log("host_usage", text, **about)
    if news.denied:
        text = f"The host denied these tool calls: {'; '.join(news.denied)[:1000]}"
        txn.log("denied", text, turn=call.turn, agent=agent)
    if lease is None or (ending := news.ending) is None:
        return
    if host is None:  # How long the host ran on after the crash is not known.
        lease = evolve(lease, awake=None)
    elif news.denied:
        table = host.table if host.traits.takes_allow else None
        note_denied(txn, lease.todo, Denial(calls=list(news.denied), table=table))
    lease = endings.after(lease, news, txn.now)
    if TABLE[ending.kind].occasion is not None and state.host is not None:
        yield from note_outage(txn, state, state.host, lease, ending)
    elif ending.kind == "context_overflow":
        txn.log("overflow", "The conversation overflowed. The next starts afresh.", **about)
    yield from renew(txn, lease, terms.turn.timeout, working=lease.report is not None)
