"""Every goal on the ledger: which need a person, and what each one's budget will buy."""

from typing import NamedTuple, TypedDict

from returns.result import Result

from turnkeep.core.admin.status import status
from turnkeep.core.base.problem import Problem
from turnkeep.core.base.program import Steps, program, unwrapped
from turnkeep.core.ledger.lookups import read_head
from turnkeep.core.ledger.summary import read_summary_and_tree
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.decision import MeterStatement
from turnkeep.core.model.status import OpenWait, Status
from turnkeep.core.model.summary import HORIZON, Summary
from turnkeep.core.ports.ledger import ForGoal, ListGoals
from turnkeep.core.ports.machine import IsFolder
from turnkeep.core.ports.runs import ListRuns
from turnkeep.core.rules import budget as meters
from turnkeep.core.rules import todos as index
from turnkeep.core.rules.guard import decide
from turnkeep.core.rules.liveness import standing

_BY_READINESS = ("ready", "working", "waiting", "needs_person", "paused", "out_of_budget", "proved")
_STUCK = ("needs_person", "out_of_budget", "unreadable")


class Forecast(TypedDict):
    turns: int
    limited_by: str
    todos: int | None
    open: int


class Outlook(TypedDict):
    goal: str
    objective: str
    root: str
    state: str
    reason: str
    until: float | None
    could_run: list[str]
    waiting: list[OpenWait]
    todos: dict[str, int]
    budget: dict[str, MeterStatement]
    likely: Forecast


@program
def plan_quota() -> Steps[list[Outlook]]:
    """Goals that can run come first, then those that wait, soonest first. It writes nothing."""
    outlooks = []
    for goal in (yield from ListGoals()):
        outlooks.append((yield from ForGoal(goal, _outlook(goal))))
    return sorted(
        outlooks, key=lambda each: (_BY_READINESS.index(each["state"]), each["until"] or 0)
    )


def _outlook(goal: str) -> Steps[Outlook]:
    head = yield from read_head()
    caller = Caller(goal, head.home_agent, head.root, head.machine)
    summary = yield from read_summary_and_tree(caller)
    stands = standing(caller, summary, (yield from ListRuns()))
    state = stands.state
    holds = summary.active_blockers
    taken = {*holds, *(lease.todo for lease in summary.live_turns)}
    ready = summary.ready if summary.open_todos else summary.failing
    may_run = state == "ready" or decide(summary._replace(agent="")).decision == "run"
    return {
        "goal": goal,
        "objective": summary.terms.objective,
        "root": head.root,
        "state": state,
        "reason": stands.reason,
        "until": stands.until,
        "could_run": [work for work in ready if may_run and work not in taken][:HORIZON],
        "waiting": [
            {"todo": hold.work, "gate": hold.gate, "until": hold.until, "probe": hold.probe}
            for hold in holds.values()
        ],
        "todos": {"total": index.total(head.todos), "done": head.todos.get("done", 0)},
        "budget": meters.statement(summary.terms.budget, head, len(summary.leases)),
        "likely": _likely(summary),
    }


def _likely(summary: Summary) -> Forecast:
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


class GoalOverview(NamedTuple):
    goal: str
    status: Result[Status, Problem]
    moved: bool

    @property
    def state(self) -> str:
        return self.status.map(lambda shown: shown["state"]).value_or("unreadable")

    @property
    def needs_person(self) -> bool:
        """A gate holds only its own todo, so a goal can ask a question and still be at work."""
        if self.state in _STUCK or (self.moved and self.state != "proved"):
            return True
        shown = self.status.unwrap()
        return bool(shown["gates"] or shown["interrupted"] or shown["stopped"])


@program
def overview(machine: str = "") -> Steps[list[GoalOverview]]:
    """Each goal's status. One that cannot be read says why, and hides no other."""
    goals = []
    for goal in (yield from ListGoals()):
        moved = yield from ForGoal(goal, has_moved(machine))
        shown = yield from ForGoal(goal, _at_home(goal))
        goals.append(GoalOverview(goal, shown, moved.value_or(False)))
    return sorted(goals, key=lambda each: (not each.needs_person, _BY_URGENCY.index(each.state)))


@program
def has_moved(machine: str) -> Steps[bool]:
    """Whether the goal's folder is gone from this machine, if it was ever here."""
    head = yield from read_head()
    return head.machine == machine and not (yield from IsFolder(head.root))


@program
def _at_home(goal: str) -> Steps[Status]:
    head = yield from read_head()
    return (yield from unwrapped(status(Caller(goal, head.home_agent, head.root))))
