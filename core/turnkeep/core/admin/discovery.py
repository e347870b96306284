"""Discovery: which goal a command means, and in which tree and under which name."""

from collections.abc import Mapping

from turnkeep.core.base.problem import Damaged
from turnkeep.core.base.program import Steps
from turnkeep.core.model.agents import AgentState
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.goal import GOAL_FILE
from turnkeep.core.model.head import Head
from turnkeep.core.ports.ledger import ListShelf, Read
from turnkeep.core.ports.machine import IsFolder


def refuse_lost_ledger(goal: str) -> Steps[None]:
    """For a goal that the store lacks. If it has had turns, a fresh budget would be a lie."""
    if (yield from ListShelf("captures", limit=1)):
        raise Damaged(
            "ledger_lost",
            f"Goal {goal} has had turns, whose captures are still there, but this store has no "
            "record of it.",
            "Choose its store with --store, or restore the ledger from a backup. To start again "
            f"with a fresh budget, remove the id from {GOAL_FILE} and run `turnkeep apply`.",
        )


def last_root_of(agent: str) -> Steps[str | None]:
    """Where an agent last worked, if that is still there."""
    seat = yield from Read(AgentState, agent)
    return seat.root if seat and (yield from IsFolder(seat.root)) else None


def place_caller(
    caller: Caller, head: Head, goal_file: str | None, *, named: bool
) -> Steps[Caller]:
    """The goal's home keeps its agent, even once it has moved. `goal_file` is the caller's own."""
    if caller.root != head.root:
        if (yield from IsFolder(head.root)):
            return caller
        caller = caller._replace(moved_file=goal_file)
    if named or head.machine != caller.machine:
        return caller
    return caller._replace(agent=head.home_agent)


def latest_goal_at(heads: Mapping[str, Head], root: str, machine: str) -> str | None:
    here = (goal for goal, head in heads.items() if (head.root, head.machine) == (root, machine))
    return max(here, key=lambda goal: heads[goal].clock, default=None)
