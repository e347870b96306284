"""Commands as functions of a tree's files."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import orjson

from turnkeep.adapters.fakes.tree import Files
from turnkeep.core.model.runs import Finished
from turnkeep.core.ports.shell import RunCheck, RunChecks, RunProbe

Check: TypeAlias = Callable[[Files], bool | tuple[int | None, str] | Finished]
"""Gives whether it passed, or an exit status (None for a timeout) and the output, or the whole."""


class FakeShell:
    def __init__(self, roots: dict[str, Files], commands: Mapping[str, Check]) -> None:
        self._roots = roots
        self.commands: dict[str, Check] = {"true": lambda _: True, "false": lambda _: False}
        self.commands.update(commands)
        self.ran: list[str] = []
        self.inputs: list[Any] = []
        self.why_no_sandbox: str | None = None
        """The answer of `sandbox_fault`."""

    def check(self, goal: str, check: RunCheck) -> Finished:
        return self._refusal(check) or self.run(check.command, check.root, check.timeout)

    def checks(self, goal: str, asked: RunChecks) -> list[Finished] | None:
        return [self.check(goal, check) for check in asked.checks]

    def end_checks(self) -> None:
        pass

    def probe(self, probe: RunProbe) -> Finished:
        return self._refusal(probe) or self.run(probe.command, probe.root, probe.timeout)

    def sandbox_fault(self) -> str | None:
        return self.why_no_sandbox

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

    def _refusal(self, asked: RunCheck | RunProbe) -> Finished | None:
        return Finished(127, self.why_no_sandbox) if asked.sandbox and self.why_no_sandbox else None
