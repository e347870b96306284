"""The shell's port: checks, probes and the person's notify command."""

from typing import NamedTuple, Protocol

from turnkeep.core.base.program import Action, Query
from turnkeep.core.base.value import frozen

TAIL_BYTES = 64 * 1024

WHOLE_FILE = " (whole file)"
"""Ends the id of a file that a runner reports in place of its tests, as when it does not load.

That id is gone once the file's tests run, and no test has vanished with it.
"""


class TestReport(NamedTuple):
    """Ids are the same in every run and copy of a tree. A repeated one ends in ` #2`, ` #3`..."""

    passed: tuple[str, ...]
    failed: tuple[tuple[str, str], ...]
    """Each id, with the first lines of its error."""
    skipped: tuple[str, ...]
    fault: str | None = None
    """Why a report is unusable. No test is then listed."""


class Finished(NamedTuple):
    status: int | None
    """The exit status, 128 + N after signal N, or None after a timeout."""
    tail: str
    """The last `TAIL_BYTES` of standard output and error, interleaved."""
    seconds: float = 0.0
    log: str | None = None
    """The path of the bounded log."""
    tests: TestReport | None = None
    """None when no runner reported."""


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
    junit: str | None = None
    """With `counts_tests`, a glob of further reports, relative to `root`."""
    counts_tests: bool = False
    sandbox: bool = False
    """Where no sandbox works, the command is not run, and the status is 126 or 127."""


@frozen
class RunProbe(Action[Finished]):
    command: str
    root: str
    timeout: float
    sandbox: bool = False


@frozen
class SandboxFault(Query[str | None]):
    """Why no sandbox works on this machine, with the fix. None if one does."""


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

    def sandbox_fault(self) -> str | None: ...


ASSUMED_TO_PASS = Finished(0, "Not run: assumed to pass.")
"""A dry run's answer for a check, which stands for its metric too."""
