"""A goal's activity, as its page shows it, and the least that tells whether it has moved."""

from typing import NamedTuple, TypedDict

from turnkeep.core.admin.views.series import Series, read_series
from turnkeep.core.admin.views.timeline import Timeline, read_timeline
from turnkeep.core.admin.views.todos import TodoPage, todos_at_hand
from turnkeep.core.base.program import Steps, program
from turnkeep.core.ledger.lookups import read_head, require
from turnkeep.core.ledger.summary import summarise_now
from turnkeep.core.ledger.usage import read_usage
from turnkeep.core.model.head import Head
from turnkeep.core.model.outcomes import Finding
from turnkeep.core.model.roles import TITLES
from turnkeep.core.model.todos import Todo
from turnkeep.core.model.turns import Lease, Turn
from turnkeep.core.ports.clock import Now
from turnkeep.core.ports.ledger import Consistently, Read, Scan
from turnkeep.core.rules import budget
from turnkeep.core.rules.guard import Verdict, obstacles

_RECENT_ENTRIES = 10


class ChangeMarks(NamedTuple):
    head: Head
    leases: list[Lease]
    tree: str | None
    """While a turn is live, the fingerprint of the tree as that turn found it."""


@program
def change_marks() -> Steps[ChangeMarks]:
    return (yield from Consistently(_change_marks()))


def _change_marks() -> Steps[ChangeMarks]:
    head, leases = (yield from read_head()), (yield from Scan(Lease))
    now = head.time((yield from Now()).wall)
    live = [lease for lease in leases if not lease.written_back and lease.expires_at > now]
    return ChangeMarks(
        head, leases, (yield from require(Turn, live[-1].key)).tree if live else None
    )


class TurnAtWork(TypedDict):
    turn: str
    todo: str
    title: str | None
    """None for work on an outcome."""
    agent: str
    since: float
    expires_at: float
    retry_at: float | None
    failed_attempts: int
    failure: Finding | None
    usage: dict[str, float]


class Activity(NamedTuple):
    workers: list[TurnAtWork]
    todos: TodoPage
    timeline: Timeline
    series: Series
    obstacles: list[Verdict]


@program
def activity() -> Steps[Activity]:
    return (yield from Consistently(_activity()))


def _activity() -> Steps[Activity]:
    head = yield from read_head()
    return Activity(
        (yield from read_workers()),
        (yield from todos_at_hand(head)),
        (yield from read_timeline(_RECENT_ENTRIES)),
        (yield from read_series(head)),
        obstacles((yield from summarise_now(""))),
    )


def read_workers() -> Steps[list[TurnAtWork]]:
    found: list[TurnAtWork] = []
    for lease in (yield from Scan(Lease)):
        if lease.written_back:
            continue
        todo, tab = (yield from Read(Todo, lease.todo)), (yield from read_usage(lease.turn))
        found.append(
            {
                "turn": lease.turn,
                "todo": lease.todo,
                "title": todo.plan.title if todo else TITLES.get(lease.todo),
                "agent": lease.agent,
                "since": (yield from require(Turn, lease.key)).at,
                "expires_at": lease.expires_at,
                "retry_at": lease.retry_at,
                "failed_attempts": lease.attempts,
                "failure": lease.failure,
                "usage": budget.amounts(budget.added(tab.sources.values())),
            }
        )
    return found
