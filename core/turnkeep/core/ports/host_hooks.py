"""What a host's hooks tell of a conversation, what they are answered, and its transcript."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol, TypeAlias

from turnkeep.core.base.program import Query
from turnkeep.core.base.value import frozen
from turnkeep.core.ports.host import Tokens

EventKind: TypeAlias = Literal[
    "started",  # the host started up with a new conversation
    "resumed",
    "cleared",  # or began again in any other way
    "compacting",
    "compacted",  # and about to go on
    "tools_used",
    "subagent_started",
    "subagent_stopped",
    "stopping",
    "ended",
]


class Conversation(NamedTuple):
    """As a host's hook names it."""

    host: str
    id: str
    transcript: str | None


class HookEvent(NamedTuple):
    kind: EventKind
    conversation: Conversation
    subagent: str | None = None
    subagents_pass_as_parent: bool = False
    """Whether a subagent's commands bear nothing but its parent's conversation."""
    shown: Sequence[str] = ()
    """The whole outputs of tools, as the model saw them."""
    shown_later: bool = False
    """Whether an answer of ours was just printed, which only the next event can show."""


class HookAnswer(NamedTuple):
    context: str | None = None
    """For the model to read."""
    instead_of_stopping: str | None = None
    wants_next_tools: bool = False
    """Whether the next use of tools is of interest, whatever it is."""


@frozen
class ReadTranscript(Query[Tokens | None]):
    """All that a conversation and its subagents have used, or None if nothing is recorded."""

    host: str
    path: str


class Transcripts(Protocol):
    def __call__(self, host: str, path: str) -> Tokens | None: ...
