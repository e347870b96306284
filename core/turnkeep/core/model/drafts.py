"""What planning has made of a goal. Until a plan is approved, the goal has no outcome."""

from typing import TypedDict

from attrs import Factory

from turnkeep.core.base.value import frozen
from turnkeep.core.model.changes import ONLY, Pair
from turnkeep.core.model.goal import Proposal
from turnkeep.core.model.record import Record


class Question(TypedDict):
    text: str
    default: str


class Tests(Pair):
    """An empty checkpoint, and one with nothing but a plan's new tests."""

    paths: list[str]
    turn: str


@frozen
class Draft(Record):
    table = "drafts"

    imported: Proposal | None = None
    """What another tool's plan states, which the planner cannot change."""
    limits: dict[str, float] = Factory(dict)
    """As they were last asked for, so that the same command never undoes a later change."""
    replaces: str | None = None
    """The digest of the goal file that the person has said may be replaced."""
    yes: bool = False
    """Whether the command at work takes the defaults and approves, so that no one is needed."""
    questions: tuple[Question, ...] = ()
    questions_gate: str | None = None
    plan: Proposal | None = None
    """The last one that stood its test."""
    tests: Tests | None = None
    written: bool = False
    """Whether that plan is in the person's tree, where they may have edited it."""

    @property
    def key(self) -> str:
        return ONLY
