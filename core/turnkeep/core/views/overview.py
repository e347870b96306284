"""Every goal on the ledger, with those that need a person first."""

from turnkeep.core.caller import Caller
from turnkeep.core.context.document import Document
from turnkeep.core.goal.status import status
from turnkeep.core.ledger.books import read_head
from turnkeep.core.ledger.effects import ForGoal, ListGoals
from turnkeep.core.problem import Problem
from turnkeep.core.program import Steps, expect, program

_STUCK = ("needs_person", "out_of_budget", "unreadable")
_ORDER = (*_STUCK, "working", "waiting", "ready", "paused", "proved")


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
    return sorted(goals, key=lambda each: (not each["needs_person"], _ORDER.index(each["state"])))


def needs_person(standing: Document) -> bool:
    """A gate holds only its own todo, so a goal can ask a question and still be at work."""
    return standing["state"] in _STUCK or bool(standing["gates"])


def _at_home(goal: str) -> Steps[Document]:
    head = yield from read_head()
    return expect((yield from status(Caller(goal, head.home_agent, head.root))))
