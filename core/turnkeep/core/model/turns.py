"""The records of a turn, in the order of its life. Its state follows from which of them exist."""

from typing import Any, Literal, NamedTuple, TypeAlias, TypedDict

from turnkeep.core.base.value import frozen
from turnkeep.core.model.blockers import GateAnswer
from turnkeep.core.model.ids import turn_key
from turnkeep.core.model.outcomes import Finding
from turnkeep.core.model.record import Record, ordinal
from turnkeep.core.model.repository import RepositoryStart

PASSING_RESULTS = ("done", "progress")
CLOSED_BY_TURNKEEP = ("cut_short", "taken_over", "released")
RESULTS = ("done", "progress", "blocked", "wait", "abandoned")

TurnResult: TypeAlias = Literal[
    "done",
    "progress",
    "blocked",
    "wait",
    "abandoned",
    "failed",  # out of attempts
    "cut_short",  # by the budget, or by a host that could not go on
    "taken_over",  # by another agent, after its lease had expired
    "released",  # the host never started
]


class OfTurn(Record):
    turn: str

    @property
    def key(self) -> str:
        return turn_key(self.turn)


@frozen
class Turn(OfTurn):
    table = "turns"
    append_only = True

    turn: str
    todo: str
    agent: str
    revision: int
    reason: str
    replan: bool
    signature: str
    """Of the capture's values."""
    root: str
    tree: str
    at: float
    spared: tuple[str, ...] = ()
    """The person's uncommitted changes, which no commit of this turn may hold."""
    repository: RepositoryStart | None = None


class StoredReport(TypedDict, total=False):
    """Either why the host failed, or what it reported."""

    failure: str
    said: dict[str, str]
    todos: list[dict[str, Any]]
    """The fields of each `NewTodo`."""
    of_role: dict[str, Any]


class Merging(TypedDict):
    """A move of the goal's branch that a lease's holder has been allowed, and may have made."""

    tip: str
    commit: str
    proves: list[str]
    """The outcomes that passed on that commit."""
    noted_tip: str
    """The tip as the ledger knew it then."""


class Place(TypedDict):
    """A finished turn's place in the merge queue."""

    number: int
    machine: str
    closes: str | None
    """The outcome of which it closes a todo."""
    state: Literal["checking", "passed", "failed"]
    base: str | None
    """The git tree that it is merged with."""
    tree: str | None
    """The one that came of that. Both are None while it is being merged."""
    alive_until: float


@frozen
class QueuedWork(Record):
    """How a turn's tree reaches other machines, since nothing unchecked is ever pushed."""

    table = "queued_work"

    agent: str
    pack: str
    """The git objects that the branch lacks, in Base64."""

    @property
    def key(self) -> str:
        return self.agent


@frozen
class Lease(OfTurn):
    """One reserved turn of the budget, from admission to the debit."""

    table = "leases"

    turn: str
    todo: str
    agent: str
    expires_at: float
    granted: float
    """The seconds for which it was last renewed."""
    awake: float | None
    """The awake clock at that renewal. None while the turn waits, which costs no hours."""
    milliseconds: int = 0
    conversation: str | None = None
    written_back: bool = False

    notes_before: int = 0
    """How many notes had been delivered as it opened."""
    answers: tuple[GateAnswer, ...] = ()
    """Those about the whole goal, which it took with it."""

    attempts: int = 0
    """Those that have failed."""
    failure: Finding | None = None
    planned: bool = False
    improved: bool = False

    calls: int = 0
    worked: bool = False
    """Whether a host is known to have worked in it."""
    report: StoredReport | None = None
    """The host's claim, kept until it is judged so that the host is not started again."""
    restarts: int = 0
    """Calls in a row that were lost to a crash, or with their conversation."""
    retries: int = 0
    """Calls in a row that found their host out."""
    retry_at: float | None = None
    """Set while every host is out."""
    waiting_since: float | None = None
    resets_at: float | None = None
    """When the first of them is due back, which `retry_at` is unless the deadline comes sooner."""
    merging: Merging | None = None
    by_run: bool | None = None
    """Whether a `run` holds it, and not an agent that took it with `next`."""
    checkpoint: str | None = None
    """The tree from which the agent's next change is measured."""
    place: Place | None = None


@frozen
class Attempt(Record):
    table = "attempts"
    append_only = True

    turn: str
    number: int
    at: float
    passed: bool
    findings: tuple[Finding, ...]
    note: str | None = None
    calls: int | None = None
    """How many calls of a host the turn had made by then."""
    event: int | None = None
    """The number of the log's last entry then."""

    @property
    def key(self) -> str:
        return f"{turn_key(self.turn)}.{ordinal(self.number)}"


@frozen
class Writeback(OfTurn):
    table = "writebacks"
    append_only = True

    turn: str
    todo: str
    asked: str
    """The result that was claimed, which a replay must repeat."""
    result: TurnResult
    free: bool
    at: float
    note: str = ""
    failure: Finding | None = None
    tree: str | None = None
    commit: str | None = None
    summary: str | None = None
    event: int | None = None
    """The number of its entry in the log. Any question or wait comes straight after."""


@frozen
class WritebackReceipt(OfTurn):
    table = "writeback_receipts"
    append_only = True

    turn: str
    id: str
    at: float


@frozen
class TurnDebit(OfTurn):
    table = "debits"
    append_only = True

    turn: str
    turns: int
    """One, or zero where the reservation was released."""
    at: float


@frozen
class SpendReceipt(OfTurn):
    table = "spend_receipts"
    append_only = True

    turn: str
    id: str
    at: float


class Claim(NamedTuple):
    result: str = "done"
    note: str = ""
    question: str | None = None
    until: float | None = None
    probe: str | None = None
    fault: Finding | None = None
    """It fails the attempt with no check run: a fault of the host, the repository or a merge."""
    summary: str = ""
    """One line on what changed."""
    report: dict[str, Any] | None = None
    """What the host of a role other than work has reported."""
