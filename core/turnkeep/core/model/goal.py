"""A goal as a person states it. The fields are the keys of `turnkeep.toml`."""

from typing import Literal, NewType, TypeAlias

from attrs import field

from turnkeep.core.base.value import frozen

MAX_GOAL_FILE_BYTES = 16 * 1024 * 1024
MAX_TODOS = 100_000
MAX_PARALLEL_CHECKS = 256
GOAL_FILE = "turnkeep.toml"

Seconds = NewType("Seconds", float)
"""Written as a duration, such as "90m"."""

TodoStatus: TypeAlias = Literal["open", "done", "dropped", "deferred"]


@frozen
class Window:
    """A limit on what may be spent within any stretch of `hours`."""

    hours: float
    turns: int | None = None
    tokens: int | None = None
    usd: float | None = None
    working_hours: float | None = None


@frozen
class Budget:
    turns: int = 25
    tokens: int | None = None
    usd: float | None = None
    hours: float | None = None
    window: Window | None = None
    allowance_percent: float | None = None
    """Wait once this much of a subscription's allowance is used."""


@frozen
class TurnRules:
    timeout: Seconds = Seconds(3600.0)
    check_timeout: Seconds = Seconds(7200.0)
    attempts: int = 3
    commit: bool = False
    wait_deadline: Seconds = Seconds(86400.0)
    patience: int = 15
    """Turns on one piece of work that may change files with nothing to show for it."""
    conversation: Literal["fresh", "continue"] = "fresh"
    commit_message: str = "{summary}"
    commit_allow: tuple[str, ...] = ()
    """Globs of new files that would otherwise be left out of a commit."""
    parallel_checks: int = 1


@frozen
class ProofRules:
    exam: Literal["fixed", "open"] | None = None
    """See `Terms.exam_is_fixed`."""
    exam_files: tuple[str, ...] = ()
    """Globs that are added to what is inferred or, after `!`, taken from it."""
    junit: str | None = None
    setup: str | None = None
    runs: int | None = None
    sandbox: bool = False


@frozen
class WorkerRules:
    setup: str | None = None
    copy: tuple[str, ...] = ()
    """Globs of ignored files that each worktree gets, and no commit does."""


@frozen
class Prices:
    """Dollars for a million tokens."""

    input: float
    output: float
    cached: float | None = None
    """As `input` when left out."""


def _lowered(name: str | None) -> str | None:
    return name and name.lower()


@frozen
class HostChoice:
    name: str | None = field(default=None, converter=_lowered)
    model: str | None = None
    args: tuple[str, ...] = ()
    prices: Prices | None = None
    command: str | None = None
    acp: str | None = None
    """At most one of `name`, `command` and `acp` says which program it is."""
    busy: str | None = None
    """A regular expression. A command that fails with such output has no capacity."""
    allow: tuple[str, ...] = ()

    @property
    def names_program(self) -> bool:
        return (self.name, self.command, self.acp) != (None, None, None)


Occasion: TypeAlias = Literal["limit", "down", "stall"]


@frozen
class Fallback(HostChoice):
    when: tuple[Occasion, ...] = ("limit", "down")


@frozen
class ReviewRules(HostChoice):
    """Where it names no program, the goal's host reviews."""

    rounds: int = 3


@frozen
class Metric:
    name: str
    direction: Literal["lower", "higher"]
    """Which way is better."""
    target: float


@frozen
class Outcome:
    id: str
    check: str
    title: str = ""
    requirements: tuple[str, ...] = ()
    final: bool = False
    metric: Metric | None = None
    held_out: str | None = None
    """A folder outside the project, whose files only this check sees."""
    keep: bool = False
    """It passes before the work, and must go on passing."""


@frozen
class PlannedTodo:
    id: str
    title: str
    outcome: str | None = None
    check: str | None = None
    after: tuple[str, ...] = ()
    priority: int = 0
    description: str = ""
    acceptance: tuple[str, ...] = ()
    """Prose for the agent. It is never run."""
    status: TodoStatus = "open"
    """How it starts. `done` is a claim, and no proof."""
    owner: Literal["agent", "person"] = "agent"
    source: str | None = None
    """Its id in the plan that it was imported from."""


@frozen
class Terms:
    """All of a goal but its id and its todos: what a revision holds."""

    objective: str
    outcomes: tuple[Outcome, ...]
    stop: tuple[str, ...] = ()
    protect: tuple[str, ...] = ()
    notify: str | None = None
    budget: Budget = Budget()
    turn: TurnRules = TurnRules()
    host: HostChoice = HostChoice()
    proof: ProofRules = ProofRules()
    fallbacks: tuple[Fallback, ...] = ()
    review: ReviewRules | None = None
    workers: WorkerRules = WorkerRules()

    @property
    def exam_is_fixed(self) -> bool:
        """Whether a check must also pass on the exam as it was approved."""
        return self.proof.exam == "fixed" or (self.proof.exam is None and bool(self.protect))

    @property
    def hosts(self) -> dict[str, HostChoice]:
        """Each by its key in the goal file."""
        fallbacks = {f"fallback[{place}]": each for place, each in enumerate(self.fallbacks, 1)}
        return {"host": self.host, **fallbacks, **({"review": self.review} if self.review else {})}

    def outcome(self, outcome_id: str | None) -> Outcome | None:
        return next((outcome for outcome in self.outcomes if outcome.id == outcome_id), None)


@frozen
class Proposal:
    """A goal file's contents, which change nothing until they are applied."""

    id: str | None
    terms: Terms
    todos: tuple[PlannedTodo, ...] = ()
