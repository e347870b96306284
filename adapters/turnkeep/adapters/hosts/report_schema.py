"""The JSON Schema of the agent's structured answer. The core validates what comes back."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import orjson

from turnkeep.core.model.roles import Role

_Schema: TypeAlias = dict[str, Any]


def report_schema(role: Role = "work", *, strict: bool) -> bytes:
    """A `strict` schema must require every field, so there null stands for one left out."""
    return orjson.dumps({"plan": _plan, "work": _work, "review": _review}[role](strict))


def _work(strict: bool) -> _Schema:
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
        "todos": _list(_record(todo, strict, "title"), "New todos, to split the remaining work."),
    }
    return _record(report, strict, "result")


def _plan(strict: bool) -> _Schema:
    outcome = {
        "id": _text("A short name, with no space or colon."),
        "title": _text("What is true once it is met."),
        "requirements": _list({"type": "string"}, "One testable sentence each."),
        "check": _text("A shell command that passes once it is met."),
        "keep": {"type": "boolean", "description": "It passes today, and must go on passing."},
    }
    todo = {
        "id": _text("A short name, for `after` to refer to."),
        "title": _text("What to do."),
        "description": _text("What the agent must know to do it."),
        "outcome": _text("The id of the outcome that it serves."),
        "check": _text("A shell command that passes once it is done."),
        "after": _list({"type": "string"}, "The ids of the todos to finish first."),
    }
    plan = {
        "outcome": _list(_record(outcome, strict, "id", "check"), "What must be true at the end."),
        "todo": _list(_record(todo, strict, "id", "title"), "The steps, a turn each."),
        "stop": _list({"type": "string"}, "When the agent must stop and ask."),
        "setup": _text("The shell command that sets a fresh copy of the project up."),
    }
    question = {"text": _text("The question."), "default": _text("The answer to assume.")}
    questions = _list(_record(question, strict, *question), "In the place of a plan: at most five.")
    return _record({"plan": _record(plan, strict, "outcome"), "questions": questions}, strict)


def _review(strict: bool) -> _Schema:
    evidence = _text("The file and line, or the command and what it printed.")
    verdict = {
        "outcome": _text("The outcome's id."),
        "requirement": {"type": "integer", "description": "Its number there, from 1."},
        "evidence": evidence,
        "met": {"type": "boolean"},
    }
    finding = {"title": _text("The fault, in one line."), "evidence": evidence}
    report = {
        "verdicts": _list(_record(verdict, strict, *verdict), "One for every requirement."),
        "findings": _list(_record(finding, strict, *finding), "Faults that no verdict covers."),
    }
    return _record(report, strict, "verdicts")


def _text(description: str) -> _Schema:
    return {"type": "string", "description": description}


def _list(items: Mapping[str, Any], description: str) -> _Schema:
    return {"type": "array", "items": items, "description": description}


def _record(fields: Mapping[str, _Schema], strict: bool, *needed: str) -> _Schema:
    return {
        "type": "object",
        "properties": {
            name: {**field, "type": [field["type"], "null"]}
            if strict and name not in needed
            else field
            for name, field in fields.items()
        },
        "required": list(fields) if strict else list(needed),
        "additionalProperties": False,
    }
