"""Outcomes in the ledger: what each check found, and what was measured."""

from typing import Literal, NotRequired, TypedDict

from turnkeep.core.base.value import frozen
from turnkeep.core.model.record import Record, ordinal


class Finding(TypedDict):
    """What one check, the protected files or the host's exit showed."""

    of: str
    """A todo's id, `outcome:ID`, `protect:`, `merge:` or `host:`."""
    status: Literal["passed", "failed", "could_not_run", "flaky"]
    summary: str
    command: str | None
    exit: int | None
    tail: str
    log: str | None
    value: float | None
    tests: NotRequired[str]
    """Their count, in words."""


@frozen
class OutcomeState(Record):
    """An outcome's last check. One that has never been checked has no record."""

    table = "outcomes"

    outcome: str
    proved: bool
    """Whether every turn must keep it passing."""
    finding: Finding
    tree: str
    turn: str | None
    at: float

    @property
    def key(self) -> str:
        return self.outcome

    @property
    def passing(self) -> bool:
        return self.finding["status"] == "passed"


@frozen
class Measurement(Record):
    table = "measurements"
    append_only = True

    outcome: str
    number: int
    value: float
    at: float
    turn: str | None
    commit: str | None
    note: str

    @property
    def key(self) -> str:
        return measurement_key(self.outcome, self.number)


def measurement_key(outcome: str, number: int) -> str:
    return f"{outcome} {ordinal(number)}"
