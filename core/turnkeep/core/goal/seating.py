"""In which working tree, and under which name, a caller works on a goal that the ledger has."""

from collections.abc import Mapping

from turnkeep.core.caller import Caller
from turnkeep.core.ledger.effects import Read
from turnkeep.core.ledger.head import Head
from turnkeep.core.program import Steps
from turnkeep.core.turn.records import Seat
from turnkeep.core.work.machine import IsFolder


def last_root_of(agent: str) -> Steps[str | None]:
    """Where an agent last worked, if that is still there."""
    seat = yield from Read(Seat, agent)
    return seat.root if seat and (yield from IsFolder(seat.root)) else None


def seated(caller: Caller, head: Head, goal_file: str | None, *, named: bool) -> Steps[Caller]:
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
