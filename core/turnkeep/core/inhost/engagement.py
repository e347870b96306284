"""A conversation is engaged from its first turn until it is let go. Hooks leave others alone."""

from attrs import evolve

from turnkeep.core.caller import Caller
from turnkeep.core.ledger.effects import Atomically, ForGoal, ListGoals, Read, Write
from turnkeep.core.ledger.record import Record
from turnkeep.core.program import Steps
from turnkeep.core.value import frozen


@frozen
class Engagement(Record):
    table = "engagements"

    conversation: str
    agent: str
    root: str
    turn: str
    """The latest that it took, which its usage is charged to."""
    resume: str
    """Its `next` command. A hook's environment may differ from the agent's."""
    metered: tuple[int, int, int] | None = None
    """The transcript's `Tokens` when they were last read."""
    pushes: int = 0
    """How often it has been kept going since it took that turn."""
    pushed_at: str | None = None
    """The state of its work at the last of those times."""

    @property
    def key(self) -> str:
        return self.conversation


def engage(caller: Caller, turn: str) -> Steps[None]:
    """A host that `run` started is driven and metered by `run`."""
    if caller.conversation is not None and not caller.inside_turn:
        resume = caller.agent_command("next")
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
