"""A turn's activity, as another process sees it."""

import os
import re
import stat
from contextlib import suppress
from pathlib import Path
from shlex import quote
from typing import NamedTuple

from turnkeep.adapters.home import Home
from turnkeep.adapters.processes.output import text_of_tail


def latest_output(home: Home, goal: str, turn: str, max_bytes: int) -> str:
    """The end of what the turn's host or check printed last. Empty when there is nothing."""
    try:
        logs = [(log.stat(), log) for log in home.logs(goal, turn).glob("*.log")]
        written = [(status.st_mtime_ns, log) for status, log in logs if status.st_size]
        return _end_of(max(written)[1], max_bytes) if written else ""
    except OSError:
        return ""


def host_outputs(home: Home, goal: str, turn: str, max_bytes: int) -> list[str]:
    """The end of what each call of the host printed, oldest first. A cut is marked."""
    outputs = []
    with suppress(OSError):
        logs = home.logs(goal, turn).glob("host-*.log")
        for log in sorted(logs, key=lambda log: (len(log.name), log.name)):
            cut = f"[Earlier output is cut. All of it: cat {quote(str(log))}]\n"
            outputs.append(cut * (log.stat().st_size > max_bytes) + _end_of(log, max_bytes))
    return outputs


def _end_of(log: Path, max_bytes: int) -> str:
    with log.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - max_bytes, 0))
        return text_of_tail(file.read(max_bytes))


class Log(NamedTuple):
    owner: str
    name: str
    size: int
    end: str


def host_logs(home: Home, goal: str, turn: str, max_bytes: int) -> list[Log | None]:
    """One for each call of the host, oldest first. None where a call left none here."""
    names = (log.stem.removeprefix("host-") for log in home.logs(goal, turn).glob("host-*.log"))
    calls = max((int(name) for name in names if name.isdecimal()), default=0)
    return [read_log(home, goal, turn, f"host-{n}.log", max_bytes) for n in range(1, calls + 1)]


def read_log(home: Home, goal: str, owner: str, name: str, max_bytes: int) -> Log | None:
    """None unless this machine has such a log."""
    if re.fullmatch(r"\w[\w-]*/\w[\w-]*\.log", f"{owner}/{name}", re.ASCII):
        with suppress(OSError):
            log = home.logs(goal, owner) / name
            if stat.S_ISREG((status := log.lstat()).st_mode):
                return Log(owner, name, status.st_size, _end_of(log, max_bytes))
    return None
