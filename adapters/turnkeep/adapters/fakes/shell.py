"""Commands as functions of a tree's files."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import orjson

from turnkeep.adapters.fakes.tree import Files
from turnkeep.core.ports.shell import Finished, RunCheck, RunProbe

Check: TypeAlias = Callable[[Files], bool | tuple[int | None, str]]
"""Gives whether it passed, or else an exit status (None for a timeout) and the output."""


class FakeShell:
    def __init__(self, roots: dict[str, Files], commands: Mapping[str, Check]) -> None:
        self._roots = roots
        self.commands: dict[str, Check] = {"true": lambda _: True, "false": lambda _: False}
        self.commands.update(commands)
        self.ran: list[str] = []
        self.inputs: list[Any] = []

    def check(self, goal: str, check: RunCheck) -> Finished:
        return self.run(check.command, check.root, check.timeout)

    def probe(self, probe: RunProbe) -> Finished:
        return self.run(probe.command, probe.root, probe.timeout)

    def run(self, command: str, root: str, timeout: float, stdin: bytes = b"") -> Finished:
        self.ran.append(command)
        if stdin:
            self.inputs.append(orjson.loads(stdin))
        if command not in self.commands:
            return Finished(127, f"{command}: not found")
        answer = self.commands[command](self._roots[root])
        if isinstance(answer, tuple):
            return Finished(*answer)
        return Finished(0, "") if answer else Finished(1, f"{command}: failed")
