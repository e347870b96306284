"""Tells a plan's format from its content, and hands it to that format's reader."""

import re
from collections.abc import Callable
from typing import Any

from turnkeep.adapters.plans import (
    beads,
    loopx_acceptance,
    loopx_state,
    markdown,
    ralph_plan,
    ralph_prd,
    spec_kit,
    taskmaster,
)
from turnkeep.adapters.plans.outline import Outline, read_outline
from turnkeep.core.base.documents import decode
from turnkeep.core.base.problem import BadInput
from turnkeep.core.model.goal import MAX_TODOS
from turnkeep.core.model.plans import Plan
from turnkeep.core.ports.plans import FORMATS

_MARKDOWN_READERS: dict[str, Callable[[Outline], Plan]] = {
    "loopx-state": loopx_state.read,
    "spec-kit": spec_kit.read,
    "ralph-plan": ralph_plan.read,
    "markdown": markdown.read,
}
_JSON_SIGNS: dict[str, Callable[[dict[str, Any]], bool]] = {
    "ralph-prd": ralph_prd.recognises,
    "loopx-acceptance": loopx_acceptance.recognises,
    "taskmaster": taskmaster.recognises,
}
_MAX_CONTAINERS = 20 * MAX_TODOS
_STARTS_AS_JSON = re.compile(r'\s*+(?:\{\s*+(?:["}]|\Z)|\[\s*+[\[{"])')


def read_plan(content: bytes, file_name: str, format: str | None, tag: str | None) -> Plan:
    if format is not None and format not in FORMATS:
        raise _unknown(f"There is no format {format!r}.")
    text = _text(content)
    if format in _MARKDOWN_READERS or not (format or _STARTS_AS_JSON.match(text)):
        outline = read_outline(text)
        if not outline.boxes and re.match(r"\s*+(?:```|//|#).*+\n[\s\[]*+\{", text):
            raise BadInput(
                "invalid_json",
                "The JSON has a comment or a code fence on the line above it.",
                "Leave only the JSON in the file.",
            )
        plan = _MARKDOWN_READERS[format or _markdown_format(outline, file_name)](outline)
    elif text.lstrip()[:1] != "[" and (format == "beads" or (format is None and _is_beads(text))):
        plan = beads.read_lines(text)
    else:
        plan = _read_json(_decode(text), format, tag)
    if tag is not None and plan.format != "taskmaster":
        raise BadInput(
            "unknown_tag", f"Only Task Master has tags, and this is {plan.format}.", "Omit --tag."
        )
    return plan


def _text(content: bytes) -> str:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise _not_utf8(error.object.count(b"\n", 0, error.start) + 1) from None
    if "\0" in text:
        raise _not_utf8(text.count("\n", 0, text.index("\0")) + 1)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _markdown_format(outline: Outline, file_name: str) -> str:
    if loopx_state.recognises(outline):
        return "loopx-state"
    if spec_kit.recognises(outline):
        return "spec-kit"
    return "ralph-plan" if ralph_plan.recognises(outline, file_name) else "markdown"


def _is_beads(text: str) -> bool:
    first_line = re.match(r"\s*+(\{.*\})[ \t]*$(\s*+\{)?", text, re.M)
    if first_line and first_line[2]:
        return True
    if not first_line or not re.search(r'"(?:id|_type)"', first_line[1]):
        return False
    try:
        value = _decode(first_line[1])
    except BadInput:
        return False
    return beads.recognises(value) and _json_format(value) is None


def _decode(text: str) -> Any:
    # A small object takes twenty times its bytes in memory, so size alone is no bound.
    if text.count("{") + text.count("[") > _MAX_CONTAINERS:
        raise BadInput(
            "plan_too_large",
            f"It has more than {_MAX_CONTAINERS:,} objects and lists, "
            f"too many for a goal of at most {MAX_TODOS:,} todos.",
            "Import a smaller plan.",
        )
    return decode(text.encode())


def _json_format(value: Any) -> str | None:
    if isinstance(value, list) and any(map(beads.recognises, value)):
        return "beads"
    signs = _JSON_SIGNS.items() if isinstance(value, dict) else ()
    return next((format for format, recognises in signs if recognises(value)), None)


def _read_json(value: Any, format: str | None, tag: str | None) -> Plan:
    match format or _json_format(value):
        case "beads":
            return beads.read_array(value)
        case "ralph-prd":
            return ralph_prd.read(value)
        case "taskmaster":
            return taskmaster.read(value, tag)
        case "loopx-acceptance":
            return loopx_acceptance.read(value)
    raise _unknown(
        "This JSON is in no known format: it has no userStories, tasks, criteria or issues."
    )


def _unknown(cause: str) -> BadInput:
    return BadInput("unknown_format", cause, f"The formats are {', '.join(FORMATS)}.")


def _not_utf8(line: int) -> BadInput:
    return BadInput("invalid_encoding", f"Line {line} is not UTF-8 text.", "Save it as UTF-8.")
