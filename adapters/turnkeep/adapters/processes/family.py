"""A program and all that it started, however far they have strayed.

The program leads a new session, and has a random mark in its environment. A process belongs to the
family if it inherited the mark, has a member for a parent, or shares a session with a member.
Neither test rests on a bare process id, which the system may have given to a stranger.

This file also runs as a script, so it imports only the standard library.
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
_HAS_PROC = sys.platform == "linux"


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
    if not _HAS_PROC:
        return _ps("-o", "lstart=", "-p", str(pid)).decode().strip() or None
    try:
        return (_read("/proc/sys/kernel/random/boot_id") + _stat_fields(pid)[19]).decode()
    except (OSError, IndexError):
        return None


def end_family(mark: str, leader: int | None, pause: Callable[[float], None] = time.sleep) -> None:
    """Ask every member to stop, and kill those that have not within the grace."""
    sessions = set() if leader is None else {leader}
    members = _members(mark, sessions)
    try:
        _signal(members, signal.SIGTERM)
        _signal(members, signal.SIGCONT)
        for delay in _delays():
            if not members:
                break
            pause(delay)
            members = _members(mark, sessions)
    finally:  # An impatient second Ctrl-C skips the grace, not the kill.
        for delay in _delays():
            if not members:
                break
            _signal(members, signal.SIGKILL)
            time.sleep(delay)
            members = _members(mark, sessions)


@contextmanager
def ended_if_we_die(mark: str) -> Iterator[Callable[[int], object]]:
    """End the family should this process be killed. Gives a function to name its leader to.

    A shell waits on a pipe that only we hold. It starts Python only if the pipe closes on it.
    """
    script = 'read leader; read never; exec "$@" $leader'
    with subprocess.Popen(
        ["/bin/sh", "-c", script, "sh", sys.executable, "-I", "-S", __file__, mark],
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


def _signal(members: Iterable[Process], number: int) -> None:
    # By group, so that a child forked since we looked gets it too.
    for group in {member.group for member in members}:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, number)


def _members(mark: str, sessions: set[int]) -> list[Process]:
    """The living members. `sessions` gains theirs, which keeps orphans known on the next look."""
    needle = mark_variable(mark).encode()
    everyone = processes_from_proc(needle) if _HAS_PROC else processes_from_ps(needle)
    spared = (0, os.getsid(0))
    others = [process for process in everyone if process.session not in spared]
    members: dict[int, Process] = {}
    while found := [
        process
        for process in others
        if process.pid not in members
        and (process.marked or process.session in sessions or process.parent in members)
    ]:
        members.update((process.pid, process) for process in found)
        sessions.update(process.session for process in found)
    return list(members.values())


def processes_from_proc(needle: bytes) -> Iterator[Process]:
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        try:
            if os.getsid(pid) == 0:  # The kernel's own threads, which are most of the list.
                continue
            state, parent, group, session = _stat_fields(pid)[:4]
        except (OSError, ValueError):
            continue
        if state not in b"ZX":
            yield Process(pid, int(parent), int(group), int(session), _inherits(pid, needle))


def processes_from_ps(needle: bytes) -> Iterator[Process]:
    for line in _ps("axeww", "-o", "pid=,ppid=,pgid=,stat=,command=").splitlines():
        with suppress(OSError, ValueError):
            pid, parent, group, state, command = line.split(None, 4)
            if not state.startswith(b"Z"):
                session = os.getsid(int(pid))
                yield Process(int(pid), int(parent), int(group), session, needle in command)


def _inherits(pid: int, needle: bytes) -> bool:
    try:
        return needle in _read(f"/proc/{pid}/environ")
    except OSError:
        return False


def _stat_fields(pid: int) -> list[bytes]:
    """The fields after the program's name, which may itself hold spaces and brackets."""
    return _read(f"/proc/{pid}/stat").rpartition(b")")[2].split()


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read()


def _ps(*arguments: str) -> bytes:
    environment = {"LC_ALL": "C", "TZ": "UTC"}
    return subprocess.run(["/bin/ps", *arguments], capture_output=True, env=environment).stdout


if __name__ == "__main__":
    end_family(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else None)
