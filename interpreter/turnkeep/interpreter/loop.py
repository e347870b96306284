"""The loop. An effect such as `ReadPage` is performed by the method `read_page`.

Dispatch is by name so that a command imports only the effects that it uses.
"""

from __future__ import annotations

import re
from contextlib import closing
from functools import cache
from typing import TYPE_CHECKING, TypeVar, cast

from turnkeep.core.base.problem import Problem

if TYPE_CHECKING:
    from turnkeep.core.base.program import Effect, Steps

T = TypeVar("T")


@cache
def method_for(effect: str) -> str:
    return re.sub(r"(?<=.)([A-Z])", r"_\1", effect).lower()


class Loop:
    def run(self, steps: Steps[T]) -> T:
        """A port's `Problem` is raised inside the program, at the effect that met it."""
        with closing(steps):
            try:
                effect = next(steps)
                while True:
                    try:
                        answer = self.perform(effect)
                    except Problem as problem:
                        effect = steps.throw(problem)
                    else:
                        effect = steps.send(answer)
            except StopIteration as end:
                return cast(T, end.value)

    def perform(self, effect: Effect[T]) -> T:
        answer: T = getattr(self, method_for(type(effect).__name__))(effect)
        return answer
