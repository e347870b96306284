"""Gates and waits, which block work, and the effort that work has had."""

from typing import TypedDict

from turnkeep.core.base.value import frozen
from turnkeep.core.model.exam import Amendment
from turnkeep.core.model.outcomes import Finding
from turnkeep.core.model.record import Record

WHOLE_GOAL = "goal:"
"""The `work` of a blocker that holds all work back."""


@frozen
class Blocker(Record):
    """An open gate, or else a wait."""

    table = "holds"

    work: str
    since: float
    gate: str | None = None
    question: str | None = None
    until: float | None = None
    """When the wait ends, or when its probe is next run."""
    deadline: float | None = None
    probe: str | None = None
    probes: int = 0

    @property
    def key(self) -> str:
        return self.work

    @property
    def wakes_at(self) -> float | None:
        return (
            None if self.until is None or self.deadline is None else min(self.until, self.deadline)
        )

    def is_due(self, now: float) -> bool:
        return self.wakes_at is not None and self.wakes_at <= now

    def is_over(self, now: float) -> bool:
        return self.probe is None and self.until is not None and self.until <= now


@frozen
class Gate(Record):
    table = "gates"

    id: str
    work: str
    question: str
    opened_at: float
    closed_at: float | None = None
    answer: str | None = None
    amendment: Amendment | None = None

    @property
    def key(self) -> str:
        return self.id


class GateAnswer(TypedDict):
    gate: str
    question: str
    answer: str | None


class TurnFailure(TypedDict):
    turn: str
    note: str
    failure: Finding | None


@frozen
class Effort(Record):
    """The turns on one piece of work since it last had something to show."""

    table = "efforts"

    work: str
    idle: int = 0
    failed: int = 0
    fruitless: int = 0
    free_waits: int = 0
    replan_due: bool = False
    replanned: bool = False
    failures: tuple[TurnFailure, ...] = ()
    answers: tuple[GateAnswer, ...] = ()
    """What a person answered about this work."""
    stalled_before: bool | None = None
    """Whether it had a replan before it last advanced."""
    checked_in: str | None = None
    """The last turn that ran a check on it."""

    @property
    def has_stalled(self) -> bool:
        return self.replan_due or self.replanned or bool(self.stalled_before)

    @property
    def key(self) -> str:
        return self.work
