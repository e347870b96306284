"""Which phases of a Spec Kit plan wait for which, and which of its tasks may run side by side."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from turnkeep.adapters.plans.outline import Box, Outline

_PHASE = re.compile(r"\W*+phase\s++(\d++(?:\.\d++)?)?", re.I)
_NAME = re.compile(
    r"(?:\b(?:user )?story|\bUS|用户故事|\b(phase))[ -]?+(\d++(?:\.\d++)?)|\b(?:user )?stories\b",
    re.I,
)
_ALL_STORIES = "stories"
_PARALLEL = re.compile(r"\[P\]", re.I)
_CLAUSE_END = re.compile(
    r"[;,.](?=\s++(?!US|(?:and )?(?:user )?story))|\s[-\u2013\u2014]\s|\bbut\b", re.I
)
_NO_NEED = re.compile(r"\b(?:may|might|no|not|without|independent(?:ly)?|parallel|blocks)\b", re.I)


def groups(boxes: Sequence[Box]) -> Iterator[int | None]:
    """`[P]` tasks that follow one another under one heading share a number, as do their parts."""
    runs = groupby(boxes, lambda box: _is_parallel(box) and id(box.section))
    return (
        number if parallel else None for number, (parallel, run) in enumerate(runs) for _ in run
    )


def headings(boxes: Sequence[Box]) -> tuple[list[str], list[int]]:
    """The heading of each phase, and each box's place among them."""
    runs = [(heading, len(list(run))) for heading, run in groupby(boxes, _phase_heading)]
    return [it for it, _ in runs], [n for n, (_, size) in enumerate(runs) for _ in range(size)]


def needs(
    outline: Outline, phases: Sequence[str], warnings: list[str]
) -> Iterator[tuple[int, ...]]:
    """A phase waits for all above it, unless it is a user story whose needs the plan spells out."""
    stated = _stated(outline)
    names = [list(_names(heading)) for heading in phases]
    places = {name: place for place, its in reversed(list(enumerate(names))) for name in its}
    foundation: list[int] = []
    last: list[int] = []
    """The phases that stand for all of those so far."""
    for place, its in enumerate(names):
        own = [name for name in its if name in stated and places[name] == place]
        named = {places[it] for name in own for it in stated[name] if it in places} - {place}
        warnings += [
            f"{phases[place]!r} is said to wait for {phases[later]!r}, which comes below it; "
            "that was left out. Move the phase, or state it on a task."
            for later in sorted(named)
            if later > place
        ]
        is_story = any(name.startswith("story") for name in its)
        if is_story and (own or _ALL_STORIES in stated):
            yield tuple(sorted({*foundation, *(it for it in named if it < place)}))
            last = last if last != foundation else []
            last.append(place)
        else:
            yield tuple(last)
            last = [place]
            foundation = foundation if is_story else [place]


def _is_parallel(box: Box | None) -> bool:
    return box is not None and bool(_PARALLEL.search(box.title[:80]) or _is_parallel(box.parent))


def _phase_heading(box: Box) -> str:
    labels = box.section.labels
    return next(filter(_PHASE.match, reversed(labels)), labels[0] if labels else "")


def _names(text: str) -> Iterator[str]:
    for phase, number in _NAME.findall(text):
        yield f"{'phase' if phase else 'story'} {number}" if number else _ALL_STORIES


def _stated(outline: Outline) -> dict[str, list[str]]:
    """From lines such as `**User Story 2**: Depends on US1`, under a heading on dependencies."""
    stated: dict[str, list[str]] = defaultdict(list)
    for section in outline.sections:
        if "dependenc" not in " ".join(section.labels).lower():
            continue
        for line in section.lines:
            subject, colon, rest = line.partition(":")
            if colon and (name := next(_names(subject), None)):
                for clause in _CLAUSE_END.split(rest):
                    stated[name] += _names(_NO_NEED.split(clause)[0])
    return stated
