"""A run's progress: announcing what happens, and sleeping until something does."""

from typing import cast

from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.lookups import read_head
from turnkeep.core.ledger.transaction import record_clock_change
from turnkeep.core.model.head import Event
from turnkeep.core.model.record import ordinal
from turnkeep.core.model.turns import Lease
from turnkeep.core.ports.clock import Now, Sleep
from turnkeep.core.ports.ledger import Scan
from turnkeep.core.ports.listener import Announce, RunEntry
from turnkeep.core.ports.store import Span


class Announcer:
    def __init__(self, agent: str, told: int) -> None:
        self._agent = agent
        self._told = told

    def catch_up(self) -> Steps[None]:
        """Announce what the ledger has logged since the last time, but for other agents' turns."""
        for event in (yield from Scan(Event, Span(after=ordinal(self._told)))):
            self._told = event.number
            if event.agent in (None, self._agent):
                yield from Announce(cast(RunEntry, event.entry))

    def say(self, entry: RunEntry) -> Steps[None]:
        yield from self.catch_up()
        yield from Announce(entry | {"at": (yield from Now()).wall})

    def say_warning(self, text: str) -> Steps[None]:
        return self.say({"event": "warning", "text": text})


def sleep_until_news(until: float | None, events: int, poll: float) -> Steps[None]:
    """Sleep until a time, or until the log has more than `events`: an answer, say, or an apply."""
    while (head := (yield from read_head())).events == events:
        wall = (yield from Now()).wall
        left = poll if until is None else until - head.time(wall)
        if left <= 0 or (yield from record_clock_change(head, wall)):
            return
        yield from Sleep(min(left, poll))


def progress_of(lease: Lease, lines: list[str]) -> RunEntry:
    return RunEntry(
        event="progress", turn=lease.turn, todo=lease.todo, agent=lease.agent, lines=lines
    )
