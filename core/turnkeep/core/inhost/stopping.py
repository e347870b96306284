"""An engaged conversation goes on while the guard says run, and while it makes progress."""

from attrs import evolve

from turnkeep.core.budget import meters
from turnkeep.core.caller import Caller
from turnkeep.core.inhost.engagement import Engagement, engaged_goals
from turnkeep.core.inhost.usage import Conversation, meter_goals
from turnkeep.core.ledger.effects import Atomically, ForGoal, Read, Write
from turnkeep.core.program import Steps, program
from turnkeep.core.turn.guard import decide
from turnkeep.core.turn.lease import open_lease
from turnkeep.core.turn.summary import Summary, look
from turnkeep.core.work.machine import IsFolder
from turnkeep.core.work.tree import Fingerprint

MAX_PUSHES = 8
"""For one turn. An agent that edits for ever and never reports is making no progress either."""


@program
def on_stop(conversation: Conversation) -> Steps[str | None]:
    """What the agent must do instead of stopping, or None to let it stop."""
    goals = yield from engaged_goals(conversation.id)
    yield from meter_goals(conversation, goals)
    orders = []
    for goal, engagement in goals.items():
        orders.append((yield from ForGoal(goal, _push_or_let_go(goal, engagement))))
    return "\n".join(filter(None, orders)) or None


@program
def on_end(conversation: Conversation) -> Steps[None]:
    goals = yield from engaged_goals(conversation.id)
    yield from meter_goals(conversation, goals)
    for goal in goals:
        yield from ForGoal(goal, _let_go(conversation.id))


def _push_or_let_go(goal: str, engagement: Engagement) -> Steps[str | None]:
    if (yield from IsFolder(engagement.root)):
        summary = yield from look(Caller(goal, engagement.agent, engagement.root))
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
    budget, lately = summary.terms.budget, meters.added(each.usage for each in summary.charges)
    spends = (budget, summary.head.spent), (budget.window, lately)
    return any(meters.reached(cap, used, meters.USAGE_METERS) for cap, used in spends if cap)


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
