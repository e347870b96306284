"""Checks, probes and notifications, run through `sh` on this machine."""

import hashlib
import signal
import time
from collections.abc import Mapping
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import orjson

from turnkeep.adapters.home import Home
from turnkeep.adapters.processes.child import CANNOT_START, Child
from turnkeep.adapters.processes.family import ended_if_we_die, new_mark
from turnkeep.adapters.processes.joining import run_or_join
from turnkeep.adapters.processes.output import Output
from turnkeep.core.ports.shell import Finished, RunCheck, RunProbe

_KEEPER_LOST = Finished(128 + signal.SIGKILL, "The check was cut off, and left no result.")


class LocalShell:
    """A command dies with this process, unless it is a `joinable` check.

    That one runs on to its end or its timeout, for the next caller with the same job to collect.
    """

    def __init__(self, home: Home, environment: Mapping[str, str], joinable: bool = False) -> None:
        self._home = home
        self._environment = environment
        self._joinable = joinable

    def check(self, goal: str, check: RunCheck) -> Finished:
        folder = self._home.logs(goal, check.owner)
        # A check runs code that the agent wrote, so it counts as inside the turn.
        environment = {**self._environment, "TURNKEEP_TURN": check.owner}

        def run() -> Finished:
            log = folder / f"check-{time.time_ns()}.log"
            return _run(check.command, check.root, check.timeout, environment, log=log)

        if self._joinable:
            with suppress(OSError):  # With nowhere to keep a result, the check can still be run.
                result = run_or_join(folder / _job_name(check), lambda: _encode(run()))
                return _KEEPER_LOST if result is None else _decode(result)
        return run()

    def probe(self, probe: RunProbe) -> Finished:
        # An agent wrote it, so it may approve no more than the agent may.
        environment = {**self._environment, "TURNKEEP_TURN": "probe"}
        return _run(probe.command, probe.root, probe.timeout, environment)

    def run(self, command: str, root: str, timeout: float, stdin: bytes = b"") -> Finished:
        return _run(command, root, timeout, self._environment, stdin=stdin)


def _run(
    command: str,
    root: str,
    timeout: float,
    environment: Mapping[str, str],
    stdin: bytes = b"",
    log: Path | None = None,
) -> Finished:
    began, mark = time.monotonic(), new_mark()
    with ExitStack() as stack:
        output = stack.enter_context(closing(Output(log, environment)))
        try:
            name_leader = stack.enter_context(ended_if_we_die(mark))
            child = Child(["/bin/sh", "-c", command], root, environment, mark, stdin, output.write)
        except CANNOT_START as error:
            output.write(f"The command could not be started: {error}\n".encode(errors="replace"))
            return Finished(127, output.tail(), log=output.log)
        stack.callback(child.end)
        name_leader(child.pid)
        child.listen(timeout)
        status = child.status
    return Finished(status, output.tail(), time.monotonic() - began, output.log)


def _job_name(check: RunCheck) -> str:
    identity = ascii((check.job, check.command, check.root))
    return f"job-{hashlib.sha256(identity.encode()).hexdigest()[:32]}"


def _encode(finished: Finished) -> bytes:
    return orjson.dumps(tuple(finished))


def _decode(result: bytes) -> Finished:
    return Finished(*orjson.loads(result))
