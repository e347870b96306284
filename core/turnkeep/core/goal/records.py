"""What the ledger holds of the goal itself: its terms, how its outcomes stand, and its notes."""

from typing import Literal, TypedDict

from turnkeep.core.goal.spec import Terms
from turnkeep.core.ledger.effects import require
from turnkeep.core.ledger.head import Head
from turnkeep.core.ledger.record import Record, ordinal
from turnkeep.core.program import Steps
from turnkeep.core.value import frozen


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


@frozen
class Revision(Record):
    table = "revisions"
    append_only = True

    number: int
    at: float
    terms: Terms
    file: str
    """The goal file's path, from the root if it is under it."""
    file_digest: str
    signature: str
    """Of the file's values, todos included, so that a changed comment is no change."""
    seal: str | None
    """The name of the protected files' seal."""
    exam_seal: str | None
    """The same for the files that the checks evidently rest on, protected or not."""

    @property
    def key(self) -> str:
        return ordinal(self.number)

    def file_in(self, root: str) -> str:
        return self.file if self.file.startswith("/") else f"{root}/{self.file}"


@frozen
class Standing(Record):
    """An outcome's last check. One that has never been checked has no standing."""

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


@frozen
class Note(Record):
    table = "notes"
    append_only = True

    number: int
    at: float
    by: Literal["person", "agent"]
    text: str

    @property
    def key(self) -> str:
        return ordinal(self.number)


def current_revision(head: Head) -> Steps[Revision]:
    return require(Revision, ordinal(head.revision))
