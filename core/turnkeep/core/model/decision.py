"""The shapes of a decision and of its brief. A member that is not required is left out if blank."""

from typing import Literal, NotRequired, TypedDict

from turnkeep.core.model.blockers import GateAnswer

HELD_OUT_CHECK = "(held out: you can neither see nor run it)"


class MeterStatement(TypedDict):
    limit: float | None
    spent: float
    reserved: NotRequired[int]
    unmetered: NotRequired[int]
    """The paid turns whose host did not report it."""
    partial: NotRequired[bool]
    """A host has used more than it reported."""


class ShownFailure(TypedDict):
    summary: str
    tail: str
    of: NotRequired[str]


class StatedMetric(TypedDict):
    name: str
    direction: Literal["lower", "higher"]
    target: float


class StatedOutcome(TypedDict):
    id: str
    check: str
    requirements: list[str]
    proved: NotRequired[bool]
    title: NotRequired[str]
    final: NotRequired[bool]
    keep: NotRequired[bool]
    metric: NotRequired[StatedMetric | None]
    new_requirements: NotRequired[list[int]]
    """The places, from 1, of those that were added since an agent last worked on it."""


class Acceptance(TypedDict):
    revision: int
    scope: str
    sources: list[str]
    outcomes: list[StatedOutcome]
    failures: list[ShownFailure]


class StatedTodo(TypedDict):
    id: str
    title: str
    description: NotRequired[str]
    criteria: NotRequired[list[str]]
    check: NotRequired[str | None]
    outcome: NotRequired[str | None]
    by_agent: NotRequired[bool]
    set_aside: NotRequired[str]
    """The ref of earlier work on it, which the turn starts from."""


class Measured(TypedDict):
    value: float
    turn: NotRequired[str | None]
    commit: NotRequired[str | None]
    note: NotRequired[str]


class Measurements(TypedDict):
    best: Measured
    since: list[Measured]


class WorkContext(TypedDict):
    objective: str
    stop: list[str]
    protect: list[str]
    todo: StatedTodo | None
    acceptance: Acceptance
    instructions: list[str]
    answers: list[GateAnswer]
    measurements: dict[str, Measurements]


class PastTurn(TypedDict):
    turn: str
    todo: str
    result: str
    note: NotRequired[str]
    commit: NotRequired[str | None]
    failure: NotRequired[ShownFailure | str | None]
    """In a brief, it is text."""
    whole: NotRequired[str]
    """In a brief, the pointer to a note that was shortened."""


class History(TypedDict):
    turns: int
    best: PastTurn | None
    setbacks: int
    since: list[PastTurn]
    earlier: list[PastTurn]


class PastNote(TypedDict):
    by: str
    text: str
    whole: NotRequired[str]


class Notes(TypedDict):
    count: int
    delivered: int
    recent: list[PastNote]


class FailedTurn(TypedDict):
    turn: str
    note: str
    failure: ShownFailure | None


class Section(TypedDict):
    acceptance: Acceptance | dict[str, str]
    """Or a reference to the work context's, where the two are equal."""


class TodoSummary(Section):
    total: int
    done: int
    open: int
    next: list[StatedTodo]


class Planning(Section):
    attempts: int


class Replan(Section):
    failures: list[FailedTurn]


class Decision(TypedDict):
    format: int
    decision: str
    reason: str
    goal: str
    agent: str
    revision: int
    at: float
    turn: str | None
    todo: str | None
    budget: dict[str, MeterStatement]
    work: WorkContext
    todos: TodoSummary
    history: History
    notes: Notes
    planning: NotRequired[Planning]
    replan: NotRequired[Replan]


class Brief(TypedDict):
    objective: str
    todo: StatedTodo
    left: dict[str, float]
    stop: NotRequired[list[str]]
    protect: NotRequired[list[str]]
    outcome: NotRequired[StatedOutcome | None]
    failing: NotRequired[ShownFailure | None]
    keep_passing: NotRequired[dict[str, str]]
    outcomes: NotRequired[list[str]]
    instructions: NotRequired[list[str]]
    answers: NotRequired[list[GateAnswer]]
    replan: NotRequired[list[FailedTurn]]
    measurements: NotRequired[Measurements | None]
    best: NotRequired[PastTurn | None]
    since: NotRequired[list[PastTurn]]
    notes: NotRequired[list[PastNote]]
