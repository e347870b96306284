"""Engagements: the host conversations that are at work on a goal. Hooks leave others alone."""

from attrs import evolve

from turnkeep.core.base.program import Steps
from turnkeep.core.model.agents import Engagement
from turnkeep.core.model.caller import Caller
from turnkeep.core.ports.ledger import Atomically, ForGoal, ListGoals, Read, Write


def engage(caller: Caller, turn: str, resume: str) -> Steps[None]:
    """A host that `run` started is driven and metered by `run`."""
    if caller.conversation is not None and not caller.inside_turn:
        yield from Atomically(
            _take(Engagement(caller.conversation, caller.agent, caller.root, turn, resume))
        )


def engaged_goals(conversation: str) -> Steps[dict[str, Engagement]]:
    found = {}
    for goal in (yield from ListGoals()):
        if engagement := (yield from ForGoal(goal, _read(conversation))):
            found[goal] = engagement
    return found


def _read(conversation: str) -> Steps[Engagement | None]:
    return (yield from Read(Engagement, conversation))


def _take(new: Engagement) -> Steps[None]:
    known = yield from _read(new.conversation)
    if known is None or known.turn != new.turn:
        yield from Write(put=[evolve(new, metered=known.metered if known else None)])
