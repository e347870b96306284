"""Keeping a Mac from falling asleep while a host or a check runs."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

CAFFEINATE = "/usr/bin/caffeinate"


@contextmanager
def kept_awake(pid: int) -> Iterator[None]:
    """Until the block ends or, should we be killed, until that process does."""
    with ExitStack() as stack:
        with suppress(OSError):
            if os.path.exists(CAFFEINATE):
                nowhere = subprocess.DEVNULL
                keeper = subprocess.Popen(
                    [CAFFEINATE, "-i", "-w", str(pid)],
                    stdin=nowhere,
                    stdout=nowhere,
                    stderr=nowhere,
                )
                stack.enter_context(keeper)
                stack.callback(keeper.kill)
        yield
