"""All that a goal's page shows beside its status, as it was at one moment."""

from typing import NamedTuple

from turnkeep.core.context.document import Document
from turnkeep.core.ledger.books import read_head
from turnkeep.core.ledger.effects import Consistently
from turnkeep.core.program import Steps, program
from turnkeep.core.views.series import Series, read_series
from turnkeep.core.views.timeline import Timeline, read_timeline
from turnkeep.core.views.todos import TodoPage, todos_at_hand
from turnkeep.core.views.workers import read_workers

_RECENT_ENTRIES = 10


class Activity(NamedTuple):
    workers: list[Document]
    todos: TodoPage
    timeline: Timeline
    series: Series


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
    )
