"""The goal file's signature, which tells whether it still says what was approved."""

from typing import Any

from attrs import fields

from turnkeep.core.base.documents import signature
from turnkeep.core.model.goal import Proposal

# Stored signatures cover these keys even at their defaults. Never add to them: any other key
# counts only where it is set, so a new one leaves every approved goal as it was.
_ALWAYS_SIGNED = {
    "Proposal": {"id", "terms", "todos"},
    "Terms": {"objective", "outcomes", "stop", "protect", "notify", "budget", "turn", "host"},
    "Budget": {"turns", "tokens", "usd", "hours", "window", "allowance_percent"},
    "Window": {"hours", "turns", "tokens", "usd", "working_hours"},
    "TurnRules": {"timeout", "check_timeout", "attempts", "commit"}
    | {"wait_deadline", "patience", "conversation"},
    "HostChoice": {"name", "model", "args", "prices"},
    "Prices": {"input", "output", "cached"},
    "Outcome": {"id", "check", "title", "requirements", "final", "metric"},
    "Metric": {"name", "direction", "target"},
    "PlannedTodo": {"id", "title", "outcome", "check", "after", "priority", "description"}
    | {"acceptance", "status", "owner", "source"},
}


def signature_of(proposal: Proposal) -> str:
    return signature(_signed(proposal))


def _signed(value: Any) -> Any:
    if isinstance(value, tuple):
        return list(map(_signed, value))
    if isinstance(value, str | int | float | None):
        return value
    kind = type(value)
    always = _ALWAYS_SIGNED.get(kind.__name__, ())
    return {
        field.name: _signed(getattr(value, field.name))
        for field in fields(kind)
        if field.name in always or getattr(value, field.name) != field.default
    }
