"""The shell's port: checks, probes and the person's notify command."""

from typing import Protocol

from turnkeep.core.base.program import Action, Query
from turnkeep.core.base.value import frozen
from turnkeep.core.model.runs import Finished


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
    environment: tuple[tuple[str, str], ...] = ()


@frozen
class RunChecks(Action[list[Finished] | None]):
    """Run them side by side, each in a slot whose number it finds in `TURNKEEP_SLOT`.

    None if they still run after `seconds`: then ask again, or end them.
    """

    checks: tuple[RunCheck, ...]
    slots: int
    shared: bool
    """Whether the slots are those of all the goal's workers on this machine."""
    seconds: float


@frozen
class EndChecks(Action[None]):
    pass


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

    def checks(self, goal: str, asked: RunChecks) -> list[Finished] | None: ...

    def end_checks(self) -> None: ...

    def probe(self, probe: RunProbe) -> Finished: ...

    def run(self, command: str, root: str, timeout: float, stdin: bytes = b"") -> Finished:
        """Run a command that keeps no log."""

    def sandbox_fault(self) -> str | None: ...
