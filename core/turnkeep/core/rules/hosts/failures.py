"""One table of the ways that a host's call can end. Each host maps its own signals onto it."""

from typing import Literal, NamedTuple

from turnkeep.core.model.goal import Occasion
from turnkeep.core.rules.stalls import backoff

AT_ONCE = 10.0
"""The seconds within which a failure that changed nothing is the host's, and not the work's."""
_SECOND_LOOK = 3600.0
"""A host that only a person can bring back is tried this often, while the others carry the run."""


class Response(NamedTuple):
    step: Literal["judge", "restart", "cut_short", "wait", "ask", "stop"]
    """What follows when no other host can take the turn."""
    words: str = ""
    """They complete "The host ..."."""
    occasion: Occasion | None = None
    """Set when the host is out: the word in `when` for which a fallback takes over."""
    restarts: int = 0
    """How many in a row are free. One more is a failed attempt."""
    fresh: bool = False
    """Whether its conversation is of no more use."""


TABLE: dict[str, Response] = {
    "finished": Response("judge"),
    "failed": Response("judge"),
    "over_budget": Response("cut_short"),
    "interrupted": Response("restart", "was interrupted", restarts=50),
    "conversation_lost": Response("restart", "lost its conversation", restarts=50, fresh=True),
    "context_overflow": Response("restart", "overflowed its context", restarts=2, fresh=True),
    "no_capacity": Response("wait", "has no capacity", "limit"),
    "usage_limit": Response("wait", "has reached its usage limit", "limit"),
    "down": Response("wait", "cannot reach its provider", "down"),
    "quota_exhausted": Response("ask", "has used up its quota, and names no reset", "limit"),
    "failed_at_once": Response("ask", "fails at once, and changes nothing", "down"),
    "unavailable": Response("stop", "cannot run", "down"),
}


def out_until(kind: str, resets_at: float | None, now: float, tries: int) -> tuple[float, bool]:
    """When to call the host again, and whether it said so itself. Without that, back off."""
    if resets_at is not None and resets_at > now:
        return resets_at, True
    return now + (backoff(tries) if TABLE[kind].step == "wait" else _SECOND_LOOK), False
