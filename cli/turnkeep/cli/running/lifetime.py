"""A run's process from start to end: it can be seen and stopped, and it says why it ended."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from turnkeep.cli.session import Session
from turnkeep.cli.text.output import OutputLost, error_record
from turnkeep.core.admin.runs import begin_run
from turnkeep.core.base.problem import Exit, Problem
from turnkeep.core.rules.secrets import masked
from turnkeep.core.turn.stopping import record_stop

_LOST_TERMINAL = "Its terminal was lost."


@contextmanager
def enrolled(session: Session) -> Iterator[None]:
    """Whatever error leaves the block is recorded as the reason for the stop."""
    session.perform(begin_run(session.caller, session.wording.run_options))
    try:
        yield
    except OutputLost as lost:
        record_end(session, lost.exit, lost.message)
        raise
    except Problem as problem:
        said = error_record(problem.worded(session.wording))
        record_end(session, problem.exit, said["message"], said["fix"])
        raise
    except BrokenPipeError:
        record_end(session, 128 + signal.SIGPIPE, "Nothing reads its output any more.")
        raise
    except Exception as bug:
        record_end(session, Exit.BUG, f"turnkeep has a bug: {bug!a}.")
        raise


def record_signal(session: Session, number: int) -> None:
    """SIGINT is the person's own, by Ctrl-C or `stop`."""
    if number != signal.SIGINT:
        ended = f"It was ended by {signal.Signals(number).name}, as at a shutdown."
        record_end(session, 128 + number, _LOST_TERMINAL if number == signal.SIGHUP else ended)


def record_end(session: Session, exit: int, *said: str) -> None:
    """`said` is the reason, and perhaps the fix."""
    with suppress(Problem):  # It must not hide the cause.
        texts = (masked(text, os.environ) for text in said)
        session.perform(record_stop(session.caller, int(exit), *texts))
