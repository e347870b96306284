"""Work that outlives its caller, and that other callers can join.

A forked keeper does the work. It holds a lock on the job's file until it has written the result
there, so to wait for the lock is to wait for the result. The first caller to get the result removes
the file: those that have it open still read it, and a later one starts the work afresh.
"""

import fcntl
import gc
import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from turnkeep.adapters.home import make_private_folder

_WHOLE = b"\n"
"""Ends a result, which tells it from one that a dying keeper left half written."""


def run_or_join(job: Path, work: Callable[[], bytes]) -> bytes | None:
    """The one-line result of `work`, or None if the keeper that we started left none."""
    make_private_folder(job.parent)
    while True:
        with _alone_in(job.parent):
            ours = not job.exists()
            if ours:
                _start_keeper(job, work)
            file = job.open("rb")
        with file:
            fcntl.flock(file, fcntl.LOCK_SH)
            result = file.read()
            with _alone_in(job.parent), suppress(FileNotFoundError):
                if os.path.samestat(job.stat(), os.fstat(file.fileno())):
                    job.unlink()
        if result.endswith(_WHOLE):
            return result.removesuffix(_WHOLE)
        if ours:
            return None


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    with _locked(folder / "jobs.lock"):
        yield


def _locked(path: Path) -> BinaryIO:
    file = os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "wb")
    fcntl.flock(file, fcntl.LOCK_EX)
    return file


def _start_keeper(job: Path, work: Callable[[], bytes]) -> None:
    with _locked(job) as file:
        if go_between := os.fork():
            os.waitpid(go_between, 0)
            return
        try:
            os.setsid()
            # A second fork hides the keeper from a host that kills its command's descendants.
            if not os.fork():
                _let_go_of_caller(keep=file.fileno())
                file.write(work() + _WHOLE)
                file.flush()
        finally:
            os._exit(0)


def _let_go_of_caller(keep: int) -> None:
    """Drop the caller's output, locks, ledger and signal handlers."""
    gc.disable()  # The caller's garbage would close descriptors that we have since reused.
    signal.set_wakeup_fd(-1)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in set(map(int, os.listdir("/dev/fd"))) - {keep, nowhere}:
        if descriptor <= 2:
            os.dup2(nowhere, descriptor)
        else:
            with suppress(OSError):  # The listing's own descriptor is already closed.
                os.close(descriptor)
