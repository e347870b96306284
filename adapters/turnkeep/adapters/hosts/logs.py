"""A turn's activity, as another process sees it."""

import os

from turnkeep.adapters.home import Home
from turnkeep.adapters.processes.output import text_of_tail


def latest_output(home: Home, goal: str, turn: str, max_bytes: int) -> str:
    """The end of what the turn's host or check printed last. Empty when there is nothing."""
    try:
        logs = [(log.stat(), log) for log in home.logs(goal, turn).glob("*.log")]
        written = [(stat.st_mtime_ns, log) for stat, log in logs if stat.st_size]
        if not written:
            return ""
        with max(written)[1].open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - max_bytes, 0))
            return text_of_tail(file.read(max_bytes))
    except OSError:
        return ""
