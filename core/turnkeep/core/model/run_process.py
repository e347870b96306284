"""A `run` as a process of this machine."""

from collections.abc import Mapping
from typing import NamedTuple

from turnkeep.core.base.commands import OptionValue


class RunProcess(NamedTuple):
    """An agent's latest. It stands for its workers too."""

    agent: str
    pid: int
    alive: bool
    options: Mapping[str, OptionValue]
    """Those that the next run needs too."""
    log: str | None = None
    """The file with its output, if it was detached."""
    finished: bool = False
    """Whether it came to its own end, so that a turn which it left open is not interrupted."""


class RunExit(NamedTuple):
    status: int
    output: str
    """The end of its log."""
