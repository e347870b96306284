"""A reviewer's report, validated, and what it holds against the result."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from turnkeep.core.base.documents import JsonObject
from turnkeep.core.base.text import excerpt, one_line
from turnkeep.core.model.goal import Terms
from turnkeep.core.model.reviews import Review, ReviewFinding, ReviewVerdict

MAX_FINDINGS = 20
_EVIDENCE_KEPT = 4000
_VERDICT = {"outcome": str, "requirement": int, "met": bool, "evidence": str}
_FINDING = {"title": str, "evidence": str}
_KINDS = {str: "a text that is not empty", int: "a whole number", bool: "true or false"}


class ReviewReport(NamedTuple):
    verdicts: tuple[ReviewVerdict, ...]
    findings: tuple[ReviewFinding, ...]
    faults: list[str]
    """With any, it is no review."""


class Objection(NamedTuple):
    title: str
    evidence: str
    outcome: str | None = None


def read_review(report: JsonObject, terms: Terms) -> ReviewReport:
    faults = [
        f"The report has the unknown key {key[:80]!r}."
        for key in report
        if key not in ("verdicts", "findings")
    ]
    due = {
        (outcome.id, number): text
        for outcome in terms.outcomes
        for number, text in enumerate(outcome.requirements, 1)
    }
    given: dict[tuple[str, int], ReviewVerdict] = {}
    for entry in _entries(report.get("verdicts"), "verdicts", _VERDICT, faults):
        outcome, number = key = entry["outcome"], entry["requirement"]
        if key not in due:
            faults.append(f"There is no requirement {number} of an outcome {outcome[:80]!r}.")
        elif key in given:
            faults.append(f"Requirement {number} of {outcome} has two verdicts.")
        else:
            given[key] = ReviewVerdict(
                outcome=outcome,
                requirement=number,
                text=due[key],
                met=entry["met"],
                evidence=_evidence(entry),
            )
    faults += [f"Requirement {n} of {of} has no verdict." for of, n in due if (of, n) not in given]
    findings = tuple(
        ReviewFinding(title=one_line(entry["title"]), evidence=_evidence(entry))
        for entry in _entries(report.get("findings", []), "findings", _FINDING, faults)
    )
    if len(findings) > MAX_FINDINGS:
        faults.append(f"There are {len(findings):,} findings. Give the worst {MAX_FINDINGS}.")
    return ReviewReport(tuple(given[key] for key in due if key in given), findings, faults)


def _entries(listed: Any, name: str, kinds: Mapping[str, type], faults: list[str]) -> list[Any]:
    """Those that are sound. What is wrong with the others is added to `faults`."""
    if not isinstance(listed, list):
        faults.append(f"`{name}` must be a list.")
        return []
    sound = []
    for place, entry in enumerate(listed, 1):
        members = entry if isinstance(entry, dict) else {}
        wrong = [f"has the unknown key {key[:80]!r}" for key in members if key not in kinds]
        wrong += [
            f"needs `{key}`, as {_KINDS[kind]}"
            for key, kind in kinds.items()
            if type(members.get(key)) is not kind or not str(members[key]).strip()
        ]
        faults += [f"Entry {place} of `{name}` {each}." for each in wrong]
        sound += [] if wrong else [members]
    return sound


def _evidence(entry: JsonObject) -> str:
    return excerpt(entry["evidence"].replace("\0", "").strip(), _EVIDENCE_KEPT)


def objections(review: Review) -> list[Objection]:
    unmet = [
        Objection(f"Not met: {one_line(it['text'])}", it["evidence"], it["outcome"])
        for it in review.verdicts
        if not it["met"]
    ]
    return [*unmet, *(Objection(it["title"], it["evidence"]) for it in review.findings)]


def read_by_hosts(paths: Iterable[str], hosts: Sequence[str]) -> tuple[str, ...]:
    """The files that a host takes as its instructions or settings, which are named after it."""
    names = "|".join(["agents", "mcp", *map(re.escape, hosts)])
    own = re.compile(rf'(^"?|/)(\.({names})(/|$)|\.?({names})(\.\w+)?\.(md|jsonc?)"?$)', re.I)
    return tuple(path for path in paths if own.search(path))
