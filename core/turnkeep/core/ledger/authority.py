"""Who may approve: only a person, outside any turn, so that no agent rewrites its own exam."""

from turnkeep.core.base.problem import Refused
from turnkeep.core.base.program import Steps
from turnkeep.core.model.agents import Engagement
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.turns import Lease
from turnkeep.core.ports.ledger import ForGoal, ListGoals, Read, Scan


def is_inside_turn(caller: Caller) -> Steps[bool]:
    """Any goal's turn counts, or an agent could start a laxer goal beside its own."""
    if caller.inside_turn or caller.is_agent:
        return True
    if caller.conversation is None:
        return False
    for goal in (yield from ListGoals()):
        if (yield from ForGoal(goal, _holds_turn(caller.conversation))):
            return True
    return False


def require_person(caller: Caller, action: str) -> Steps[None]:
    if (yield from is_inside_turn(caller)):
        raise Refused(
            "inside_turn",
            f"Only a person can {action}, and this command comes from inside a turn.",
            "An agent can ask, with the result `blocked` and a question. "
            "A person can run this in a terminal of their own.",
        )


def require_outsider(caller: Caller, action: str) -> Steps[None]:
    """A review falls between turns, so a conversation that is at work on the goal counts too."""
    engaged = caller.conversation and (yield from Read(Engagement, caller.conversation))
    yield from require_person(caller._replace(is_agent=caller.is_agent or bool(engaged)), action)


def _holds_turn(conversation: str) -> Steps[bool]:
    leases = yield from Scan(Lease)
    return any(lease.conversation == conversation and not lease.written_back for lease in leases)
