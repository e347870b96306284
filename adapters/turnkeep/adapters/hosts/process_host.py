"""What all hosts share: starting the program, following it, and ending it even after a crash."""

import os
import shutil
import stat
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol

from turnkeep.adapters.home import Home, state_unwritable
from turnkeep.adapters.hosts.masking import masked_news
from turnkeep.adapters.hosts.record import CallRecord, note, recall
from turnkeep.adapters.processes.child import CANNOT_START, Child
from turnkeep.adapters.processes.family import birth_of, end_family, new_mark
from turnkeep.adapters.processes.output import Output
from turnkeep.core.base.problem import HostUnavailable
from turnkeep.core.ports.host import CallId, Ending, HostNews, RunHost
from turnkeep.core.rules.hosts.reports import MAX_REPORT_BYTES

RESULT_FILE = "result.json"
DETAIL_BYTES = 2000
INTERRUPTED = Ending("interrupted", "The host was ended before it finished.")

_LATEST_LINES = 5
_LOOK_SECONDS = 0.05


class Observer(Protocol):
    """Makes news of what one call prints and leaves on disk."""

    def hear(self, chunk: bytes) -> None:
        """Take standard output, and write what a person would read of it to the call's log."""

    def hear_errors(self, chunk: bytes) -> None:
        """Take standard error, where that is kept apart."""

    def look(self) -> HostNews:
        """The news so far. With an ending, there is no use in letting the host go on."""

    def conclude(self, status: int | None) -> HostNews:
        """The last news, with an ending. The status is None unless the host exited by itself."""


class _Call(NamedTuple):
    child: Child
    observer: Observer
    output: Output
    record: CallRecord


class ProcessHost(ABC):
    name: ClassVar[str]
    prints_events: ClassVar[bool]
    """Whether standard output is for a program to read, and must be kept apart from errors."""

    def __init__(self, home: Home, environment: Mapping[str, str]) -> None:
        self._home = home
        self._environment = environment
        self._running: dict[tuple[str, CallId], _Call] = {}
        self._told: dict[tuple[str, CallId], HostNews] = {}

    @abstractmethod
    def _argv(self, run: RunHost, record: CallRecord) -> Sequence[str]: ...

    @abstractmethod
    def _observer(self, record: CallRecord, output: Output) -> Observer: ...

    def _memo(self, run: RunHost) -> Mapping[str, Any]:
        """What the observer must know of the time before the call, as JSON values."""
        return {}

    def _first_observer(
        self, goal: str, run: RunHost, record: CallRecord, output: Output
    ) -> Observer:
        """In the process that starts the call, where it may also speak to the host."""
        return self._observer(record, output)

    def _own_variables(self, root: str) -> Mapping[str, str]:
        """What the host's environment gains."""
        return {}

    def require_sign_in(self) -> None:  # noqa: B027
        """For a host that has a command to say so."""

    def start(self, goal: str, run: RunHost) -> None:
        mark, path = new_mark(), self._path(goal, run.call, "record")
        scratch = os.path.join(tempfile.gettempdir(), f"turnkeep-{mark}")
        record = CallRecord(self.name, mark, scratch, self._memo(run))
        try:
            note(path, **record._asdict())  # First, so that no host ever runs unrecorded.
        except OSError as error:
            cause = f"The host was not started, since {path} cannot be written: {error.strerror}."
            raise state_unwritable(cause) from error
        output = Output(self._path(goal, run.call, "log"), self._environment)
        try:
            os.mkdir(scratch, 0o700)
            observer = self._first_observer(goal, run, record, output)
            environment = {**self._environment, **dict(run.environment)}
            child = Child(
                self._argv(run, record),
                run.root,
                {**environment, **self._own_variables(run.root), **_variables(goal, run, scratch)},
                mark,
                run.prompt.encode(errors="replace"),
                observer.hear,
                observer.hear_errors if self.prints_events else None,
            )
        except (HostUnavailable, *CANNOT_START) as error:
            output.close()
            self._file_away(path, record, HostNews(ending=_not_started(error)))
            return
        self._running[goal, run.call] = _Call(child, observer, output, record)
        self._told[goal, run.call] = HostNews()
        with suppress(OSError):
            note(path, leader=child.pid, birth=birth_of(child.pid))

    def wait(self, goal: str, call: CallId, seconds: float) -> HostNews:
        if (running := self._running.get((goal, call))) is None:
            return self.end(goal, call)
        try:
            news = self._follow(running, self._told[goal, call], seconds)
        except BaseException:
            self.end(goal, call)
            raise
        if news.ending or running.child.status is not None:
            return self.end(goal, call)
        if news != self._told[goal, call]:
            self._told[goal, call] = news
            with suppress(OSError):
                note(self._path(goal, call, "record"), news=news)
        return news._replace(lines=_latest_lines(running.output))

    def end(self, goal: str, call: CallId) -> HostNews:
        path = self._path(goal, call, "record")
        if (running := self._running.pop((goal, call), None)) is None:
            return self._end_leftover(path)
        with closing(running.output):
            status = running.child.status
            running.child.end()
            del self._told[goal, call]
            news = running.observer.conclude(status)
        return self._file_away(
            path, running.record, news._replace(lines=_latest_lines(running.output))
        )

    def close(self) -> None:
        with ExitStack() as stack:
            for goal, call in self._running:
                stack.callback(self.end, goal, call)

    def _follow(self, running: _Call, told: HostNews, seconds: float) -> HostNews:
        """An exit is seen at once. Usage may come through files, so we look at intervals."""
        deadline = time.monotonic() + seconds
        while True:
            running.child.listen(min(deadline - time.monotonic(), _LOOK_SECONDS))
            news = masked_news(running.observer.look(), self._environment)
            if news != told or running.child.status is not None or time.monotonic() >= deadline:
                return news

    def _end_leftover(self, path: Path) -> HostNews:
        if (record := recall(path)) is None:
            return HostNews(ending=INTERRUPTED)
        if record.news.ending:
            return record.news
        same = record.leader and record.birth and birth_of(record.leader) == record.birth
        end_family(record.mark, record.leader if same else None)
        if record.host == self.name:
            return self._file_away(path, record, self._observer(record, Output()).conclude(None))
        return self._file_away(path, record, record.news._replace(ending=INTERRUPTED))

    def _file_away(self, path: Path, record: CallRecord, news: HostNews) -> HostNews:
        """Keep the last news, in case we are killed before the ledger has it."""
        news = masked_news(news, self._environment)
        with suppress(OSError):
            note(path, news=news)
        shutil.rmtree(record.scratch, ignore_errors=True)
        return news

    def _path(self, goal: str, call: CallId, suffix: str) -> Path:
        return call_file(self._home, goal, call, suffix)


