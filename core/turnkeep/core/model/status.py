"""The shapes of what people are shown: the status, and a todo."""

from typing import Literal, NotRequired, TypedDict

from turnkeep.core.base.commands import Command, MergeCommand
from turnkeep.core.model.agents import AllowanceUse
from turnkeep.core.model.changes import FileChange
from turnkeep.core.model.decision import MeterStatement, StatedMetric
from turnkeep.core.model.head import Stop, Verification
from turnkeep.core.model.outcomes import Finding
from turnkeep.core.model.reviews import ReviewFinding


class CheckEvidence(Finding):
    turn: str | None
    at: float


class OutcomeStatus(TypedDict):
    id: str
    title: str
    state: str
    requirements: list[str]
    check: str
    metric: StatedMetric | None
    best: float | None
    evidence: CheckEvidence | None


class TodoCounts(TypedDict):
    total: int
    done: int
    claimed: int
    open: int
    dropped: int


class WindowStatus(TypedDict):
    length_hours: float
    meters: dict[str, MeterStatement]


class OpenGate(TypedDict):
    id: str
    question: str
    todo: str
    files: NotRequired[list[str]]
    diff: NotRequired[str]
    approve: NotRequired[Command]
    """These three are there when the gate carries a change to the exam."""


class OpenWait(TypedDict):
    todo: str
    until: float | None
    probe: str | None
    deadline: NotRequired[float | None]
    gate: NotRequired[str | None]


class OpenTurnStatus(TypedDict):
    turn: str
    todo: str
    agent: str
    attempts: int
    expired: bool


class HostStatus(TypedDict):
    host: str
    spent: dict[str, float]
    """A turn that was handed over counts for each host that worked in it."""
    partial: bool
    out: str | None
    """Why it cannot work now."""
    until: float | None


class DeniedStatus(TypedDict):
    todo: str
    calls: list[str]
    fix: str | None


class UndeliveredStatus(TypedDict):
    route: str
    event: str
    fault: str
    tries: int
    retry_at: float | None


class BranchStatus(TypedDict):
    name: str
    remote: str | None
    tip: str
    merged: bool
    merge: MergeCommand
    run: Command


class RequirementStatus(TypedDict):
    outcome: str
    requirement: int
    """Its number in that outcome, from 1."""
    text: str
    standing: Literal["met", "unmet", "not_examined"]
    """By a review. One that is not examined rests on its outcome's check alone."""
    evidence: str | None


class ReviewStatus(TypedDict):
    required: bool
    state: Literal["none", "passed", "vetoed", "failed", "approved", "stale"]
    """`approved` is a person's, in spite of the review. `stale` is of another tree or revision."""
    reason: str
    turn: str | None
    findings: list[ReviewFinding]
    gate: str | None
    approve: Command | None
    """While that gate is open."""


class Status(TypedDict):
    goal: str
    objective: str
    root: str
    revision: int
    now: float
    state: str
    reason: str
    until: float | None
    running: bool
    """Whether a run is alive on this machine."""
    interrupted: bool
    """Whether the run that holds an open turn is gone."""
    stopped: Stop | None
    stale: bool
    proof: Verification | None
    amended: list[str]
    changes: dict[str, int]
    """The files that agents have changed, counted by how."""
    left_out: dict[str, str]
    branch: BranchStatus | None
    file_differs: bool
    outcomes: list[OutcomeStatus]
    requirements: list[RequirementStatus]
    review: ReviewStatus | None
    """None for a goal that needs none and has had none."""
    passed_before_work: bool
    """Then the checks do not test the objective, and `plan` drafts some that do."""
    plan: Command | None
    todos: TodoCounts
    budget: dict[str, MeterStatement]
    raise_limit: Command | None
    window: WindowStatus | None
    allowances: list[AllowanceUse]
    hosts: list[HostStatus]
    denied: list[DeniedStatus]
    undelivered: list[UndeliveredStatus]
    gates: list[OpenGate]
    waits: list[OpenWait]
    open_turns: list[OpenTurnStatus]
    then: Command | MergeCommand


class ReportedCommit(TypedDict):
    commit: str
    turn: str
    summary: str


class ReportedNote(TypedDict):
    turn: str | None
    text: str


class ReportedQuestion(TypedDict):
    id: str
    question: str
    answer: str | None


class GoalReport(Status):
    """A list of the goal's history holds only its latest entries, and `omitted` counts the rest."""

    claimed: list[str]
    """The todos that were taken on an agent's or a person's word."""
    files: list[FileChange]
    commits: list[ReportedCommit]
    notes: list[ReportedNote]
    questions: list[ReportedQuestion]
    weakened: list[str]
    omitted: dict[str, int]


class TodoEntry(TypedDict):
    id: str
    title: str
    state: str
    after: list[str]
    proved: NotRequired[bool]
    held: NotRequired[str | None]
    outcome: NotRequired[str | None]
    check: NotRequired[str | None]
    priority: NotRequired[int]
    description: NotRequired[str]
    acceptance: NotRequired[list[str]]
    source: NotRequired[str | None]
    turn: NotRequired[str | None]
