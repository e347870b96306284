"""LoopX's acceptance JSON: an objective, and criteria that each have a command."""

from typing import Any

from turnkeep.adapters.plans.record import Record
from turnkeep.core.model.goal import Outcome
from turnkeep.core.model.plans import Plan

_LEFT_OUT = {
    "validation_timeout_seconds": "The criteria's own timeouts; turn.check_timeout holds for all.",
    "validation_files": "The criteria's file hashes; name those files in `protect`.",
}


def recognises(value: dict[str, Any]) -> bool:
    return "criteria" in value and ("objective" in value or "bindings" in value)


def read(value: Any) -> Plan:
    acceptance = Record(value, "")
    criteria = list(acceptance.records("criteria", required=True))
    left_out = [
        what for key, what in _LEFT_OUT.items() if any(it.values.get(key) for it in criteria)
    ]
    if acceptance.values.get("bindings"):
        left_out.append("The bindings to LoopX's todos; every criterion holds for the whole goal.")
    return Plan(
        "loopx-acceptance",
        objective=acceptance.text("objective"),
        outcomes=tuple(
            Outcome(
                it.text("id"), it.command("validation_argv"), requirements=it.texts("description")
            )
            for it in criteria
        ),
        stop=acceptance.texts("non_goals"),
        left_out=tuple(left_out),
    )
