"""Spec Kit's `tasks.md`: `- [ ] T012 [P] [US1] text (depends on T010, T011)`."""

import re
from collections.abc import Iterator

from attrs import evolve

from turnkeep.adapters.plans import markdown, spec_kit_phases
from turnkeep.adapters.plans.outline import Outline
from turnkeep.core.base.problem import BadInput
from turnkeep.core.model.plans import Plan

_ID = r"T\d{3,6}(?:[a-z]|\.\d+)?(?![a-z0-9])"
_LEADING_ID = re.compile(rf"[*_`\[~]*+({_ID})", re.I)
_SPAN = rf"({_ID})(?:[\s*`]*+(?:[-\u2013\u2014~]|\.\.|to|through)[\s*`]*+({_ID}))?"
_DEPENDS = re.compile(
    rf"\bdepends?\s++on\b((?:(?:[\s,:&+/*`\uff0c\u3001]|and\b)*+{_SPAN})++)", re.I
)
_MOST_DEPENDENCIES = 1_000_000


def recognises(outline: Outline) -> bool:
    return any(_LEADING_ID.match(box.title) for box in outline.boxes)


def read(outline: Outline) -> Plan:
    plan, boxes = markdown.read_with_boxes(outline, lambda box: _LEADING_ID.match(box.title))
    headings, phases = spec_kit_phases.headings(boxes)
    warnings = list(plan.warnings)
    needs = tuple(spec_kit_phases.needs(outline, headings, warnings))
    items, dependencies = [], 0
    for item, phase, group in zip(plan.items, phases, spec_kit_phases.groups(boxes), strict=True):
        id = _LEADING_ID.match(item.title)
        after = []
        for needed in _dependencies(item.title):
            after.append(needed)
            dependencies += 1
            if dependencies > _MOST_DEPENDENCIES:
                raise BadInput(
                    "plan_too_large",
                    f"Its ranges make more than {_MOST_DEPENDENCIES:,} dependencies.",
                    "Split the plan into several goals.",
                )
        source = id[1].capitalize() if id else None
        items.append(evolve(item, source=source, after=tuple(after), phase=phase, group=group))
    return evolve(
        plan, format="spec-kit", items=tuple(items), phases=needs, warnings=tuple(warnings)
    )


def _dependencies(title: str) -> Iterator[str]:
    for clause in _DEPENDS.finditer(title):
        for first, last in re.findall(_SPAN, clause[1], re.I):
            yield first.capitalize()
            if last:
                start, end = (re.findall(r"\d+", id)[0] for id in (first, last))
                yield from (f"T{n:0{len(start)}}" for n in range(int(start) + 1, int(end)))
                yield last.capitalize()
