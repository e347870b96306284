"""A host's report, validated. Structured output is not to be trusted to fit its schema."""

from typing import Any, NamedTuple

from returns.result import safe

from turnkeep.core.base.documents import JsonObject, decode
from turnkeep.core.base.problem import BadInput
from turnkeep.core.model.todos import NewTodo
from turnkeep.core.rules.budget import Usage, reported

_TEXTS = dict.fromkeys(("result", "summary", "note", "question", "until", "probe"), str)
_USAGE = {"tokens": int, "usd": int | float}
_TODO = dict.fromkeys(("title", "id", "check", "outcome"), str) | {"after": list, "priority": int}
_MAX_TODOS = 200
_MAX_DEPTH = 10
MAX_REPORT_BYTES = 1024 * 1024
_REPORT = _TEXTS | {"usage": dict, "todos": list}


class Report(NamedTuple):
    said: dict[str, str]
    """The arguments of `make_claim`."""
    todos: list[NewTodo]


@safe(exceptions=(BadInput,))
def read_report(content: bytes | None) -> Report:
    members = _members(_decoded(content), _REPORT, "the report")
    _usage(content)
    todos = members.get("todos", [])
    if len(todos) > _MAX_TODOS:
        raise _malformed(f"it adds {len(todos):,} todos, and the limit is {_MAX_TODOS}")
    said = {name: value for name, value in members.items() if name in _TEXTS}
    return Report(said, [_todo(each) for each in todos])


@safe(exceptions=(BadInput,))
def read_role_report(content: bytes | None) -> JsonObject:
    """Without its usage, and with no null. The role judges the rest."""
    report = _decoded(content)
    if not isinstance(report, dict) or not (said := _without_nulls(report | {"usage": None})):
        raise _malformed("there is no report, or it is not a JSON object")
    _usage(content)
    return dict(said)


def _without_nulls(value: Any, depth: int = 0) -> Any:
    if depth > _MAX_DEPTH:
        raise _malformed("it is nested too deeply")
    if isinstance(value, dict):
        return {key: _without_nulls(it, depth + 1) for key, it in value.items() if it is not None}
    return [_without_nulls(it, depth + 1) for it in value] if isinstance(value, list) else value


def usage_in(content: bytes | None) -> Usage:
    """Usage is charged even where the rest of the report is malformed."""
    return safe(exceptions=(BadInput,))(_usage)(content).value_or({})


def _usage(content: bytes | None) -> Usage:
    report = _decoded(content)
    usage = report.get("usage") if isinstance(report, dict) else None
    return {} if usage is None else reported(**_members(usage, _USAGE, "usage"))


def _decoded(content: bytes | None) -> Any:
    if content is not None and len(content) > MAX_REPORT_BYTES:
        raise _malformed("it is larger than the limit of 1 MiB")
    return decode(content) if content and content.strip() else {}


def _todo(value: Any) -> NewTodo:
    members = _members(value, _TODO, "a todo")
    after = members.get("after", [])
    if "title" not in members or not all(isinstance(name, str) for name in after):
        raise _malformed("a todo needs a title, and `after` must be a list of ids")
    return NewTodo(**members)._replace(after=tuple(after))


def _members(value: Any, types: dict[str, Any], what: str) -> JsonObject:
    """A strict schema makes a model give every key, so null and "" mean that it is left out."""
    if not isinstance(value, dict):
        raise _malformed(f"{what} is not a JSON object")
    members = {name: member for name, member in value.items() if member not in (None, "")}
    for name, member in members.items():
        if name not in types:
            raise _malformed(f"{what} has the unknown key {name[:80]!r}")
        if isinstance(member, bool) or not isinstance(member, types[name]):
            raise _malformed(f"`{name}` has the wrong type")
    return members


def _malformed(why: str) -> BadInput:
    return BadInput(
        "malformed_report",
        f"The result is malformed: {why}.",
        f"Give one JSON object, with keys among {', '.join(_REPORT)}.",
    )
