"""`run --workers`: a process for each worker, which reports to this one and dies with it."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import closing, suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection, wait
from threading import Thread
from typing import NamedTuple

from turnkeep.cli.running.interruption import Interrupted, interruptible
from turnkeep.cli.session import Session
from turnkeep.cli.wiring import Wiring
from turnkeep.core.base.problem import Problem
from turnkeep.core.base.program import expect
from turnkeep.core.ports.listener import Listener, RunEntry
from turnkeep.core.turn.host.choosing import with_host_found
from turnkeep.core.turn.host.work import RunOptions
from turnkeep.core.turn.run import RunEnd, end_host
from turnkeep.core.turn.workers.running import (
    Assignment,
    WorkerOptions,
    assign_workers,
    overall_end,
    run_worker,
)
from turnkeep.core.turn.workers.worktree_trial import try_worktree
from turnkeep.interpreter.live import Interpreter

# Ctrl-C reaches the whole process group, and would print a traceback in a worker that is starting.
_WORKER = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN);"
    "from turnkeep.cli.running.workers import serve; serve()"
)


class _Job(NamedTuple):
    """Sent through a socket, as a command line would show the store's password to everyone."""

    assignment: Assignment
    store: str


def run_workers(session: Session, asked: WorkerOptions, options: RunOptions) -> RunEnd:
    wiring = session.wiring
    assignments = session.perform(assign_workers(session.caller, asked, options))
    if session.dry_run:  # The others would do likewise.
        return session.perform(run_worker(assignments[0]))
    hosts = session.interpreter.run(with_host_found(options.hosts))
    assignments = [
        each._replace(options=each.options._replace(hosts=hosts)) for each in assignments
    ]
    if end := session.perform(try_worktree(assignments[0])):
        return end
    processes: list[subprocess.Popen[bytes]] = []
    lines: dict[Connection, Assignment] = {}
    try:
        for assignment in assignments:
            line, process = _start(_Job(assignment, wiring.address))
            processes.append(process)
            lines[line] = assignment
        return overall_end(_follow(dict(lines), _WithoutRepeats(wiring.listener)))
    finally:
        _stop(processes, list(lines))


def _start(job: _Job) -> tuple[Connection, subprocess.Popen[bytes]]:
    ours, theirs = Pipe()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", _WORKER, str(theirs.fileno())],
            stdin=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
        )
        ours.send(job)
    return ours, process


def _follow(lines: dict[Connection, Assignment], to: Listener) -> list[tuple[Assignment, RunEnd]]:
    """One worker's problem ends the run: the others would meet it too, or wait for its turn."""
    ends = []
    while lines:
        for line in wait(list(lines)):
            assert isinstance(line, Connection)
            agent = lines[line].caller.agent
            try:
                message = line.recv()
            except (EOFError, OSError):
                fix = "No work is lost. Run the same command again."
                raise Problem("worker_lost", f"The worker {agent} ended abruptly.", fix) from None
            if isinstance(message, Problem):
                raise message
            if isinstance(message, RunEnd):
                ends.append((lines.pop(line), message))
                message = {"event": "progress", "agent": agent, "lines": ["Finished."]}
            to.hear(message if "number" in message else {"agent": agent} | message)
    return ends


def _stop(processes: Sequence[subprocess.Popen[bytes]], lines: Sequence[Connection]) -> None:
    """Each ends its host and records its usage first."""
    for process in processes:
        process.terminate()
    for line in lines:
        with line, suppress(EOFError, OSError):
            while True:
                line.recv_bytes()
    for process in processes:
        process.wait()


class _WithoutRepeats:
    """Every worker tells what concerns the whole goal. It is passed on once."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._told = 0
        self._warnings: set[str] = set()
        self._reason: str | None = None

    def hear(self, entry: RunEntry) -> None:
        event, text = entry["event"], entry.get("text", "")
        if event == "sleeping":
            self._listener.hear({"event": "progress", "agent": entry["agent"], "lines": [text]})
            fresh, self._reason = text != self._reason, text
        elif event == "warning":
            fresh = text not in self._warnings
            self._warnings.add(text)
        elif entry["agent"] is None:
            fresh, self._told = entry["number"] > self._told, max(entry["number"], self._told)
        else:
            fresh, self._reason = True, None if event == "turn" else self._reason
        if fresh:
            self._listener.hear(entry)


class _Reporter(NamedTuple):
    line: Connection

    def hear(self, entry: RunEntry) -> None:
        self.line.send(entry)


def serve() -> None:
    """A worker's process."""
    line = Connection(int(sys.argv[1]))
    with suppress(EOFError, ConnectionError, Interrupted):
        job: _Job = line.recv()
        Thread(target=_die_with_parent, args=[line], daemon=True).start()
        try:
            with closing(Wiring(os.environ, job.store)) as wiring:
                wiring.listener = _Reporter(line)
                end: RunEnd | Problem = _work(wiring, job.assignment)
        except Problem as problem:
            end = problem
        line.send(end)


def _work(wiring: Wiring, assignment: Assignment) -> RunEnd:
    interpreter = Interpreter(wiring, assignment.caller.goal)
    try:
        with interruptible():
            return expect(interpreter.run(run_worker(assignment)))
    except Interrupted:
        expect(interpreter.run(end_host(assignment.caller)))
        raise
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)


def _die_with_parent(line: Connection) -> None:
    """A killed run must not leave workers that spend on, or that keep out the next run."""
    line.poll(None)
    os.kill(os.getpid(), signal.SIGKILL)
