"""A program and all that it started, however far they have strayed.

The program leads a new session, and has a random mark in its environment. A process belongs to the
family if it inherited the mark, has a member for a parent, or shares a session with a member.
Neither test rests on a bare process id, which the system may have given to a stranger.

This file also runs as a script, so it imports nothing of turnkeep's.
"""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

GRACE_SECONDS = 2.0


class Process(NamedTuple):
    pid: int
    parent: int
    group: int
    session: int
    marked: bool


def new_mark() -> str:
    return os.urandom(12).hex()


def mark_variable(mark: str) -> str:
    """The mark is in the name, so that a family within a family carries both."""
    return f"TURNKEEP_FAMILY_{mark}"


def birth_of(pid: int) -> str | None:
    """What tells this process from any other that has had, or will have, its id."""
    import psutil

    try:
        return str(psutil.Process(pid).create_time())
    except (psutil.Error, OSError):
        return None


def all_sessions() -> set[int] | None:
    """The machine's sessions, where they can be told for sure without loading psutil.

    No process can join a session, so while there is no new one, nothing of a family is left.
    """
    with suppress(OSError):
        if sys.platform == "linux":
            return {os.getsid(int(name)) for name in os.listdir("/proc") if name.isdigit()}
    return None


def end_family(mark: str, leader: int | None, pause: Callable[[float], None] = time.sleep) -> None:
    """Ask every member to stop, and kill those that have not within the grace."""
    sessions = set() if leader is None else {leader}
    groups = _groups(mark, sessions)
    try:
        # The leader first, or a host may see its tool die and pay for another model call.
        _signal(sorted(groups, key=lambda group: group != leader), signal.SIGTERM)
        _signal(groups, signal.SIGCONT)
        for delay in _delays():
            if not groups:
                break
            pause(delay)
            groups = _groups(mark, sessions)
    finally:  # An impatient second Ctrl-C skips the grace, not the kill.
        for delay in _delays():
            if not groups:
                break
            _signal(groups, signal.SIGKILL)
            time.sleep(delay)
            groups = _groups(mark, sessions)


@contextmanager
def ended_if_we_die(mark: str) -> Iterator[Callable[[int], object]]:
    """End the family should this process be killed. Gives a function to name its leader to.

    A shell waits on a pipe that only we hold. It starts Python only if the pipe closes on it.
    """
    script = 'read leader; read never; exec "$@" $leader'
    with subprocess.Popen(
        ["/bin/sh", "-c", script, "sh", sys.executable, "-P", __file__, mark],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        bufsize=0,
    ) as watchdog:
        pipe = watchdog.stdin
        assert pipe is not None
        try:
            yield lambda leader: pipe.write(b"%d\n" % leader)
        finally:
            watchdog.kill()


def _delays() -> Iterator[float]:
    deadline, delay = time.monotonic() + GRACE_SECONDS, 0.001
    while time.monotonic() < deadline:
        yield delay
        delay = min(delay * 2, 0.05)


def _signal(groups: Iterable[int], number: int) -> set[int]:
    """By group, so that a child forked since we looked gets it too. Gives those that got it."""
    reached = set()
    for group in groups:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, number)
            reached.add(group)
    return reached


def _groups(mark: str, sessions: set[int]) -> set[int]:
    """Those of the living members. `sessions` gains theirs, which keeps orphans known later."""
    try:
        others = list(_other_processes(mark_variable(mark)))
    except (OSError, RuntimeError):  # A sandbox may forbid the list. A leader's group is known.
        return _signal(sessions, 0)
    members: dict[int, Process] = {}
    while found := [
        process
        for process in others
        if process.pid not in members
        and (process.marked or process.session in sessions or process.parent in members)
    ]:
        members.update((process.pid, process) for process in found)
        sessions.update(process.session for process in found)
    return {member.group for member in members.values()}


def _other_processes(variable: str) -> Iterator[Process]:
    import psutil

    spared = (0, os.getsid(0))  # Session 0 has the kernel's threads, which are most of the list.
    for pid in filter(None, psutil.pids()):
        with suppress(psutil.Error, OSError):
            if (session := os.getsid(pid)) in spared:
                continue
            process, marked = psutil.Process(pid), False
            with suppress(psutil.Error, OSError):  # It is another user's, or half way to its end.
                marked = variable in process.environ()
            if process.status() not in (psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD):
                yield Process(pid, process.ppid(), os.getpgid(pid), session, marked)


if __name__ == "__main__":
    end_family(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else None)
