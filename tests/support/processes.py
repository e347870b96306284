"""Watching real processes from a test."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager


def eventually(condition, seconds=30):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.01)
    return value


def pid_in(file):
    """Wait for a script's `echo $$ > file`."""
    return int(eventually(lambda: file.exists() and file.read_text().strip()))


def is_alive(pid):
    """A zombie is not: where nothing reaps orphans, it can stay for ever."""
    try:
        os.kill(pid, 0)
        with open(f"/proc/{pid}/stat") as file:
            return file.read().rpartition(")")[2].split()[0] not in "ZX"
    except ProcessLookupError:
        return False
    except FileNotFoundError:
        return sys.platform != "linux"


@contextmanager
def doomed_python(source, *arguments, **options):
    """Run Python in another process, and send it SIGKILL at the end of the block."""
    command = [sys.executable, "-c", source, *map(str, arguments)]
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()
