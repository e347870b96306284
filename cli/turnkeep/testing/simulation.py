"""One goal on the memory store, driven by the same programs as the commands."""

from collections.abc import Mapping
from typing import Any, TypeVar

import orjson

from turnkeep.adapters.fakes.host import Agent, Call
from turnkeep.adapters.fakes.shell import Check
from turnkeep.adapters.fakes.world import FakeWorld
from turnkeep.cli.text.command_line import CommandLine
from turnkeep.core.admin import steering
from turnkeep.core.admin.approval.applying import apply_file
from turnkeep.core.admin.status import status
from turnkeep.core.base.problem import Problem
from turnkeep.core.base.program import Program, Steps, unwrapped
from turnkeep.core.delivery.pages import json_line
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.goal import GOAL_FILE
from turnkeep.core.rules.budget import reported
from turnkeep.core.rules.goal_file.header import stated_id
from turnkeep.core.turn import done as finishing
from turnkeep.core.turn.claims import make_claim
from turnkeep.core.turn.host.work import RunOptions
from turnkeep.core.turn.lifecycle import open_turn
from turnkeep.core.turn.run import run_goal
from turnkeep.interpreter.live import Interpreter

T = TypeVar("T")

_ROOT = "/project"
_POLL = 600.0


class Simulation:
    """Where a command would refuse, a method raises `Problem`, with its `code` and `exit`."""

    def __init__(
        self,
        goal: str,
        checks: Mapping[str, Check] | None = None,
        files: Mapping[str, str] | None = None,
    ) -> None:
        """`goal` is the text of a goal file. `checks` stand in for its checks and probes."""
        self.files = dict(files or {})
        """The working tree, from each path to its text."""
        self._world = self._make_world(checks or {})
        self._caller = Caller("", "agent", _ROOT)
        self.apply(goal)

    @property
    def calls(self) -> list[Call]:
        """Each start of the host so far."""
        return self._world.host.calls

    def apply(self, goal: str) -> None:
        names_itself = not self._caller.goal or stated_id(goal.encode())
        self.files[GOAL_FILE] = goal if names_itself else f'id = "{self._caller.goal}"\n{goal}'
        approval = self._perform(apply_file(self._caller, f"{_ROOT}/{GOAL_FILE}"))
        self._caller = self._caller._replace(goal=approval.goal)

    def run(self, agent: Agent, *, once: bool = False, wait: bool = True) -> int:
        """The exit code of `turnkeep run`. Waits move the clock on, and take no real time."""
        self._world.host.agent = agent
        return self._perform(run_goal(self._caller, RunOptions(once, wait, poll=_POLL))).exit

    def next(self, agent: str = "agent") -> dict[str, Any]:
        """The complete decision of the turn, or else `decision` and `reason` alone."""
        _, verdict, opened, _ = self._run(open_turn(self._caller._replace(agent=agent)))
        if opened is None:
            return {"decision": verdict.decision, "reason": verdict.reason}
        return {**opened.capture.document}

    def done(
        self,
        result: str = "done",
        *,
        agent: str = "agent",
        turn: str | None = None,
        todo: str | None = None,
        note: str = "",
        question: str | None = None,
        until: str | None = None,
        probe: str | None = None,
        tokens: int | None = None,
        usd: float | None = None,
        summary: str = "",
    ) -> dict[str, Any]:
        """What `turnkeep done --json` prints."""
        caller, named = self._caller._replace(agent=agent), finishing.NamedTurn(turn, todo)
        claim = self._run(make_claim(result, note, question, until, probe, summary))
        return {
            **self._perform(finishing.done(caller, named, claim, reported(tokens, usd))).document
        }

    def answer(self, gate: str, text: str) -> None:
        self._perform(steering.answer_gate(self._caller, gate, text))

    def status(self) -> dict[str, Any]:
        """What `turnkeep status --json` prints."""
        printed: dict[str, Any] = orjson.loads(
            json_line(self._perform(status(self._caller)), self._wording())
        )
        return printed

    def advance(self, seconds: float) -> None:
        self._world.clock.advance(seconds)

    def _make_world(self, checks: Mapping[str, Check]) -> FakeWorld:
        return FakeWorld({_ROOT: self.files}, checks)

    def _interpreter(self) -> Interpreter:
        return Interpreter(self._world, self._caller.goal)

    def _perform(self, program: Program[T]) -> T:
        return self._run(unwrapped(program))

    def _run(self, steps: Steps[T]) -> T:
        try:
            return self._interpreter().run(steps)
        except Problem as problem:
            raise problem.worded(self._wording()) from problem

    def _wording(self) -> CommandLine:
        wording = CommandLine()
        wording.goal = self._caller.goal
        return wording
