"""The merge queue: who is ahead of a finished turn, and on which tree it is checked meanwhile.

The queue is the open leases that have a place. It only saves time: whatever it says, the branch
moves from the tip that was checked or not at all. So a holder that falls silent is passed over with
no ceremony, and has its place again if it comes back.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from turnkeep.core.model.todos import outcome_of
from turnkeep.core.model.turns import Lease, Place
from turnkeep.core.rules.todos import open_in

SIGN_OF_LIFE_SECONDS = 3.0
SILENCE_SECONDS = 15.0
COMMIT_SECONDS = 45.0
"""The silence that is allowed for a commit, with its hooks, and a push."""


class Queued(NamedTuple):
    lease: Lease
    place: Place


def queue_of(leases: Iterable[Lease], now: float) -> list[Queued]:
    """From its head."""
    placed = (Queued(each, each.place) for each in leases if each.place and not each.written_back)
    alive = (each for each in placed if now < each.place["alive_until"])
    return sorted(alive, key=lambda each: each.place["number"])


def number_for(lease: Lease, leases: Sequence[Lease], now: float) -> int:
    """The back of the queue, unless a command that has only just died left it a place."""
    if lease.place and now < lease.place["alive_until"]:
        return lease.place["number"]
    return 1 + max((each.place["number"] for each in leases if each.place), default=0)


def ahead_of(number: int, leases: Iterable[Lease], now: float) -> list[Queued]:
    return [each for each in queue_of(leases, now) if each.place["number"] < number]


def expected_to_join(ahead: Sequence[Queued]) -> list[Queued]:
    """A turn is checked on top of the last of these, or else on the tip."""
    return [each for each in ahead if each.place["state"] != "failed"]


def is_settled(joining: Sequence[Queued]) -> bool:
    """Whether each is merged with the one before it, so that the last one's tree holds them all."""
    trees = [each.place["tree"] for each in joining]
    return None not in trees and trees[:-1] == [each.place["base"] for each in joining[1:]]


def may_check(ahead: Sequence[Queued], machine: str, limit: int) -> bool:
    """A machine's slots go to the turns that are nearest to the head."""
    here = (each.place for each in ahead if each.place["machine"] == machine)
    return sum(place["state"] == "checking" for place in here) < limit


def foreseen_outcomes(joining: Sequence[Queued], todos: Mapping[str, int]) -> frozenset[str]:
    """Those whose checks will be due once these turns have joined."""
    closed = Counter(filter(None, (each.place["closes"] for each in joining)))
    finished = (name for name, count in closed.items() if count >= todos.get(open_in(name), 0))
    return frozenset(filter(None, (*finished, *(outcome_of(each.lease.todo) for each in joining))))


def poll_after(waited: float) -> float:
    """Soon at first, since each turn in the queue waits for the one before it to notice."""
    return min(1.0, 0.02 + waited / 100)
