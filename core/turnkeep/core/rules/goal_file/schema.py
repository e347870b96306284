"""The goal file's JSON Schema, for editors. It is made from the classes that the parser fills."""

from collections.abc import Sequence
from typing import Any, Literal, get_args, get_origin

from attrs import NOTHING, fields, has

from turnkeep.core.model.goal import MAX_TODOS, Outcome, PlannedTodo, Seconds, Window
from turnkeep.core.model.ids import GOAL_ID, MAX_TODO_ID_LENGTH
from turnkeep.core.rules.goal_file.keys import ID_FROM, NOT_BLANK, RANGES, WINDOW_LIMITS, GoalFile

Schema = dict[str, Any]

_SCALARS: dict[object, Schema] = {
    str: {"type": "string"},
    bool: {"type": "boolean"},
    int: {"type": "integer"},
    float: {"type": "number"},
    Seconds: {"type": "string", "pattern": r"[0-9]\s*[A-Za-z]", "examples": ["90s", "1h30m"]},
}
_TODO_ID = {"pattern": r"^[^\s:-][^\s:]*$", "maxLength": MAX_TODO_ID_LENGTH}
_FURTHER: dict[tuple[type, str], Schema] = {
    (GoalFile, "id"): {"pattern": f"^{GOAL_ID}$"},
    (GoalFile, "outcome"): {"minItems": 1},
    (GoalFile, "todo"): {"maxItems": MAX_TODOS},
    (Outcome, "id"): _TODO_ID,
    (PlannedTodo, "id"): _TODO_ID,
}


def goal_schema(hosts: Sequence[str]) -> Schema:
    """Rules that span entries (distinct ids, known dependencies, no cycle) are beyond it."""
    table = _table(GoalFile)
    keys = table["properties"]
    for host in keys["host"], keys["fallback"]["items"], keys["review"]:
        host["properties"]["name"] = {"enum": list(hosts)}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "turnkeep.toml",
        **table,
    }


def _table(cls: Any) -> Schema:
    required = [field.name for field in fields(cls) if field.default is NOTHING]
    if cls in ID_FROM:
        required.remove("id")
    schema = {
        "type": "object",
        "properties": {field.name: _key(cls, field) for field in fields(cls)},
        "required": required,
        "additionalProperties": False,
    }
    if cls is Window:
        schema["anyOf"] = [{"required": [limit]} for limit in WINDOW_LIMITS]
    return schema


def _key(cls: type, field: Any) -> Schema:
    schema = _type(field.type) | _FURTHER.get((cls, field.name), {})
    if field.name in NOT_BLANK.get(cls, ()):
        schema.get("items", schema)["pattern"] = r"\S"
    if field.type is Seconds:
        return schema | {"default": f"{field.default:g}s"}
    if allowed := RANGES.get(cls, {}).get(field.name):
        schema["minimum" if allowed.zero_allowed else "exclusiveMinimum"] = 0
        if allowed.most is not None:
            schema["maximum"] = allowed.most
    if isinstance(field.default, str | int):
        schema["default"] = field.default
    return schema


def _type(kind: Any) -> Schema:
    if kind in _SCALARS:
        return dict(_SCALARS[kind])
    if has(kind):
        return _table(kind)
    if get_origin(kind) is Literal:
        return {"enum": list(get_args(kind))}
    inner = _type(get_args(kind)[0])
    # What is left is a tuple or an optional value, and TOML has no null.
    return {"type": "array", "items": inner} if get_origin(kind) is tuple else inner
