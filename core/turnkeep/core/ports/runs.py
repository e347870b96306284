"""The runs' port: which are alive on this machine, and starting and ending one."""

from collections.abc import Mapping
from typing import Protocol

from turnkeep.core.base.commands import Command, OptionValue
from turnkeep.core.base.program import Action, Query
from turnkeep.core.base.value import frozen
from turnkeep.core.model.run_process import RunExit, RunProcess


@frozen
class EnrolRun(Action[None]):
    """List this process as the agent's run, alive until it ends. It must hold the run lock."""

    agent: str
    options: Mapping[str, OptionValue]
    finished: bool = False


@frozen
class ListRuns(Query[list[RunProcess]]):
    """The latest last."""


@frozen
class StartRun(Action[int | None]):
    """Start it apart from any terminal, with its output in a log. A dry run answers no pid."""

    run: Command
    root: str


@frozen
class PollRun(Query[RunExit | None]):
    """How a run that this process started has ended. None while it goes on."""

    pid: int


@frozen
class InterruptRun(Action[bool | None]):
    """As Ctrl-C would. False unless the agent's run is alive, and is surely that process."""

    agent: str


class Runs(Protocol):
    def enrol(self, goal: str, run: EnrolRun) -> None: ...

    def of_goal(self, goal: str) -> list[RunProcess]: ...

    def start(self, goal: str, run: Command, root: str) -> int: ...

    def poll(self, pid: int) -> RunExit | None: ...

    def interrupt(self, goal: str, agent: str) -> bool: ...

    def close(self) -> None:
        """This process is no longer a live run."""