def call_file(home: Home, goal: str, call: CallId, suffix: str) -> Path:
    return home.logs(goal, call.turn) / f"host-{call.number}.{suffix}"


def read_result(scratch: str) -> bytes:
    """Up to a byte past the limit, or raise `OSError`."""
    path = os.path.join(scratch, RESULT_FILE)
    if not stat.S_ISREG(os.stat(path).st_mode):  # To open a pipe could take for ever.
        raise OSError(0, "it is not a regular file")
    with open(path, "rb") as file:
        return file.read(MAX_REPORT_BYTES + 1)


def _not_started(error: Exception) -> Ending:
    if isinstance(error, HostUnavailable):
        return Ending("unavailable", error.message, fix=error.fix)
    fix = "Check that the host is installed and that the project's folder exists."
    return Ending("unavailable", f"The host could not be started: {error}", fix=fix)


def _variables(goal: str, run: RunHost, scratch: str) -> dict[str, str]:
    return {
        "TURNKEEP_GOAL": goal,
        "TURNKEEP_AGENT": run.agent,
        "TURNKEEP_TURN": run.call.turn,
        "TURNKEEP_TODO": run.todo,
        "TURNKEEP_ROLE": run.role,
        "TURNKEEP_CAPTURE": run.capture,
        "TURNKEEP_RESULT": os.path.join(scratch, RESULT_FILE),
    } | ({"TURNKEEP_CONTEXT": "full"} if run.opts_out else {})


def _latest_lines(output: Output) -> tuple[str, ...]:
    lines = [line for line in output.tail(DETAIL_BYTES).splitlines() if line.strip()]
    return tuple(lines[-_LATEST_LINES:])


def exit_detail(status: int, output: Output) -> str:
    return f"The host exited with status {status}.\n{output.tail(DETAIL_BYTES)}".strip()
