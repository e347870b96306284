"""Agents in the ledger: each one's state, the workers, and conversations inside a host."""

from typing import NotRequired, TypedDict

from attrs import Factory

from turnkeep.core.base.value import frozen
from turnkeep.core.model.record import Record
from turnkeep.core.model.repository import PersonsFiles


class AllowanceUse(TypedDict):
    window: str
    used_percent: float
    resets_at: float
    host: NotRequired[str]


class Outage(TypedDict):
    """Why a host cannot work, and when it is worth another call."""

    host: str
    kind: str
    """How its last call ended."""
    detail: str
    fix: str
    until: float
    resets: bool
    """Whether the host itself gave that time."""


@frozen
class AgentState(Record):
    """What the ledger knows of one agent."""

    table = "agents"

    agent: str
    root: str
    last_turn: str
    host_call: tuple[str, int] | None = None
    """The turn and number of a call that may still be running."""
    conversation: str | None = None
    """The host's latest conversation."""
    allowances: tuple[AllowanceUse, ...] = ()
    leftovers: dict[str, str] = Factory(dict)
    """The agent's own uncommitted changes, which a later turn may commit."""
    persons_files: PersonsFiles | None = None
    host: str | None = None
    """The label of the host that made the latest call, and has the conversation."""
    prices: dict[str, float] | None = None
    """That host's, at which a later process charges a call that was left behind."""
    outages: list[Outage] | None = None
    """The latest last."""
    has_fallback: bool | None = None
    """Whether its latest run had a fallback."""

    @property
    def key(self) -> str:
        return self.agent


@frozen
class Worker(Record):
    """An agent whose turns join the goal's branch, whichever command judges them."""

    table = "workers"

    agent: str
    root: str
    """The project's root in its worktree, on the machine where it last started."""
    remote: list[str] | None
    """The remote, as that machine names it, and the branch there."""
    parallel_checks: int | None = None
    """As its run was given it, for a `done` that its agent types."""

    @property
    def key(self) -> str:
        return self.agent


@frozen
class Engagement(Record):
    table = "engagements"

    conversation: str
    agent: str
    root: str
    turn: str
    """The latest that it took, which its usage is charged to."""
    resume: str
    """Its `next` command. A hook's environment may differ from the agent's."""
    metered: tuple[int, int, int] | None = None
    """The transcript's `Tokens` when they were last read."""
    pushes: int = 0
    """How often it has been kept going since it took that turn."""
    pushed_at: str | None = None
    """The state of its work at the last of those times."""

    @property
    def key(self) -> str:
        return self.conversation
