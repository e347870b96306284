"""Deliveries in the ledger, and what each agent's conversations are known to hold."""

from typing import Literal, TypeAlias, TypedDict

from turnkeep.core.base.value import frozen
from turnkeep.core.model.ids import turn_key
from turnkeep.core.model.record import Record, ordinal

Form: TypeAlias = Literal["json", "text", "prompt"]
"""`next` in JSON or in text, or the standard input of a host under `run`."""


@frozen
class Delivery(Record):
    """One handing of a turn to its agent. The whole document follows from the capture."""

    table = "deliveries"
    append_only = True

    turn: str
    number: int
    at: float
    form: Form
    progressive: bool
    delivery: Literal["full", "delta"]
    digest: str
    """Of the whole document, also when a delta or a first page was sent."""
    paged: bool
    """Whether the rest was left to `context read`."""
    size: int
    output: str
    """Exactly what was sent. `size` is its length in bytes."""

    @property
    def key(self) -> str:
        return delivery_key(self.turn, self.number)


def delivery_key(turn: str, number: int) -> str:
    return f"{turn_key(turn)}.{ordinal(number)}"


class Baseline(TypedDict):
    """The last document that was sent to one conversation, and how much of it arrived."""

    reader: str
    """A host conversation, or `CONVERSATION/SUBAGENT`."""
    turn: str
    form: Form
    digest: str
    held: bool
    awaited: int | None
    """The number of the delivery whose arrival would make it held."""
    seen: list[list[int]]
    """The ranges of the document that arrived in pages."""
    whole_at: float
    """When the conversation last got a whole document. Deltas do not make that any fresher."""
    subagents: list[str]
    """Those at work whose commands cannot be told from the conversation's own."""


@frozen
class Recipient(Record):
    """One agent. Its lists are bounded, and the latest entry comes last."""

    table = "recipients"

    agent: str
    mode: str = ""
    """Of the last delivery."""
    deliveries: int = 0
    documents: tuple[tuple[str, str], ...] = ()
    """The digest and turn of each that a caller may say it holds."""
    baselines: tuple[Baseline, ...] = ()

    @property
    def key(self) -> str:
        return self.agent
