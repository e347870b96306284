"""One carrier: equal copies of the acceptance are written once, in the work context.

Neither function changes the decision that it is given.
"""

from collections.abc import Mapping
from typing import Any, cast

from turnkeep.core.base.documents import JsonObject, same
from turnkeep.core.base.problem import Refused
from turnkeep.core.model.decision import Decision

CARRIER = "/work/acceptance"
_BORROWERS = ("planning", "replan", "todos")


def share(decision: Decision) -> Decision:
    """Replace each exact copy of the carrier with a reference to it."""
    carrier, shared = _carrier(decision), cast(JsonObject, dict(decision))
    for section in _BORROWERS:
        if carrier is not None and same(_acceptance(decision, section), carrier):
            shared[section] = shared[section] | {"acceptance": {"$ref": CARRIER}}
    return cast(Decision, shared)


def expand(decision: Mapping[str, Any]) -> JsonObject:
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


def _carrier(decision: Mapping[str, Any]) -> JsonObject | None:
    acceptance = _acceptance(decision, "work")
    usable = isinstance(acceptance, dict) and acceptance and not _is_reference(acceptance)
    return acceptance if usable else None


def _acceptance(decision: Mapping[str, Any], section: str) -> Any:
    members = decision.get(section)
    return members.get("acceptance") if isinstance(members, dict) else None


def _is_reference(value: Any) -> bool:
    return isinstance(value, dict) and "$ref" in value
