"""The JSON Schema of the agent's structured answer. The core validates what comes back."""

from collections.abc import Mapping
from typing import Any

import orjson


def report_schema(*, strict: bool) -> bytes:
    """A `strict` schema must require every field, so there null stands for one left out."""
    todo = {
        "title": _text("What to do."),
        "id": _text("A short name, for `after` to refer to."),
        "check": _text("A shell command that passes once it is done."),
        "outcome": _text("The id of the outcome that it serves."),
        "after": _list({"type": "string"}, "The ids of the todos to finish first."),
        "priority": {"type": "integer", "description": "Higher goes first."},
    }
    result = (
        "done: finished, and ready for the checks. progress: more remains. "
        "blocked: a person must answer `question`. wait: nothing to do until `until` or `probe`."
    )
    report = {
        "result": {**_text(result), "enum": ["done", "progress", "blocked", "wait"]},
        "summary": _text("One line on what changed, fit for a commit's subject."),
        "note": _text("What the next turn should know."),
        "question": _text("Only with blocked."),
        "until": _text("Only with wait: an ISO 8601 time with its offset."),
        "probe": _text("Only with wait: a shell command that passes once the wait is over."),
        "todos": _list(_record(todo, "title", strict), "New todos, to split the remaining work."),
    }
    return orjson.dumps(_record(report, "result", strict))


def _text(description: str) -> dict[str, Any]:
    return {"type": "string", "description": description}


def _list(items: Mapping[str, Any], description: str) -> dict[str, Any]:
    return {"type": "array", "items": items, "description": description}


def _record(fields: Mapping[str, dict[str, Any]], needed: str, strict: bool) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": {
            name: {**field, "type": [field["type"], "null"]} if strict and name != needed else field
            for name, field in fields.items()
        },
        "required": list(fields) if strict else [needed],
        "additionalProperties": False,
    }
