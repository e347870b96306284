"""The shell's port: checks, probes and the person's notify command."""

from typing import NamedTuple, Protocol

from turnkeep.core.base.program import Action
from turnkeep.core.base.value import frozen

TAIL_BYTES = 64 * 1024


class Finished(NamedTuple):
    status: int | None
    """The exit status, 128 + N after signal N, or None after a timeout."""
    tail: str
    """The last `TAIL_BYTES` of standard output and error, interleaved."""
    seconds: float = 0.0
    log: str | None = None
    """The path of the bounded log."""


@frozen
class RunCheck(Action[Finished]):
    """Run `command` through `sh -c` in `root`, with no input, and end all that it started."""

    command: str
    root: str
    timeout: float
    owner: str
    """The turn's id, or `verification`. Logs are grouped by it."""
    job: str
    """Names this run of this command on this tree. Asking for a job again may join its run."""


@frozen
class RunProbe(Action[Finished]):
    command: str
    root: str
    timeout: float


@frozen
class Notify(Action[Finished]):
    command: str
    root: str
    timeout: float
    event: bytes
    """Given on standard input."""


class Shell(Protocol):
    """A command that cannot be started is reported as status 127, never raised."""

    def check(self, goal: str, check: RunCheck) -> Finished: ...

    def probe(self, probe: RunProbe) -> Finished: ...

    def run(self, command: str, root: str, timeout: float, stdin: bytes = b"") -> Finished:
        """Run a command that keeps no log."""


ASSUMED_TO_PASS = Finished(0, "Not run: assumed to pass.")
"""A dry run's answer for a check, which stands for its metric too."""
