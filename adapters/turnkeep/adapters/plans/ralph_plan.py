"""Ralph's `fix_plan.md` and `IMPLEMENTATION_PLAN.md`: boxes by priority, or stages."""

import re

from attrs import evolve

from turnkeep.adapters.plans.markdown import read_with_boxes
from turnkeep.adapters.plans.outline import Box, Outline, Section
from turnkeep.adapters.plans.record import NAMED_PRIORITIES, read_status
from turnkeep.core.model.plans import Item, Plan

_NAME = re.compile(r"(?:fix|implementation)[ _-]plan", re.I)
_PRIORITY = re.compile(rf"\b({'|'.join(NAMED_PRIORITIES)})[ -]priority", re.I)
_OPTIONAL = re.compile(
    r"[\W\d]*+(?:optional|future(?: enhancements| work)?|nice.to.have)\W*+(?:\(.*)?", re.I
)
_STAGE = re.compile(r"\W*+(?:stage|phase|step|milestone|task)\s++\w", re.I)
_STATUS = re.compile(r"\W*+status[*_]*+:\W*+([a-z _-]*)", re.I)


def recognises(outline: Outline, file_name: str) -> bool:
    headings = (heading for section in outline.sections for heading in section.headings[-1:])
    return bool(
        _NAME.search(f"{file_name} {outline.title}")
        or any(map(_PRIORITY.search, headings))
        or (not outline.boxes and any(map(_stage_status, outline.sections)))
    )


def read(outline: Outline) -> Plan:
    plan, boxes = read_with_boxes(outline)
    warnings = list(plan.warnings)
    items = list(map(_placed, boxes, plan.items)) or [
        Item(
            title=section.headings[-1],
            status=read_status(status, section.headings[-1], warnings),
            description="\n".join(line for line in section.lines if not _STATUS.match(line)),
        )
        for section in outline.sections
        if (status := _stage_status(section))
    ]
    stages = () if boxes else ((),)  # One phase, so that they run in turn.
    return evolve(
        plan, format="ralph-plan", items=tuple(items), phases=stages, warnings=tuple(warnings)
    )


def _placed(box: Box, item: Item) -> Item:
    """Ralph finishes without what is under "Optional", so no agent is sent to it."""
    headings = box.section.labels
    ranks = _PRIORITY.findall(" ".join(headings))
    optional = item.status == "open" and any(map(_OPTIONAL.fullmatch, headings))
    return evolve(
        item,
        priority=NAMED_PRIORITIES.get(ranks[-1].lower(), 0) if ranks else 0,
        status="deferred" if optional else item.status,
    )


def _stage_status(section: Section) -> str | None:
    if not (section.headings and _STAGE.match(section.headings[-1])):
        return None
    return next(
        (found[1].strip(" -_") for found in map(_STATUS.match, section.lines) if found), None
    )
