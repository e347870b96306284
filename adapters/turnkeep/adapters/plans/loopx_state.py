"""LoopX's `ACTIVE_GOAL_STATE.md`: boxes, each with its fields in a comment below it."""

import re
from collections import defaultdict
from urllib.parse import unquote

from attrs import evolve

from turnkeep.adapters.plans.outline import Box, Outline, checklist
from turnkeep.adapters.plans.record import Record, describe, read_status, set_aside
from turnkeep.core.base.documents import decode
from turnkeep.core.base.problem import BadInput
from turnkeep.core.model.plans import Item, Plan

_MARKER = "loopx:todo"
_WAITS_FOR = "todo_done:"
_DEFAULT_RANK = 2
_FOR_A_PERSON = re.compile(r"\b(?:user todo|owner (?:review )?reading queue)", re.I)
_PERSONS_CLASSES = ("user_gate", "user_action", "blocker")
_WATCHING = ("external_evidence", "monitor", "observe", "poll", "watch")


def recognises(outline: Outline) -> bool:
    return (
        {"objective", "adapter_id"} <= outline.front_matter.keys()
        or outline.title.lower() == "active goal state"
        or any(_MARKER in comment for box in outline.boxes for comment in box.comments)
    )


def read(outline: Outline) -> Plan:
    pairs, warnings = checklist(outline, marks=" xX-")
    stated = [_fields(box) for box, _ in pairs]
    items = [_item(*pair, fields, warnings) for pair, fields in zip(pairs, stated, strict=True)]
    items, phases = _held_back(items, stated, warnings)
    objective = _unquoted(outline.front_matter.get("objective", ""))
    non_goals = re.split(r"(?m)^- ", _under(outline, "non-goals"))
    return Plan(
        "loopx-state",
        tuple(items),
        objective=objective or _under(outline, "objective"),
        stop=tuple(" ".join(text.split()) for text in non_goals if text.strip()),
        warnings=tuple(warnings),
        left_out=outline.left_out,
        phases=phases,
    )


def _fields(box: Box) -> dict[str, str]:
    stated = " ".join(comment for comment in box.comments if _MARKER in comment)
    pairs = (word.partition("=") for word in stated.replace("-->", " ").split())
    return {key: unquote(value).strip() for key, _, value in pairs}


def _item(box: Box, item: Item, fields: dict[str, str], warnings: list[str]) -> Item:
    source, condition = fields.get("todo_id") or None, fields.get("resume_when", "")
    after = (condition.removeprefix(_WAITS_FOR),) if condition.startswith(_WAITS_FOR) else ()
    status = item.status
    if status == "open":
        word = "deferred" if box.mark == "-" else fields.get("status", "")
        until_then = after and word in ("deferred", "blocked")
        status = "open" if until_then else read_status(word, source or box.title, warnings)
    rank = re.match(r"\[[Pp]([0-9])\]", box.title)
    watches = fields.get("action_kind") in _WATCHING
    kind = fields.get("task_class") or ("continuous_monitor" if watches else "")
    for_a_person = kind in _PERSONS_CLASSES or any(map(_FOR_A_PERSON.search, box.section.labels))
    item = evolve(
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
        owner="person" if for_a_person else "agent",
        check=_check(fields, source or box.title[:80], warnings),
    )
    if kind == "blocker" and status == "open":
        warnings.append(f"{source} is a blocker, and so yours: close its todo once it is lifted.")
    if kind == "continuous_monitor":
        return set_aside(item, "is a monitor, which never ends", warnings)
    if condition and not after:
        return set_aside(item, f"waits for {condition}", warnings)
    return item


def _check(fields: dict[str, str], whose: str, warnings: list[str]) -> str | None:
    key, command = "validation_command_argv", fields.get("validation_command")
    if fields.get(key):
        try:
            words = decode(fields[key].encode())
        except BadInput:
            words = None
        command = Record({key: words}, whose).command(key)
    elif command and re.search(r"[;&|<>$`]", re.sub(r"'[^']*+'", "", command)):
        warnings.append(f"LoopX runs the command of {whose} without a shell; here it has one.")
    elif not command and fields.get("completion_validation_required") == "true":
        warnings.append(f"LoopX keeps the command of {whose} elsewhere; give its todo a check.")
    if fields.get("validation_timeout_seconds"):
        warnings.append(f"The timeout of {whose} was left out; turn.check_timeout holds for all.")
    return command or None


def _held_back(
    items: list[Item], stated: list[dict[str, str]], warnings: list[str]
) -> tuple[list[Item], tuple[tuple[int, ...], ...]]:
    """A todo waits for those that unblock it. Open gates on the whole goal are a first phase."""
    unblocking: dict[str | None, list[str]] = defaultdict(list)
    gates = set()
    for place, (item, fields) in enumerate(zip(items, stated, strict=True)):
        is_open_gate = (item.status, item.owner) == ("open", "person")
        if item.source and (other := fields.get("unblocks_todo_id")):
            unblocking[other].append(item.source)
        if is_open_gate and fields.get("global_gate") == "true":
            gates.add(place)
        elif is_open_gate and fields.get("blocks_agent") and not fields.get("unblocks_todo_id"):
            warnings.append(
                f"{item.source} holds back the agent {fields['blocks_agent']} in LoopX, and no "
                "todo here. Name it in the `after` of those that must wait."
            )
    for place, item in enumerate(items):
        items[place] = evolve(item, after=(*item.after, *unblocking.pop(item.source, ())))
        if gates:
            items[place] = evolve(items[place], phase=int(place not in gates), group=0)
    warnings += [f"{its[0]} unblocks {it}, which is missing." for it, its in unblocking.items()]
    return items, ((), (0,)) if gates else ()


def _under(outline: Outline, heading: str) -> str:
    sections = (it for it in outline.sections if it.headings and it.headings[-1].lower() == heading)
    return "\n".join(line for section in sections for line in section.lines)


def _unquoted(value: str) -> str:
    """LoopX writes the objective as a JSON string. A person may not."""
    try:
        return str(decode(value.encode())).strip()
    except BadInput:
        return value.strip("\"'|>-")
