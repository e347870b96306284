"""The host's port. An adapter starts the program and reports facts; the core decides on them."""

from typing import Literal, NamedTuple, Protocol, TypeAlias

from turnkeep.core.base.program import Action, Query
from turnkeep.core.base.value import frozen
from turnkeep.core.model.goal import HostChoice
from turnkeep.core.model.roles import Role


class CallId(NamedTuple):
    """One start of the host. A number is never used twice, even after a crash."""

    turn: str
    number: int


class HostTraits(NamedTuple):
    name: str
    reports_tokens: bool
    """Whether it does so as it goes. A command host may only put usage in its report."""
    reports_usd: bool
    structured: bool
    """Whether the report is the agent's structured answer, and not a file that it writes."""
    warnings: tuple[str, ...] = ()
    takes_allow: bool = True
    """Whether it honours `RunHost.allow`."""


class Tokens(NamedTuple):
    """Disjoint counts, subagents included."""

    input: int = 0
    """Not read from the cache; tokens written to it count here."""
    cached: int = 0
    output: int = 0


class Allowance(NamedTuple):
    """One window of a subscription."""

    window: str
    used_percent: float
    resets_at: float | None


EndingKind: TypeAlias = Literal[
    "finished",  # a clean exit
    "failed",  # any exit that is none of the others
    "failed_at_once",  # the core's word for a failure in which nothing was done
    "interrupted",  # ended by `end`, or gone without a trace of how
    "no_capacity",  # exit 75, overload, or a plain rate limit
    "down",  # the provider cannot be reached, or its stream was dropped
    "usage_limit",  # a subscription's limit, with `resets_at` where the host gave one
    "quota_exhausted",  # no credit left, and no reset
    "unavailable",  # missing, not signed in, or its model is refused
    "conversation_lost",  # the conversation to resume does not exist
    "context_overflow",  # the conversation no longer fits the model
    "over_budget",  # the host stopped itself at `usd_left`
]


class Ending(NamedTuple):
    kind: EndingKind
    detail: str = ""
    """What happened, for a person, with the end of the output after a failure."""
    report: bytes | None = None
    """What the agent reported, not yet validated; cut one byte past `MAX_REPORT_BYTES`."""
    resets_at: float | None = None
    fix: str = ""


class HostNews(NamedTuple):
    """All that is known of one call so far. Counts cover that call alone, and never fall."""

    tokens: Tokens | None = None
    """None while the host has reported no usage."""
    usd: float | None = None
    conversation: str | None = None
    compacted: bool = False
    allowances: tuple[Allowance, ...] = ()
    denied: tuple[str, ...] = ()
    """Tool calls that the host refused to run."""
    lines: tuple[str, ...] = ()
    """The latest few lines of activity, for a person."""
    ending: Ending | None = None
    """None while it runs."""
    partial: bool = False
    """Whether the host has used more than it reports."""


@frozen
class FindHost(Query[str]):
    """The name of the host to use where nobody has named one."""

    besides: tuple[str, ...] = ()
    """The fallbacks, which lead only where nothing else is installed."""


@frozen
class InspectHost(Query[HostTraits]):
    host: HostChoice
    sign_in: bool = False
    """Also ask the host whether it is signed in, which calls no model."""


@frozen
class RunHost(Action[None]):
    """Start the host in its own process group, and return at once."""

    call: CallId
    todo: str
    agent: str
    root: str
    prompt: str
    capture: str
    """The path of the turn's capture."""
    resume: str | None = None
    """The conversation to continue."""
    usd_left: float | None = None
    """For a host that can stop itself."""
    checks: tuple[str, ...] = ()
    """The check commands of this turn, which the host should let the agent run."""
    opts_out: bool = False
    """Whether the host inherits the single opt-out of delivery."""
    allow: tuple[str, ...] = ()
    """Further commands that the person lets the agent run. `*` stands for any text."""
    host: HostChoice = HostChoice()
    role: Role = "work"
    """It says what shape the report has."""
    environment: tuple[tuple[str, str], ...] = ()
    """What a copy of the tree needs, where `root` is one."""


@frozen
class AwaitHost(Query[HostNews]):
    """Wait until the call ends or reports more usage, for `seconds` at most."""

    call: CallId
    seconds: float


@frozen
class EndHost(Action[HostNews]):
    """End the call and all that it started, also if a process that has since died began it.

    The news always has an ending: the call's own if it is known to have come to one.
    """

    call: CallId


class _Calls(Protocol):
    def start(self, goal: str, run: RunHost) -> None: ...

    def wait(self, goal: str, call: CallId, seconds: float) -> HostNews: ...

    def end(self, goal: str, call: CallId) -> HostNews: ...

    def close(self) -> None:
        """End every call that this object started."""


class Host(_Calls, Protocol):
    """One host's driver."""

    def inspect(self) -> HostTraits:
        """Raises `HostUnavailable` when it is plain that the host cannot run."""

    def require_sign_in(self) -> None:
        """Raises `HostUnavailable` if the host says that it is signed out."""


class Hosts(_Calls, Protocol):
    """Every host. A call is followed and ended by the one that made it."""

    def find(self, besides: tuple[str, ...]) -> str: ...

    def inspect(self, host: HostChoice, sign_in: bool) -> HostTraits: ...
