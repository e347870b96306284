"""The exam: what a goal's checks rest on, as a person approved it, and what they have reported."""

from typing import TypedDict

from attrs import Factory

from turnkeep.core.base.value import frozen
from turnkeep.core.model.outcomes import Finding
from turnkeep.core.model.record import Record

EXAM = "exam"
EXAM_OWNER = "revision-exam"
"""Its checkpoints are never collected."""


@frozen
class Exam(Record):
    """A goal that was approved in the first format has none until its next `apply`."""

    table = "exams"

    globs: tuple[str, ...]
    seal: str | None
    """It tells which files have changed since."""
    checkpoint: str | None
    """The approved files, protected ones included. None on a machine with no git."""
    unapproved: dict[str, str] = Factory(dict)
    """How files differed from the checkpoint already when the seal was made."""
    held_out: dict[str, str] = Factory(dict)
    """The checkpoint of each outcome's held-out folder."""
    running_tests: tuple[str, ...] = ()
    """The outcomes' checks that evidently run tests."""
    packs: dict[str, str] = Factory(dict)
    """For other machines, the name in the archive of each of those checkpoints."""

    @property
    def key(self) -> str:
        return EXAM


@frozen
class CheckHistory(Record):
    """What one command has shown during the goal."""

    table = "checks"

    command_hash: str
    has_failed: bool = False
    reports_tests: bool = False
    exam: str | None = None
    """The checkpoint of the approved exam in which `tests` were seen."""
    tests: dict[str, int] = Factory(dict)
    """How many cases each test has."""
    failed_at_start: int | None = None

    @property
    def key(self) -> str:
        return self.command_hash


@frozen
class HeldOutRun(Record):
    """All that a held-out check last showed. Only a person may read it."""

    table = "held_out_runs"

    outcome: str
    finding: Finding

    @property
    def key(self) -> str:
        return self.outcome


class Amendment(TypedDict):
    """A change to the exam or to protected files, which a person may approve."""

    paths: list[str]
    before: str
    after: str
    diff: str
