"""Making news of a host that prints a JSON event on each line."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from turnkeep.adapters.hosts.lines import Lines, parsed
from turnkeep.adapters.hosts.process_host import INTERRUPTED, exit_detail
from turnkeep.adapters.hosts.record import CallRecord
from turnkeep.adapters.hosts.tokens import highest, if_metered
from turnkeep.adapters.processes.output import Output
from turnkeep.core.ports.host import Allowance, Ending, HostNews, Tokens

SIGNED_OUT_AFTER = 2
"""Refusals of the credentials. One may be an expired token, which the host then renews."""

_MAX_DENIED = 50
_MAX_ALLOWANCES = 50
_DENIED_CHARACTERS = 300
_KILLED = 128


class Grace(NamedTuple):
    """The seconds that a host is given before we end it."""

    after_result: float = 10.0
    without_provider: float = 75.0
    """With the pause before its first retry, that is within two minutes."""


_USUAL_GRACE = Grace()


class EventObserver(ABC):
    """Starts from the record's news, so that nothing is forgotten when a new process takes over."""

    def __init__(self, record: CallRecord, output: Output, grace: Grace = _USUAL_GRACE) -> None:
        self._news = record.news
        self._output = output
        self._events = Lines()
        self._began = False
        """Whether the host got as far as a conversation."""
        self._grace = grace
        self._result_at: float | None = None
        """When the stream gave its result, unless the agent has gone on since."""
        self._cut_off: tuple[float, str] | None = None
        """Since when, and why, the host has been retrying its provider in vain."""

    @abstractmethod
    def _take(self, event: Mapping[str, object]) -> None:
        """Events of an unknown type or shape are ignored."""

    @abstractmethod
    def _read_transcript(self) -> None: ...

    @abstractmethod
    def _stated_ending(self) -> Ending | None:
        """How the call ended, by the host's own account."""

    def hear(self, chunk: bytes) -> None:
        for line in self._events.feed(chunk):
            if event := parsed(line):
                self._take(event)
            elif line.strip():
                self._output.write(line + b"\n")

    def hear_errors(self, chunk: bytes) -> None:
        self._output.write(chunk)

    def look(self) -> HostNews:
        self._read_transcript()
        return self._news._replace(ending=self._news.ending or self._overdue())

    def conclude(self, status: int | None) -> HostNews:
        self.hear(b"\n")
        news = self.look()
        return news._replace(ending=news.ending or self._stated_ending() or self._exit(status))

    def _overdue(self) -> Ending | None:
        now = time.monotonic()
        if self._result_at is not None:
            hangs = now - self._result_at >= self._grace.after_result
            return self._stated_ending() if hangs else None
        if self._cut_off and now - self._cut_off[0] >= self._grace.without_provider:
            return Ending("down", self._cut_off[1])
        return None

    def _end(self, ending: Ending) -> None:
        """There is no use in letting the host go on."""
        self._news = self._news._replace(ending=self._news.ending or ending)

    def _retrying(self, cause: str) -> None:
        self._cut_off = self._cut_off or (time.monotonic(), cause)

    def _exit(self, status: int | None) -> Ending:
        if status is None:
            return INTERRUPTED
        if status == 0:
            return Ending("finished")
        if self._began or status > _KILLED:
            return Ending("failed", exit_detail(status, self._output))
        fix = "Check the host's arguments and its own configuration."
        return Ending("unavailable", exit_detail(status, self._output), fix=fix)

    def _say(self, text: str) -> None:
        self._output.write(f"{text.rstrip()}\n".encode())

    def _meter(self, tokens: Tokens, usd: float = 0.0) -> None:
        """Take one source's reading of this call so far."""
        self._news = self._news._replace(
            tokens=if_metered(highest(self._news.tokens or Tokens(), tokens)),
            usd=max(self._news.usd or 0.0, usd) or None,
        )

    def _allow(self, allowances: Iterable[Allowance]) -> None:
        latest = {each.window: each for each in (*self._news.allowances, *allowances)}
        self._news = self._news._replace(allowances=tuple(latest.values())[:_MAX_ALLOWANCES])

    def _deny(self, call: str) -> None:
        call = self._output.masked(call)[:_DENIED_CHARACTERS]
        if call not in self._news.denied and len(self._news.denied) < _MAX_DENIED:
            self._news = self._news._replace(denied=(*self._news.denied, call))
            self._say(f"Denied: {call}")
