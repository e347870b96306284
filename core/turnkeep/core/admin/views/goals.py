"""Every goal on the ledger: which need a person, and what each one's budget will buy."""

from turnkeep.core.admin.status import status
from turnkeep.core.base.documents import Document
from turnkeep.core.base.problem import Problem
from turnkeep.core.base.program import Steps, expect, program
from turnkeep.core.ledger.lookups import read_head
from turnkeep.core.ledger.summary import read_summary_and_tree
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.summary import HORIZON, Summary
from turnkeep.core.ports.ledger import ForGoal, ListGoals
from turnkeep.core.rules import budget as meters
from turnkeep.core.rules import todos as index
from turnkeep.core.rules.guard import decide, goal_state

_BY_READINESS = ("ready", "working", "waiting", "needs_person", "paused", "out_of_budget", "proved")
_STUCK = ("needs_person", "out_of_budget", "unreadable")


@program
def plan_quota() -> Steps[list[Document]]:
    """Goals that can run come first, then those that wait, soonest first. It writes nothing."""
    outlooks = []
    for goal in (yield from ListGoals()):
        outlooks.append((yield from ForGoal(goal, _outlook(goal))))
    return sorted(
        outlooks, key=lambda each: (_BY_READINESS.index(each["state"]), each["until"] or 0)
    )


def _outlook(goal: str) -> Steps[Document]:
    head = yield from read_head()
    summary = yield from read_summary_and_tree(
        Caller(goal, head.home_agent, head.root, head.machine)
    )
    state, verdict = goal_state(summary)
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


_BY_URGENCY = (*_STUCK, "working", "waiting", "ready", "paused", "proved")


@program
def overview() -> Steps[list[Document]]:
    """Each goal's status. One that cannot be read says why, and hides no other."""
    goals = []
    for goal in (yield from ListGoals()):
        try:
            standing = yield from ForGoal(goal, _at_home(goal))
        except Problem as problem:
            standing = {"goal": goal, "state": "unreadable", "reason": str(problem), "gates": []}
        goals.append(standing | {"needs_person": needs_person(standing)})
    return sorted(
        goals, key=lambda each: (not each["needs_person"], _BY_URGENCY.index(each["state"]))
    )


def needs_person(standing: Document) -> bool:
    """A gate holds only its own todo, so a goal can ask a question and still be at work."""
    return standing["state"] in _STUCK or bool(standing["gates"])


def _at_home(goal: str) -> Steps[Document]:
    head = yield from read_head()
    return expect((yield from status(Caller(goal, head.home_agent, head.root))))
