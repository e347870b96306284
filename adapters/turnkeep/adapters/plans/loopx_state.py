"""LoopX's `ACTIVE_GOAL_STATE.md`: boxes, each with its fields in a comment below it."""

import re
from urllib.parse import unquote

from attrs import evolve

from turnkeep.adapters.plans.outline import Box, Outline, checklist
from turnkeep.adapters.plans.record import describe, read_status
from turnkeep.core.base.documents import decode
from turnkeep.core.base.problem import BadInput
from turnkeep.core.model.plans import Item, Plan

_MARKER = "loopx:todo"
_WAITS_FOR = "todo_done:"
_DEFAULT_RANK = 2


def recognises(outline: Outline) -> bool:
    return (
        {"objective", "adapter_id"} <= outline.front_matter.keys()
        or outline.title.lower() == "active goal state"
        or any(_MARKER in comment for box in outline.boxes for comment in box.comments)
    )


def read(outline: Outline) -> Plan:
    pairs, warnings = checklist(outline, marks=" xX-")
    items = tuple(_item(box, item, warnings) for box, item in pairs)
    objective = _unquoted(outline.front_matter.get("objective", ""))
    non_goals = re.split(r"(?m)^- ", _under(outline, "non-goals"))
    return Plan(
        "loopx-state",
        items,
        objective=objective or _under(outline, "objective"),
        stop=tuple(" ".join(text.split()) for text in non_goals if text.strip()),
        warnings=tuple(warnings),
        left_out=outline.left_out,
    )


def _item(box: Box, item: Item, warnings: list[str]) -> Item:
    stated = " ".join(comment for comment in box.comments if _MARKER in comment)
    pairs = (word.partition("=") for word in stated.replace("-->", " ").split())
    fields = {key: unquote(value).strip() for key, _, value in pairs}
    source, condition = fields.get("todo_id") or None, fields.get("resume_when", "")
    after = (condition.removeprefix(_WAITS_FOR),) if condition.startswith(_WAITS_FOR) else ()
    status = item.status
    if status == "open":
        word = "deferred" if box.mark == "-" else fields.get("status", "")
        status = read_status(word, source or box.title, warnings)
    if status == "deferred" and after:  # It is put off only until that todo is done.
        status = "open"
    rank = re.match(r"\[[Pp]([0-9])\]", box.title)
    for_a_person = any(re.search(r"(?i)\buser todo", it) for it in box.section.labels)
    return evolve(
        item,
        source=source,
        status=status,
        description=describe(
            ("", "\n".join(box.notes)),
            ("Resume when", "" if after else condition),
            *((key.capitalize(), fields.get(key, "")) for key in ("note", "reason")),
            ("Decision", fields.get("decision_outcome", "")),
            ("Review", fields.get("review_feedback", "")),
        ),
        acceptance=tuple(filter(None, [fields.get("acceptance_criteria")])),
        priority=_DEFAULT_RANK - int(rank[1]) if rank else 0,
        after=after,
        owner="person" if for_a_person or fields.get("task_class") == "user_gate" else "agent",
        check=fields.get("validation_command") or None,
    )


def _under(outline: Outline, heading: str) -> str:
    sections = (it for it in outline.sections if it.headings and it.headings[-1].lower() == heading)
    return "\n".join(line for section in sections for line in section.lines)


def _unquoted(value: str) -> str:
    """LoopX writes the objective as a JSON string. A person may not."""
    try:
        return str(decode(value.encode())).strip()
    except BadInput:
        return value.strip("\"'|>-")
