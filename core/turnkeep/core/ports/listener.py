"""The listener's port: whoever watches a run."""

from typing import NotRequired, Protocol, TypedDict

from turnkeep.core.base.program import Query
from turnkeep.core.base.value import frozen
from turnkeep.core.model.decision import MeterStatement


class RunEntry(TypedDict):
    """What a run says. An entry of `progress` is fleeting: only a terminal shows it."""

    event: str
    text: NotRequired[str]
    at: NotRequired[float]
    number: NotRequired[int]
    turn: NotRequired[str | None]
    todo: NotRequired[str | None]
    agent: NotRequired[str | None]
    state: NotRequired[str]
    until: NotRequired[float | None]
    host: NotRequired[str]
    seconds: NotRequired[float]
    budget: NotRequired[dict[str, MeterStatement]]
    lines: NotRequired[list[str]]


@frozen
class Announce(Query[None]):
    entry: RunEntry


class Listener(Protocol):
    def hear(self, entry: RunEntry) -> None: ...
