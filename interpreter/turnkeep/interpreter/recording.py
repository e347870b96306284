"""Interpreters for tests: one lists the effects that it performs, and one dies at one of them."""

from typing import Any, TypeVar

from turnkeep.core.base.program import Effect
from turnkeep.interpreter.live import Interpreter
from turnkeep.interpreter.ports import Ports

T = TypeVar("T")


class Recorder(Interpreter):
    def __init__(self, ports: Ports, goal: str) -> None:
        super().__init__(ports, goal)
        self.effects: list[Effect[Any]] = []

    def perform(self, effect: Effect[T]) -> T:
        self.effects.append(effect)
        return super().perform(effect)


class Crash(BaseException):
    """The death of a process. No program sees it, and an open transaction is lost."""


class Crasher(Recorder):
    """Crashes before or after effect number `at`, counted from 0 as a `Recorder` lists them."""

    def __init__(self, ports: Ports, goal: str, at: int, *, after: bool = False) -> None:
        super().__init__(ports, goal)
        self._at = at
        self._after = after

    def perform(self, effect: Effect[T]) -> T:
        if len(self.effects) != self._at:
            return super().perform(effect)
        if self._after:
            super().perform(effect)
        raise Crash(effect)
