"""Reviews. One is kept for each tree and revision, so that neither is reviewed twice."""

from typing import TypedDict

from turnkeep.core.base.value import frozen
from turnkeep.core.model.record import Record, ordinal


class ReviewVerdict(TypedDict):
    outcome: str
    requirement: int
    """Its number in that outcome, from 1."""
    text: str
    met: bool
    evidence: str


class ReviewFinding(TypedDict):
    title: str
    evidence: str


@frozen
class Review(Record):
    table = "reviews"

    revision: int
    tree: str
    turn: str
    verdicts: tuple[ReviewVerdict, ...] = ()
    findings: tuple[ReviewFinding, ...] = ()
    failure: str | None = None
    """Why its turn gave no report that could be used."""
    gate: str | None = None
    """Where a person has been asked about it."""
    approved: bool = False
    """Whether they accepted the result in spite of it."""

    @property
    def key(self) -> str:
        return review_key(self.revision, self.tree)

    @property
    def passed(self) -> bool:
        return not (self.failure or self.findings) and all(it["met"] for it in self.verdicts)

    @property
    def clears(self) -> bool:
        return self.passed or self.approved


def review_key(revision: int, tree: str) -> str:
    return f"{ordinal(revision)}.{tree}"
