"""The goal's own records: its running totals, revisions, notes and log."""

from typing import Literal, NotRequired, TypedDict, cast

from attrs import Factory, asdict

from turnkeep.core.base.value import frozen
from turnkeep.core.model.goal import Terms
from turnkeep.core.model.record import Record, ordinal

HEAD = "head"


class Verification(TypedDict):
    """The last time that the outcomes were checked together."""

    tree: str
    passed: bool
    at: float
    exam_changes: list[str]
    """Unprotected files that the checks rest on, which were changed or deleted on the way."""
    amended: NotRequired[list[str]]
    """The changes to an open exam without which the checks fail."""


class UnseenRequirements(TypedDict):
    revision: int
    """Only a turn of this revision, or a later one, has them in its brief."""
    requirements: list[str]


class Branch(TypedDict):
    """The goal's branch, once workers have been started."""

    tip: str
    tree: str | None
    """The tip's fingerprint."""
    clone: str
    """Where it was started."""
    remote: list[str] | None
    """The name of the remote, and of the branch there."""
    workers: NotRequired[int]
    setup: NotRequired[str | None]
    """These two are as the last run was given them."""
    unjoined: NotRequired[int]
    """Turns whose work did not reach it, since a todo's last did."""


class Denial(TypedDict):
    """What a host refused to run for the agent."""

    calls: list[str]
    table: str | None
    """Where in the goal file `allow` would let them run. None if that host takes no such key."""


class LogEntry(TypedDict):
    """An `Event` as it is printed and sent."""

    number: int
    at: float
    event: str
    text: str
    turn: str | None
    todo: str | None
    agent: str | None


class Notice(TypedDict):
    """An event that one route has yet to take."""

    route: str
    event: LogEntry
    tries: int
    due_at: float | None
    """None once it is given up."""
    fault: str | None


class Stop(TypedDict):
    """Why a run ended that the person did not end."""

    reason: str
    fix: str
    exit: int
    at: float
    agent: str
    turns: int
    """How many had been opened. A later one makes this history."""


@frozen
class Head(Record):
    table = "goals"

    root: str
    machine: str
    home_agent: str
    """The default agent of `root`, which keeps its name when the project moves."""
    revision: int = 0
    paused: bool = False
    clock: float = 0.0
    """The ledger's time at its last write."""
    wall: float = 0.0
    """What the wall clock said then."""

    turns: int = 0
    events: int = 0
    gates: int = 0
    notes: int = 0
    notes_delivered: int = 0
    measurements: int = 0

    spent: dict[str, int] = Factory(dict)
    unmetered: dict[str, int] = Factory(dict)
    """For each unit, the paid turns whose host did not report it."""
    todos: dict[str, int] = Factory(dict)
    """As `rules.todos.tally` counts them."""

    verification: Verification | None = None
    branch: Branch | None = None
    best_turn: str | None = None
    setbacks: int = 0
    """Turns that did not pass since the best one."""
    best_measurements: dict[str, int] = Factory(dict)
    recent_failures: tuple[str, ...] = ()
    """Marks of the checks that failed lately, each with its tree."""
    idle_turns: int = 0
    planning_turns: int = 0

    settings: dict[str, str] = Factory(dict)
    settings_revision: int = 0

    collected_through: str = ""
    """The key of the last turn whose files `store gc` may have removed."""
    exhausted_at_revision: int = 0
    outbox: tuple[LogEntry, ...] | None = None
    """Events to tell the person of, until each is a notice for every route."""
    notices: list[Notice] | None = None
    stop: Stop | None = None
    left_out: dict[str, str] | None = None
    """The agents' files that no commit holds, each with the reason."""
    check_outputs: list[str] | None = None
    """Files under `protect` that the checks write themselves."""
    unseen: dict[str, UnseenRequirements] | None = None
    """By outcome, the requirements that were added and that no agent has worked to."""
    counted_at_revision: int | None = None
    """The last revision whose tests have been counted."""
    pull_request: dict[str, str] | None = None
    hosts: dict[str, dict[str, int]] | None = None
    """The total of every turn's `TurnUsage.hosts`."""
    denied: dict[str, Denial] | None = None
    """By work, for the latest few that are not finished."""
    last_review: str | None = None
    """Its key."""
    review_rounds: int | None = None
    """The reviews since one last cleared the goal, or a person last answered about one."""
    passed_before_work: bool | None = None
    """Whether the checks all passed when they were first run, and none has failed since."""
    set_aside: dict[str, str] | None = None
    """By work that a gate or a wait stopped, the ref that its next turn starts from."""

    @property
    def key(self) -> str:
        return HEAD

    @property
    def notices_due(self) -> list[float]:
        return [each["due_at"] for each in self.notices or () if each["due_at"] is not None]

    def time(self, wall: float) -> float:
        """The ledger's time. After the clock is set back, it goes on from where it was."""
        return wall if wall >= self.clock else self.clock + max(0.0, wall - self.wall)


@frozen
class Event(Record):
    table = "events"
    append_only = True

    number: int
    at: float
    event: str
    text: str
    turn: str | None = None
    todo: str | None = None
    agent: str | None = None

    @property
    def entry(self) -> LogEntry:
        return cast(LogEntry, asdict(self))

    @property
    def key(self) -> str:
        return ordinal(self.number)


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
    weakened: list[str] | None = None
    """How it made the goal easier."""

    @property
    def key(self) -> str:
        return ordinal(self.number)

    def file_in(self, root: str) -> str:
        return self.file if self.file.startswith("/") else f"{root}/{self.file}"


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
