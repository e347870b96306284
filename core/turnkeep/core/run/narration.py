"""Telling whoever watches a run what happens, and sleeping until something does."""

from typing import Protocol

from turnkeep.core.context.document import Document
from turnkeep.core.ledger.books import heed_clock, read_head
from turnkeep.core.ledger.effects import Scan
from turnkeep.core.ledger.head import Event
from turnkeep.core.ledger.port import Span
from turnkeep.core.ledger.record import ordinal, to_row
from turnkeep.core.program import Effect, Steps
from turnkeep.core.value import frozen
from turnkeep.core.work.clock import Now, Sleep


@frozen
class Announce(Effect[None]):
    """An entry with an `event`. That of `progress` is fleeting: only a terminal shows it."""

    entry: Document


class Listener(Protocol):
    def hear(self, entry: Document) -> None: ...


class Narrator:
    def __init__(self, agent: str, told: int) -> None:
        self._agent = agent
        self._told = told

    def catch_up(self) -> Steps[None]:
        """Announce what the ledger has logged since the last time, but for other agents' turns."""
        for event in (yield from Scan(Event, Span(after=ordinal(self._told)))):
            self._told = event.number
            if event.agent in (None, self._agent):
                yield from Announce(to_row(event))

    def say(self, event: str, text: str, **details: object) -> Steps[None]:
        yield from self.catch_up()
        yield from Announce(
            {"event": event, "text": text, "at": (yield from Now()).wall, **details}
        )


def nap(until: float | None, events: int, poll: float) -> Steps[None]:
    """Sleep until a time, or until the log has more than `events`: an answer, say, or an apply."""
    while (head := (yield from read_head())).events == events:
        wall = (yield from Now()).wall
        left = poll if until is None else until - head.time(wall)
        if left <= 0 or (yield from heed_clock(head, wall)):
            return
        yield from Sleep(min(left, poll))
