"""A turn's role, which follows from the name of its work."""

from typing import Literal, TypeAlias

Role: TypeAlias = Literal["plan", "work", "review"]

PLAN = "plan:"
REVIEW = "review:"
"""No todo has such a name, since an id holds no colon."""

PLAN_IS_READY = "The plan awaits approval. An answer sends it back, and says what to change."
"""The question of the gate at which a tested plan waits."""
TITLES = {PLAN: "Plan the goal", REVIEW: "Review the result"}
_ROLES: dict[str, Role] = {PLAN: "plan", REVIEW: "review"}


def role_of(work: str | None) -> Role:
    return _ROLES.get(work or "", "work")
