"""One carrier: equal copies of the acceptance are written once, in the work context.

Neither function changes the decision that it is given.
"""

from typing import Any

from turnkeep.core.base.documents import Document, same
from turnkeep.core.base.problem import Refused

CARRIER = "/work/acceptance"
_BORROWERS = ("planning", "replan", "todos")


def share(decision: Document) -> Document:
    """Replace each exact copy of the carrier with a reference to it."""
    carrier = _carrier(decision)
    if carrier is None:
        return decision
    return decision | {
        section: decision[section] | {"acceptance": {"$ref": CARRIER}}
        for section in _BORROWERS
        if same(_acceptance(decision, section), carrier)
    }


def expand(decision: Document) -> Document:
    """Replace each reference with the carrier. One that leads anywhere else is refused."""
    carrier = _carrier(decision)
    expanded = dict(decision)
    for section in ("work", *_BORROWERS):
        acceptance = _acceptance(decision, section)
        if not _is_reference(acceptance):
            continue
        if carrier is None or acceptance != {"$ref": CARRIER}:
            raise Refused(
                "bad_reference",
                f"The reference at /{section}/acceptance does not lead to an acceptance "
                f"at {CARRIER}.",
                "Use the decision exactly as turnkeep printed it.",
            )
        expanded[section] = decision[section] | {"acceptance": carrier}
    return expanded


def _carrier(decision: Document) -> Document | None:
    acceptance = _acceptance(decision, "work")
    usable = isinstance(acceptance, dict) and acceptance and not _is_reference(acceptance)
    return acceptance if usable else None


def _acceptance(decision: Document, section: str) -> Any:
    members = decision.get(section)
    return members.get("acceptance") if isinstance(members, dict) else None


def _is_reference(value: Any) -> bool:
    return isinstance(value, dict) and "$ref" in value
