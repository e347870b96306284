"""A host whose agent is a function."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import orjson

from turnkeep.adapters.fakes.clock import FakeClock
from turnkeep.adapters.fakes.tree import Files
from turnkeep.adapters.hosts import NAMES
from turnkeep.core.base.problem import HostUnavailable
from turnkeep.core.model.goal import HostChoice
from turnkeep.core.model.roles import Role, role_of
from turnkeep.core.ports.host import CallId, Ending, HostNews, HostTraits, RunHost


class Call(NamedTuple):
    """One start of the host."""

    turn: str
    todo: str
    prompt: str
    files: Files
    """The working tree, for the agent to change."""
    resume: str | None = None
    host: str = ""
    """The `name`, `command` or `acp` of the host that was started."""

    @property
    def role(self) -> Role:
        return role_of(self.todo)


Agent: TypeAlias = Callable[[Call], dict[str, Any] | int | list[HostNews] | None]
"""Gives what a command host would: a report, an exit status, or nothing, which claims `done`.

A list is the news of a host that reports as it goes. One that has no ending hangs.
"""

_INTERRUPTED = Ending("interrupted")


class ScriptedHost:
    def __init__(self, roots: dict[str, Files], clock: FakeClock) -> None:
        self.agent: Agent = lambda _: None
        self.roles: dict[Role, Agent] = {}
        """Who answers in the place of `agent`, for each role."""
        self.traits = HostTraits("scripted", False, False, structured=False)
        self.missing: set[str] = set()
        self.calls: list[Call] = []
        self._roots = roots
        self._clock = clock
        self._coming: dict[CallId, list[HostNews]] = {}
        self._latest: dict[CallId, HostNews] = {}

    def find(self, besides: tuple[str, ...]) -> str:
        return NAMES[0]

    def inspect(self, host: HostChoice, sign_in: bool) -> HostTraits:
        if (program := _program(host)) in self.missing:
            raise HostUnavailable("host_missing", f"`{program}` is not installed.", "Install it.")
        return self.traits

    def start(self, goal: str, run: RunHost) -> None:
        files = self._roots[run.root]
        call = Call(run.call.turn, run.todo, run.prompt, files, run.resume, _program(run.host))
        self.calls.append(call)
        answer = self.roles.get(run.role, self.agent)(call)
        news = list(answer) if isinstance(answer, list) else [HostNews(ending=_ending(answer))]
        self._coming[run.call], self._latest[run.call] = news, HostNews()

    def wait(self, goal: str, call: CallId, seconds: float) -> HostNews:
        if self._coming[call]:
            self._latest[call] = self._coming[call].pop(0)
        else:
            self._clock.sleep(seconds)
        return self._latest[call]

    def end(self, goal: str, call: CallId) -> HostNews:
        news = self._latest.get(call, HostNews())
        return news if news.ending else news._replace(ending=_INTERRUPTED)

    def close(self) -> None:
        pass


def _program(host: HostChoice) -> str:
    return host.name or host.command or host.acp or ""


def _ending(answer: dict[str, Any] | int | None) -> Ending:
    if isinstance(answer, dict):
        return Ending("finished", report=orjson.dumps(answer))
    if not answer:
        return Ending("finished")
    detail = f"The host exited with status {answer}."
    if answer in (126, 127):
        return Ending("unavailable", detail)
    return Ending("no_capacity" if answer == 75 else "failed", detail)
