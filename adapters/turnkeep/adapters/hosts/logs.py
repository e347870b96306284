"""A turn's activity, as another process sees it."""

import os
from contextlib import suppress
from pathlib import Path
from shlex import quote

from turnkeep.adapters.home import Home
from turnkeep.adapters.processes.output import text_of_tail


def latest_output(home: Home, goal: str, turn: str, max_bytes: int) -> str:
    """The end of what the turn's host or check printed last. Empty when there is nothing."""
    try:
        logs = [(log.stat(), log) for log in home.logs(goal, turn).glob("*.log")]
        written = [(stat.st_mtime_ns, log) for stat, log in logs if stat.st_size]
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
