"""The runs of this machine.

Each holds a lock on a file that describes it. Only the lock says that it is alive, since its
process id may be another program's by now.
"""

import fcntl
import hashlib
import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import orjson

from turnkeep.adapters.durable import opened, publish
from turnkeep.adapters.home import Home, make_private_folder
from turnkeep.adapters.stores.failures import on_disk
from turnkeep.core.base.commands import Command
from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.text import last_lines
from turnkeep.core.model.run_process import RunExit, RunProcess
from turnkeep.core.ports.runs import EnrolRun

_LOG_OWNER = "run"
_STANDARD_OUTPUT = 1
_OUTPUT_BYTES = 4000


class LocalRuns:
    def __init__(
        self, home: Home, environment: Mapping[str, str], spell: Callable[[Command], Sequence[str]]
    ) -> None:
        self._home = home
        self._environment = environment
        self._spell = spell
        self._locks = ExitStack()
        self._started: dict[int, tuple[subprocess.Popen[bytes], Path]] = {}

    def enrol(self, goal: str, run: EnrolRun) -> None:
        path = self._file(goal, run.agent)
        process = RunProcess(
            run.agent, os.getpid(), True, run.options, self._log(goal), run.finished
        )
        stated = process._asdict()
        with on_disk(path):
            make_private_folder(path.parent)
            # It is locked before it has its name, so that no one sees a live run as a dead one.
            publish(new := path.with_suffix(".new"), orjson.dumps(stated), replace=True)
            fcntl.flock(self._locks.enter_context(opened(new)), fcntl.LOCK_EX)
            new.replace(path)

    def of_goal(self, goal: str) -> list[RunProcess]:
        with on_disk(folder := self._home.runs(goal)):
            files = sorted(folder.glob("*.json"), key=os.path.getmtime)
        return list(filter(None, map(_read, files)))

    def start(self, goal: str, run: Command, root: str) -> int:
        log = self._home.logs(goal, _LOG_OWNER) / f"run-{time.time_ns()}.log"
        try:
            make_private_folder(log.parent)
            log.touch(0o600)
            with log.open("ab") as output:
                process = subprocess.Popen(
                    self._spell(run),
                    cwd=root,
                    env=self._environment,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                )
        except OSError as error:
            fix = "Put that right, then start it again."
            raise BadInput("run_not_started", f"The run cannot be started: {error}.", fix) from None
        self._started[process.pid] = process, log
        return process.pid

    def poll(self, pid: int) -> RunExit | None:
        process, log = self._started[pid]
        if (status := process.poll()) is None:
            return None
        with on_disk(log):
            output = last_lines(log.read_text("utf-8", "replace"), _OUTPUT_BYTES)
        return RunExit(status if status >= 0 else 128 - status, output.strip())

    def interrupt(self, goal: str, agent: str) -> bool:
        import psutil

        path = self._file(goal, agent)
        if (run := _read(path)) is not None and run.alive:
            # In another container that shares the state directory, the id means another process.
            with suppress(psutil.Error):
                process = psutil.Process(run.pid)
                if os.path.realpath(path) in (each.path for each in process.open_files()):
                    process.send_signal(signal.SIGINT)
                    return True
        return False

    def close(self) -> None:
        self._locks.close()

    def _file(self, goal: str, agent: str) -> Path:
        return self._home.runs(goal) / f"{hashlib.sha256(agent.encode()).hexdigest()[:32]}.json"

    def _log(self, goal: str) -> str | None:
        """The one that this process writes to, if any."""
        for log in self._home.logs(goal, _LOG_OWNER).glob("*.log"):
            with suppress(OSError):
                if os.path.samestat(log.stat(), os.fstat(_STANDARD_OUTPUT)):
                    return str(log)
        return None


def _read(path: Path) -> RunProcess | None:
    """None for a file that is damaged. The next run replaces it."""
    with suppress(OSError, ValueError, LookupError, TypeError), path.open("rb") as file:
        stated = orjson.loads(file.read())
        options = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in dict(stated["options"]).items()
        }
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            alive = False
        except BlockingIOError:
            alive = True
        return RunProcess(**stated)._replace(alive=alive, options=options)
    return None
