"""Signals that end a run, as an exception that lets it end its host first."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Interrupted(BaseException):
    def __init__(self, number: int) -> None:
        self.number = number


@contextmanager
def interruptible() -> Iterator[None]:
    def interrupt(number: int, _: FrameType | None) -> None:
        for each in _SIGNALS:  # Ending the host must not be interrupted in its turn.
            signal.signal(each, signal.SIG_IGN)
        raise Interrupted(number)

    before = {number: signal.getsignal(number) for number in _SIGNALS}
    for number, handler in before.items():
        if number != signal.SIGHUP or handler != signal.SIG_IGN:  # As by nohup.
            signal.signal(number, interrupt)
    yield
    for number, handler in before.items():  # Nothing is left to catch the exception.
        signal.signal(number, handler)
