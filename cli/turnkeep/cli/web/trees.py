"""A cache of queries on working trees: an open page polls, and a large tree is slow to read."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from turnkeep.core.admin.views.activity import change_marks
from turnkeep.core.base.program import expect
from turnkeep.core.model.changes import FileChange
from turnkeep.core.ports.branches import CompareHead, Position
from turnkeep.core.ports.changes import FindMissing
from turnkeep.core.ports.checkpoints import CompareCheckpoints
from turnkeep.core.ports.tree import Fingerprint
from turnkeep.interpreter.live import Interpreter
from turnkeep.interpreter.ports import Ports

T = TypeVar("T")
TreeQuery = TypeVar("TreeQuery", Fingerprint, CompareHead, CompareCheckpoints, FindMissing)

_SHORTEST_REST = 4.0
_RESTS_PER_COST = 100


class Remembered(NamedTuple):
    asked: object
    answer: Any
    until: float


Memory = dict[tuple[str, type], Remembered]
"""The last answer of each kind about each goal's tree."""


class CachingInterpreter(Interpreter):
    """Takes no fingerprint while a turn is live, and otherwise rests between reads."""

    def __init__(self, ports: Ports, memory: Memory, *, afresh: bool) -> None:
        super().__init__(ports, "")
        self._memory = memory
        self._afresh = afresh

    def fingerprint(self, effect: Fingerprint) -> str:
        head, _, tree_at_work = expect(self.run(change_marks()))
        return tree_at_work or self._recall(super().fingerprint, effect, head.events)

    def compare_head(self, effect: CompareHead) -> Position:
        return self._recall(super().compare_head, effect)

    def compare_checkpoints(self, effect: CompareCheckpoints) -> list[FileChange]:
        return self._recall(super().compare_checkpoints, effect)

    def find_missing(self, effect: FindMissing) -> set[str]:
        return self._recall(super().find_missing, effect)

    def _recall(self, ask: Callable[[TreeQuery], T], effect: TreeQuery, events: int = 0) -> T:
        """A new event ends the rest: it may be a proof of a newer tree than the remembered one."""
        place, asked = (self.goal, type(effect)), (effect, events)
        known, began = self._memory.get(place), self.ports.clock.now().awake
        if self._afresh or known is None or known.asked != asked or known.until <= began:
            seen, ended = ask(effect), self.ports.clock.now().awake
            rest = max(_SHORTEST_REST, (ended - began) * _RESTS_PER_COST)
            known = self._memory[place] = Remembered(asked, seen, ended + rest)
        answer: T = known.answer
        return answer
