"""Any Markdown checklist. Its boxes are work, except those that it calls criteria."""

import re
from collections import defaultdict
from collections.abc import Callable
from itertools import takewhile

from attrs import evolve

from turnkeep.adapters.plans.outline import Box, Outline, checklist
from turnkeep.core.model.plans import Criterion, Plan

_CRITERIA = re.compile(
    r"[\W\d_]*+(?:(?:phase|stage|step|story|milestone) [\d.]++\W++|(?:overall|final|mvp) )?"
    r"(?:(?:success|acceptance|exit|completion|done|verification|validation)[ _-]++criteri(?:a|on)"
    r"(?: checklist)?|(?:acceptance|verification|validation) checklist|definition of done|done when"
    r"|acceptance|(?:验收|驗收|成功)(?:标准|標準)|(?:验收|验证)清单)"
    r"(?:[\W_]*+|[*_ ]*+(?:[(:\uff08]|for |[-\u2013\u2014] ).*)",
    re.I,
)
_WORK = re.compile(r"[\W\d_]*+(?:tasks?|to.?dos?|steps|implementation)\b", re.I)


def read(outline: Outline) -> Plan:
    return read_with_boxes(outline)[0]


def read_with_boxes(
    outline: Outline, is_work: Callable[[Box], object] = lambda _: False
) -> tuple[Plan, list[Box]]:
    """The plan, and each item's box. Criteria within an item are that item's own."""
    work: dict[int, Box] = {}
    criteria: list[Criterion] = []
    own: dict[int, list[str]] = defaultdict(list)
    for box in outline.boxes:
        labels = [*(box.section.labels or [outline.title[:200]]), box.lead_in]
        inner = takewhile(lambda label: not _WORK.match(label), reversed(labels))
        above = list(filter(_CRITERIA.fullmatch, inner))
        within = any(_CRITERIA.fullmatch(line[:200]) for line in box.under)
        if is_work(box) or not box.title or box.mark not in " xX" or not (above or within):
            work[id(box)] = box
            continue
        text = " ".join([box.title, *box.notes])
        if id(box.parent) in work:
            own[id(box.parent)].append(text)
        else:
            # "It is quick" says little without the story that it is about.
            about = [it for it in box.section.labels[-2:] if it not in above]
            criteria.append(Criterion(": ".join([*about, text]), box.title))
    pairs, warnings = checklist(evolve(outline, boxes=list(work.values())))
    plan = Plan(
        "markdown",
        tuple(
            evolve(it, acceptance=tuple(own[id(box)])) if id(box) in own else it
            for box, it in pairs
        ),
        outline.title,
        criteria=tuple(criteria),
        warnings=tuple(warnings),
        left_out=outline.left_out,
    )
    return plan, [box for box, _ in pairs]
