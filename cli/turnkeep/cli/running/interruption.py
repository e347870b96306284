"""Signals that end a run, as an exception that lets it end its host first.

That exception can be lost: Python drops one that is raised in a finaliser, and a library's clean-up
may put its own error in its place. So it is raised again and again, until it has left the block.
"""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_AGAIN_SECONDS = 0.2


class Interrupted(BaseException):
    def __init__(self, number: int) -> None:
        self.number = number


@contextmanager
def interruptible() -> Iterator[None]:
    handler = _Handler()
    before = {number: signal.getsignal(number) for number in _SIGNALS}
    for number, earlier in before.items():
        if number != signal.SIGHUP or earlier != signal.SIG_IGN:  # As by nohup.
            signal.signal(number, handler.interrupt)
    try:
        yield
    finally:
        handler.repeats = False
        if handler.heard:
            signal.setitimer(signal.ITIMER_REAL, 0)
    if handler.heard:
        raise Interrupted(handler.heard)
    for number, earlier in before.items():  # Nothing is left to catch the exception.
        signal.signal(number, earlier)


class _Handler:
    heard = 0
    repeats = True

    def interrupt(self, number: int, _: FrameType | None) -> None:
        self.heard = number
        for each in _SIGNALS:  # Ending the host must not be interrupted in its turn.
            signal.signal(each, signal.SIG_IGN)
        if self.repeats:
            sys.unraisablehook = _report_unless_interrupted
            signal.signal(signal.SIGALRM, self._interrupt_again)
            signal.setitimer(signal.ITIMER_REAL, _AGAIN_SECONDS, _AGAIN_SECONDS)
        raise Interrupted(number)

    def _interrupt_again(self, *_: object) -> None:
        if not _is_on_its_way():
            raise Interrupted(self.heard)


def _is_on_its_way() -> bool:
    """Whether what runs now is cleaning up after the interruption."""
    error = sys.exception()
    while error is not None and not isinstance(error, Interrupted):
        error = error.__context__
    return error is not None


def _report_unless_interrupted(dropped: "sys.UnraisableHookArgs") -> None:
    if not isinstance(dropped.exc_value, Interrupted):
        sys.__unraisablehook__(dropped)
