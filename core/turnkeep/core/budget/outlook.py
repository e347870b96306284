"""For every goal on the ledger: what could run now, what waits, and what the budget will buy."""

from turnkeep.core.budget import meters
from turnkeep.core.caller import Caller
from turnkeep.core.context.document import Document
from turnkeep.core.goal.status import state_of
from turnkeep.core.ledger.books import read_head
from turnkeep.core.ledger.effects import ForGoal, ListGoals
from turnkeep.core.program import Steps, program
from turnkeep.core.todo import index
from turnkeep.core.turn.guard import decide
from turnkeep.core.turn.summary import HORIZON, Summary, look

_ORDER = ("ready", "working", "waiting", "needs_person", "paused", "out_of_budget", "proved")


@program
def plan_quota() -> Steps[list[Document]]:
    """Goals that can run come first, then those that wait, soonest first. It writes nothing."""
    outlooks = []
    for goal in (yield from ListGoals()):
        outlooks.append((yield from ForGoal(goal, _outlook(goal))))
    return sorted(outlooks, key=lambda each: (_ORDER.index(each["state"]), each["until"] or 0))


def _outlook(goal: str) -> Steps[Document]:
    head = yield from read_head()
    summary = yield from look(Caller(goal, head.home_agent, head.root, head.machine))
    state, verdict = state_of(summary)
    holds = summary.active_holds
    taken = {*holds, *(lease.todo for lease in summary.live_turns)}
    ready = summary.ready if summary.open_todos else summary.failing
    may_run = state == "ready" or decide(summary._replace(agent="")).decision == "run"
    return {
        "goal": goal,
        "objective": summary.terms.objective,
        "root": head.root,
        "state": state,
        "reason": verdict.reason,
        "until": verdict.until,
        "could_run": [work for work in ready if may_run and work not in taken][:HORIZON],
        "waiting": [
            {"todo": hold.work, "gate": hold.gate, "until": hold.until, "probe": hold.probe}
            for hold in holds.values()
        ],
        "todos": {"total": index.total(head.todos), "done": head.todos.get("done", 0)},
        "budget": meters.statement(summary.terms.budget, head, len(summary.leases)),
        "likely": _likely(summary),
    }


def _likely(summary: Summary) -> Document:
    """The turns that the tightest meter allows at the rate so far, and the todos that they buy."""
    budget, spent = summary.terms.budget, summary.head.spent
    paid = spent.get("turns", 0)
    allowed = {"turns": budget.turns - paid - len(summary.leases)}
    for meter in meters.USAGE_METERS:
        limit, used = meters.limit_of(budget, meter), spent.get(meter.unit, 0)
        if limit is not None and used and paid:
            allowed[meter.name] = (meter.units(limit) - used) * paid // used
    tightest = min(allowed, key=allowed.__getitem__)
    turns = max(0, allowed[tightest])
    finished = min(summary.head.todos.get("done", 0), paid)  # Some may have come finished.
    todos = min(summary.open_todos, turns * finished // paid) if paid else None
    return {"turns": turns, "limited_by": tightest, "todos": todos, "open": summary.open_todos}
