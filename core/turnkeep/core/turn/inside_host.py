"""Inside a host, where the agent calls turnkeep: what each event of a conversation leads to."""

from functools import partial

from attrs import evolve

from turnkeep.core.base.commands import Wording
from turnkeep.core.base.program import Steps, program, unwrapped
from turnkeep.core.delivery import hooks
from turnkeep.core.ledger.engagements import engaged_goals
from turnkeep.core.ledger.leases import open_lease
from turnkeep.core.ledger.lookups import current_revision
from turnkeep.core.ledger.summary import read_summary_and_tree
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.ledger.usage import charge, read_usage
from turnkeep.core.model.agents import Engagement
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.summary import Summary
from turnkeep.core.ports.host import HostNews, Tokens
from turnkeep.core.ports.host_hooks import Conversation, HookAnswer, HookEvent, ReadTranscript
from turnkeep.core.ports.ledger import Atomically, ForGoal, Read, Write
from turnkeep.core.ports.machine import IsFolder
from turnkeep.core.ports.tree import Fingerprint
from turnkeep.core.rules import budget
from turnkeep.core.rules.baselines import reader_of
from turnkeep.core.rules.guard import decide
from turnkeep.core.turn.host.metering import usage_of

MAX_PUSHES = 8
"""For one turn. An agent that edits for ever and never reports is making no progress either."""


@program
def on_event(caller: Caller, event: HookEvent, wording: Wording) -> Steps[HookAnswer]:
    """The caller's goal and agent are not known: they are found from the conversation."""
    caller = caller._replace(conversation=event.conversation.id)
    answer = yield from _follow_baselines(caller, event, wording)
    if caller.inside_turn:  # `run` meters a host that it started, and decides what comes next.
        return answer
    match event.kind:
        case "tools_used":
            yield from unwrapped(meter(event.conversation))
        case "stopping":
            order = yield from unwrapped(on_stop(event.conversation))
            return HookAnswer(instead_of_stopping=order)
        case "ended":
            yield from unwrapped(on_end(event.conversation))
    return answer


def _follow_baselines(caller: Caller, event: HookEvent, wording: Wording) -> Steps[HookAnswer]:
    """Establish or drop what the conversation is known to hold."""
    conversation, kind = event.conversation.id, event.kind
    reader = reader_of(conversation, event.subagent)
    # Any other subagent has baselines of its own.
    hidden = event.subagent if event.subagents_pass_as_parent else None
    match kind:
        case "tools_used" if hidden:
            # One that began before the conversation's first turn was never announced.
            briefing = hooks.brief_for_subagent(caller, conversation, event.shown, wording)
            brief = yield from unwrapped(briefing)
            yield from unwrapped(hooks.note_subagent(conversation, hidden, working=True))
            return HookAnswer(brief)
        case "tools_used":
            awaited = yield from unwrapped(hooks.note_shown(reader, event.shown))
            return HookAnswer(wants_next_tools=awaited and event.shown_later)
        case "subagent_started" | "subagent_stopped" if hidden:
            working = kind == "subagent_started"
            yield from unwrapped(hooks.note_subagent(conversation, hidden, working=working))
        case "started" if caller.inside_turn:
            pass  # Under `run`, a conversation starts up with its prompt already on record.
        case "started" | "cleared" | "compacting":
            yield from unwrapped(hooks.forget(reader))
        case "compacted":
            yield from unwrapped(hooks.forget(reader))
            return HookAnswer((yield from unwrapped(hooks.brief_again(caller, reader, wording))))
    return HookAnswer()


@program
def meter(conversation: Conversation) -> Steps[None]:
    yield from _meter_goals(conversation, (yield from engaged_goals(conversation.id)))


def _meter_goals(conversation: Conversation, goals: dict[str, Engagement]) -> Steps[None]:
    if not goals or conversation.transcript is None:
        return
    if used := (yield from ReadTranscript(conversation.host, conversation.transcript)):
        for goal in goals:
            yield from ForGoal(goal, transact(partial(_charge_growth, conversation.id, used)))


def _charge_growth(conversation: str, used: Tokens, txn: Transaction) -> Steps[None]:
    if (engagement := (yield from Read(Engagement, conversation))) is None:
        return
    # What came before its first turn was spent on something else. Hooks may finish out of order.
    before = engagement.metered or used
    now = Tokens(*map(max, used, before))
    growth = Tokens(*(new - old for new, old in zip(now, before, strict=True)))
    prices = (yield from current_revision(txn.head)).terms.host.prices
    source = f"conversation {conversation}"
    so_far = (yield from read_usage(engagement.turn)).sources.get(source, {})
    total = budget.added([so_far, usage_of(HostNews(growth), prices)])
    yield from charge(txn, engagement.turn, source, total)
    yield from Write(put=[evolve(engagement, metered=(now.input, now.cached, now.output))])


@program
def on_stop(conversation: Conversation) -> Steps[str | None]:
    """What the agent must do instead of stopping, or None to let it stop."""
    goals = yield from engaged_goals(conversation.id)
    yield from _meter_goals(conversation, goals)
    orders = []
    for goal, engagement in goals.items():
        orders.append((yield from ForGoal(goal, _push_or_let_go(goal, engagement))))
    return "\n".join(filter(None, orders)) or None


@program
def on_end(conversation: Conversation) -> Steps[None]:
    goals = yield from engaged_goals(conversation.id)
    yield from _meter_goals(conversation, goals)
    for goal in goals:
        yield from ForGoal(goal, _let_go(conversation.id))


def _push_or_let_go(goal: str, engagement: Engagement) -> Steps[str | None]:
    if (yield from IsFolder(engagement.root)):
        summary = yield from read_summary_and_tree(Caller(goal, engagement.agent, engagement.root))
        if (order := _order(summary, engagement)) and engagement.pushes < MAX_PUSHES:
            tree = summary.tree or (yield from Fingerprint(engagement.root))
            state = f"{summary.own_turn and summary.own_turn.attempts} {tree}"
            if state != engagement.pushed_at:
                yield from Atomically(_count_push(engagement.conversation, state))
                return order
    yield from _let_go(engagement.conversation)
    return None


def _order(summary: Summary, engagement: Engagement) -> str | None:
    if decide(summary).decision not in ("run", "ready"):
        return None
    if (lease := summary.own_turn) is None:
        return f"The goal is not proved yet. Go on with: {engagement.resume}"
    if lease.conversation != engagement.conversation or _is_overspent(summary):
        return None
    return (
        f"Turn {lease.turn} is still open. Finish it, or report that it is blocked. "
        f"This shows it again, with the command that closes it: {engagement.resume}"
    )


def _is_overspent(summary: Summary) -> bool:
    """The guard lets an open turn resume whatever it has cost, but we need not urge it on."""
    limits, lately = summary.terms.budget, budget.added(each.usage for each in summary.charges)
    spends = (limits, summary.head.spent), (limits.window, lately)
    return any(budget.reached(cap, used, budget.USAGE_METERS) for cap, used in spends if cap)


def _count_push(conversation: str, state: str) -> Steps[None]:
    if engagement := (yield from Read(Engagement, conversation)):
        yield from Write(put=[evolve(engagement, pushes=engagement.pushes + 1, pushed_at=state)])


def _let_go(conversation: str) -> Steps[None]:
    yield from Atomically(_disengage(conversation))


def _disengage(conversation: str) -> Steps[None]:
    """One that still holds a turn may take it up again, so it stays metered."""
    if engagement := (yield from Read(Engagement, conversation)):
        lease = yield from open_lease(engagement.turn)
        if lease is None or lease.conversation != conversation:
            yield from Write(delete=[engagement])
