"""Showing a run: a line for each event and, on a terminal, what each agent is doing now."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from turnkeep.cli.session import Session
from turnkeep.cli.text.output import harmless, json_line, text_lines, write
from turnkeep.cli.text.status import budget_line, event_line
from turnkeep.core.base.times import show_duration
from turnkeep.core.ports.listener import RunEntry


class _Lines:
    def __init__(self, session: Session) -> None:
        self._as_json = session.as_json
        self._zone = session.wiring.clock.zone()

    def hear(self, entry: RunEntry) -> None:
        if entry["event"] != "progress":
            write(json_line(entry) if self._as_json else text_lines(event_line(entry, self._zone)))


class _Terminal:
    def __init__(self, session: Session) -> None:
        from rich.live import Live

        self.live = Live(auto_refresh=False, transient=True)
        self._zone = session.wiring.clock.zone()
        self._agents: dict[str, list[str]] = {}
        self._lock = Lock()

    def hear(self, entry: RunEntry) -> None:
        from rich.text import Text

        with self._lock:
            if entry["event"] != "progress":
                line = Text(harmless(event_line(entry, self._zone)))
                self.live.console.print(line, soft_wrap=True)
                return
            self._agents[entry["agent"] or ""] = _progress_lines(entry)
            shown = harmless("\n".join(line for lines in self._agents.values() for line in lines))
            self.live.update(Text(shown, "dim", no_wrap=True, overflow="ellipsis"), refresh=True)


def _progress_lines(entry: RunEntry) -> list[str]:
    heading = [entry["agent"], entry.get("turn"), entry.get("todo")]
    if "seconds" in entry:
        heading += [show_duration(entry["seconds"]), budget_line(entry["budget"])]
    return [" · ".join(filter(None, heading)), *(f"  {line}" for line in entry["lines"])]


@contextmanager
def showing_progress(session: Session) -> Iterator[None]:
    if session.dry_run:
        yield
    elif session.as_json or not sys.stdout.isatty():
        session.wiring.listener = _Lines(session)
        yield
    else:
        session.wiring.listener = terminal = _Terminal(session)
        with terminal.live:
            yield
