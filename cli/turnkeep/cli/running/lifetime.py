"""A run's process from start to end: it can be seen and stopped, and it says why it ended."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from turnkeep.cli.running.interruption import Interrupted
from turnkeep.cli.session import Session
from turnkeep.cli.text.output import OutputLost, error_record
from turnkeep.cli.wiring import Wiring
from turnkeep.core.admin.runs import begin_run, list_runs
from turnkeep.core.base.problem import Exit, Problem
from turnkeep.core.rules.secrets import masked
from turnkeep.core.turn.alerts.stopping import record_kill, record_stop

_REPORT = "from turnkeep.cli.running.lifetime import report_kill; report_kill()"
_LOST_TERMINAL = "Its terminal was lost."


@contextmanager
def enrolled(session: Session) -> Iterator[None]:
    """Whatever error leaves the block is recorded as the reason for the stop."""
    session.perform(begin_run(session.caller, session.wording.run_options))
    try:
        with _watched(session):
            yield
    except OutputLost as lost:
        record_end(session, lost.exit, lost.message)
        raise
    except Problem as problem:
        if problem.code == "inside_turn":  # The person must not be offered an agent's reviewer.
            session.wording.run_options = {}
            session.perform(begin_run(session.caller, {}))
        said = error_record(problem.worded(session.wording))
        record_end(session, problem.exit, said["message"], said["fix"])
        raise
    except BrokenPipeError:
        record_end(session, 128 + signal.SIGPIPE, "Nothing reads its output any more.")
        raise
    except Exception as bug:
        record_end(session, Exit.BUG, f"turnkeep has a bug: {bug!a}.")
        raise


@contextmanager
def _watched(session: Session) -> Iterator[None]:
    """No one sees a detached run killed, so a shell waits to report it unless it is dismissed."""
    pid, caller = os.getpid(), session.caller
    if not any(run.pid == pid and run.log for run in session.perform(list_runs())):
        yield
        return
    report = [sys.executable, "-P", "-c", _REPORT, caller.goal_reference, caller.agent, str(pid)]
    argv = ["/bin/sh", "-c", 'read dismissed || exec "$@"', "sh", *report]
    watcher = subprocess.Popen(argv, stdin=subprocess.PIPE, start_new_session=True)
    try:
        yield
    finally:
        watcher.communicate(b"\n")


def report_kill() -> None:
    """The watcher's process."""
    goal, agent, pid = sys.argv[1:]
    with closing(Wiring(os.environ)) as wiring, suppress(Problem):
        session = Session(wiring, wiring.invocation(goal, agent))
        session.perform(record_kill(session.caller, int(pid)))


def record_signal(session: Session, number: int) -> None:
    """SIGINT is the person's own, by Ctrl-C or `stop`."""
    if number != signal.SIGINT:
        ended = f"It was ended by {signal.Signals(number).name}, as at a shutdown."
        record_end(session, 128 + number, _LOST_TERMINAL if number == signal.SIGHUP else ended)


def record_end(session: Session, exit: int, *said: str) -> None:
    """`said` is the reason, and perhaps the fix."""
    with suppress(Problem, Interrupted):  # Neither may hide the cause.
        texts = (masked(text, os.environ) for text in said)
        session.perform(record_stop(session.caller, int(exit), *texts))
