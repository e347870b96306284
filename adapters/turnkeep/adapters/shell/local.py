"""Running a command through `sh`."""

import hashlib
import signal
import time
from collections.abc import Mapping
from contextlib import AbstractContextManager, ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING

import orjson

from turnkeep.adapters.home import Home
from turnkeep.adapters.processes.child import CANNOT_START, Child
from turnkeep.adapters.processes.family import ended_if_we_die, new_mark
from turnkeep.adapters.processes.joining import run_or_join
from turnkeep.adapters.processes.output import Output
from turnkeep.core.base.text import one_line
from turnkeep.core.model.runs import Finished, TestReport
from turnkeep.core.ports.shell import RunCheck, RunChecks, RunProbe

if TYPE_CHECKING:
    from turnkeep.adapters.shell.side_by_side import SideBySide

_KEEPER_LOST = Finished(128 + signal.SIGKILL, "The check was cut off, and left no result.")
_SANDBOX_FAILED = ("bwrap: ", "sandbox-exec: ")
_TRIAL_SECONDS = 30
_STOP_SECONDS = 0.1


class LocalShell:
    """A command dies with this process, unless it is a `joinable` check.

    That one runs on to its end or its timeout, for the next caller with the same job to collect.
    """

    def __init__(self, home: Home, environment: Mapping[str, str], joinable: bool = False) -> None:
        self._home = home
        self._environment = environment
        self._joinable = joinable
        self._running: SideBySide | None = None

    def check(
        self, goal: str, check: RunCheck, slot: int = 1, stop: Event | None = None
    ) -> Finished:
        folder = self._home.logs(goal, check.owner)
        # A check runs code that the agent wrote, so it counts as inside the turn.
        environment = {**self._environment, **dict(check.environment), "TURNKEEP_TURN": check.owner}
        environment["TURNKEEP_SLOT"] = str(slot)

        def run() -> Finished:
            log = folder / f"check-{time.time_ns()}.log"
            return self._run(check, environment, log=log, stop=stop)

        if self._joinable:
            with suppress(OSError):  # With nowhere to keep a result, the check can still be run.
                result = run_or_join(folder / _job_name(check), lambda: _encode(run()))
                return _KEEPER_LOST if result is None else _decode(result)
        return run()

    def checks(self, goal: str, asked: RunChecks) -> list[Finished] | None:
        from turnkeep.adapters.shell.side_by_side import SideBySide

        if self._running is None:
            self._running = SideBySide(self._home, goal, asked, partial(self.check, goal))
        if (runs := self._running.wait(asked.seconds)) is not None:
            self.end_checks()
        return runs

    def end_checks(self) -> None:
        """A joinable one is waited for: it must not see its tree change."""
        running, self._running = self._running, None
        if running is not None:
            running.end()

    def close(self) -> None:
        if not self._joinable:
            self.end_checks()

    def probe(self, probe: RunProbe) -> Finished:
        # An agent wrote it, so it may approve no more than the agent may.
        return self._run(probe, {**self._environment, "TURNKEEP_TURN": "probe"})

    def run(self, command: str, root: str, timeout: float, stdin: bytes = b"") -> Finished:
        return self._run(RunProbe(command, root, timeout), self._environment, stdin=stdin)

    def sandbox_fault(self) -> str | None:
        from turnkeep.adapters.shell.confinement import FIX

        try:
            with _temporary_folder() as root:
                trial = self.probe(RunProbe("true", root, _TRIAL_SECONDS, sandbox=True))
        except OSError as error:
            return f"No sandbox can be tried: {error}. Free some space, or set TMPDIR."
        if trial.status == 0:
            return None
        cause = one_line(trial.tail.replace(FIX, ""), 400).rstrip(".") or "It gave no answer"
        return f"No sandbox works here. {cause}. {FIX}"

    def _run(
        self,
        asked: RunCheck | RunProbe,
        environment: Mapping[str, str],
        stdin: bytes = b"",
        log: Path | None = None,
        stop: Event | None = None,
    ) -> Finished:
        began, mark = time.monotonic(), new_mark()
        argv, reports = ["/bin/sh", "-c", asked.command], None
        with ExitStack() as stack:
            output = stack.enter_context(closing(Output(log, environment)))
            try:
                if isinstance(asked, RunCheck) and asked.counts_tests:
                    from turnkeep.adapters.shell.reports import Reports

                    folder = stack.enter_context(_temporary_folder())
                    reports = stack.enter_context(closing(Reports(asked, folder)))
                    environment = reports.added_to(environment)
                if asked.sandbox:
                    from turnkeep.adapters.shell.sandbox import sandboxed

                    private = stack.enter_context(_temporary_folder())
                    shared = [reports.folder] if reports else []
                    argv, environment = sandboxed(
                        argv, asked.root, environment, self._home, private, shared
                    )
                name_leader = stack.enter_context(ended_if_we_die(mark))
                child = Child(argv, asked.root, environment, mark, stdin, output.write)
            except CANNOT_START as error:
                cause = f"The command could not be started: {error}\n"
                output.write(cause.encode(errors="replace"))
                return Finished(127, output.tail(), log=output.log)
            stack.callback(child.end)
            name_leader(child.pid)
            if reports:
                child.also_read(reports.pipe, reports.hear)
            _listen(child, asked.timeout, stop)
            status = child.status
            child.end()
            seconds, tail = time.monotonic() - began, output.tail()
            tests = reports.read(environment) if reports else None
        if asked.sandbox and status and tail.startswith(_SANDBOX_FAILED):
            status = 126
        return Finished(status, tail, seconds, output.log, tests)


def _listen(child: Child, seconds: float, stop: Event | None) -> None:
    deadline = time.monotonic() + seconds
    while child.status is None and (left := deadline - time.monotonic()) > 0:
        if stop is not None and stop.is_set():
            return
        child.listen(min(left, _STOP_SECONDS) if stop else left)


def _temporary_folder() -> AbstractContextManager[str]:
    import tempfile

    return tempfile.TemporaryDirectory(prefix="turnkeep-", ignore_cleanup_errors=True)


def _job_name(check: RunCheck) -> str:
    manner = (check.junit, check.counts_tests, check.sandbox)
    identity = ascii((check.job, check.command, check.root, manner))
    return f"job-{hashlib.sha256(identity.encode()).hexdigest()[:32]}"


def _encode(finished: Finished) -> bytes:
    return orjson.dumps(finished, default=tuple)


def _decode(result: bytes) -> Finished:
    status, tail, seconds, log, tests = orjson.loads(result)
    if tests is not None:
        passed, failed, skipped, fault = tests
        tests = TestReport(tuple(passed), tuple(map(tuple, failed)), tuple(skipped), fault)
    return Finished(status, tail, seconds, log, tests)
