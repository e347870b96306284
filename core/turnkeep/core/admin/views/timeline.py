"""The log as a person skims it: one entry for each turn, with the waits and all else between."""

from typing import NamedTuple, TypedDict

from turnkeep.core.admin.views.turn import passed_with_failing_check
from turnkeep.core.base.program import Steps, program
from turnkeep.core.ledger.lookups import latest, read_head
from turnkeep.core.ledger.usage import read_usage
from turnkeep.core.model.head import Event, LogEntry
from turnkeep.core.model.ids import turn_key
from turnkeep.core.model.record import ordinal
from turnkeep.core.model.turns import Attempt, Writeback
from turnkeep.core.ports.ledger import Consistently, Read, Scan
from turnkeep.core.ports.store import Span
from turnkeep.core.rules import budget

_TOLD_BY_THE_TURN = frozenset({"writeback", "debit", "attempt_failed", "changes"})
_RETRIES = frozenset({"no_capacity", "probe"})
_EVENTS_IN_AN_ENTRY = 5


class TurnCourse(TypedDict):
    result: str | None
    """None while the turn is open, as is `ended`."""
    ended: float | None
    waited: float
    """The time since the turn before it ended. A full window, for one, logs no event."""
    note: str
    attempts: int
    check_fails: bool
    usage: dict[str, float]


class TurnEntry(LogEntry, TurnCourse):
    pass


class Timeline(NamedTuple):
    entries: list[LogEntry]
    """Newest first."""
    more_before: int | None


@program
def timeline(count: int, before: int | None = None) -> Steps[Timeline]:
    yield from read_head()
    return (yield from Consistently(read_timeline(count, before)))


def read_timeline(count: int, before: int | None = None) -> Steps[Timeline]:
    """Up to `count` entries, from the events whose number is below `before`."""
    start = None if before is None else ordinal(before)
    events = yield from Scan(
        Event, Span(after=start, limit=count * _EVENTS_IN_AN_ENTRY, reverse=True)
    )
    entries: list[LogEntry] = []
    oldest = 1
    for event in events:
        if len(entries) == count:
            break
        oldest = event.number
        if event.event == "turn" and event.turn:
            course = yield from _course(event.turn, event.at)
            entries.append(TurnEntry(**event.entry, **course))
        elif event.event not in _TOLD_BY_THE_TURN and not _is_repeated(event, entries):
            entries.append(event.entry)
    return Timeline(entries, oldest if oldest > 1 else None)


def _is_repeated(event: Event, later: list[LogEntry]) -> bool:
    """Of a row of retries, the latest says all."""
    last = (later[-1]["event"], later[-1]["todo"]) if later else None
    return event.event in _RETRIES and (event.event, event.todo) == last


def _course(turn: str, began: float) -> Steps[TurnCourse]:
    previous = yield from Read(Writeback, ordinal(int(turn_key(turn)) - 1))
    writeback = yield from Read(Writeback, turn_key(turn))
    attempts = yield from latest(Attempt, 1, f"{turn_key(turn)}.")
    return {
        "result": writeback.result if writeback else None,
        "ended": writeback.at if writeback else None,
        "waited": max(0.0, began - previous.at) if previous else 0.0,
        "note": writeback.note if writeback else "",
        "attempts": attempts[0].number if attempts else 0,
        "check_fails": passed_with_failing_check(attempts[0] if attempts else None),
        "usage": budget.amounts(budget.added((yield from read_usage(turn)).sources.values())),
    }
