"""Locks that the system releases when their holders die."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

from turnkeep.adapters.durable import opened
from turnkeep.adapters.home import Home, make_private_folder
from turnkeep.adapters.tree.git import TIMEOUT_SECONDS, Git
from turnkeep.adapters.tree.names import shown
from turnkeep.core.base.problem import Refused


def take(descriptor: int, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while True:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.01)
        else:
            return True


def take_named(home: Home, name: tuple[str, ...], seconds: float) -> int | None:
    """The descriptor to `release`, or None if another holds it all that time."""
    make_private_folder(home.locks)
    path = home.locks / sha256(ascii(name).encode()).hexdigest()[:32]
    if take(descriptor := os.open(path, os.O_RDWR | os.O_CREAT, 0o600), seconds):
        return descriptor
    os.close(descriptor)
    return None


def release(descriptor: int) -> None:
    fcntl.flock(descriptor, fcntl.LOCK_UN)  # A forked check may share the descriptor.
    os.close(descriptor)


@contextmanager
def writing(git: Git, folder: Path) -> Iterator[Git]:
    """Hold `folder`'s lock, once any git that a crashed holder left running has ended."""
    with opened(folder) as descriptor:
        if not take(descriptor, TIMEOUT_SECONDS):
            raise Refused(
                "git_busy",
                f"An earlier git command, or one of its hooks, still holds {shown(str(folder))}.",
                "End it, then run the same command again.",
            )
        try:
            yield git._replace(lock=descriptor)
        finally:
            # Closing alone would leave the lock with whatever a hook left running.
            fcntl.flock(descriptor, fcntl.LOCK_UN)
