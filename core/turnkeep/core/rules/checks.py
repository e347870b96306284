"""Checks: what a run of one shows, and what findings prove."""

import re
from collections.abc import Iterator, Sequence
from math import isfinite

from turnkeep.core.model.goal import Metric, Outcome, Terms
from turnkeep.core.model.outcomes import Finding
from turnkeep.core.model.todos import outcome_of

# A unit may follow. "1,234" or "1:30" is no number: its first digits alone would be a false proof.
_NUMBER = r"[+-]?+(?:[0-9]++(?:\.[0-9]++)?+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?+(?![.,:_'/][0-9])"
_COLOUR = r"\x1b\[[0-9;]*m"
PROTECT = "protect:"
HOST = "host:"
MERGE = "merge:"


_LAST_LINES = 2
_NOT_STARTED = r"""
      ^\S*python[\d.]*:\ (?: No\ module\ named\ '?([\w.]+) | can't\ open\ file\ '(.+?)' )
    | ^\S*sh:\ (?:line\ )?\d+:\ (?: \.:\ )? (?:
          cannot\ open\ (\S+?(?:activate|\.sh)): | (\S+):\ (?:command\ )?not\ found$
        | (\S+(?:activate|\.sh)):\ No\ such\ file )
    | ^g?make(?:\[\d+\])?:\ (?: (\S+):\ (?:No\ such\ file|Command\ not\ found)
        | \*{3}\ No\ rule\ to\ make\ target\ [`'](\S+)'\.\ \ Stop )
    | ^error:\ Failed\ to\ spawn:\ `(\S+)`
"""


def read_metric(metric: Metric, tail: str) -> float | None:
    """The last `NAME: 1.5`, `NAME=1.5` or JSON member. An earlier one never stands in for it."""
    mention = rf"""(?i)(?<![\w.-]){re.escape(metric.name)}["']?[ \t]*[:=][ \t]*["']?({_NUMBER})?"""
    values = re.findall(mention, re.sub(_COLOUR, "", tail))
    if not values or not values[-1]:
        return None
    value = float(values[-1])
    return value if isfinite(value) else None


def meets(metric: Metric, value: float) -> bool:
    """The target itself counts as met."""
    return value == metric.target or is_better(metric, value, metric.target)


def is_better(metric: Metric, value: float, best: float | None) -> bool:
    if best is None:
        return True
    return value < best if metric.direction == "lower" else value > best


def of_outcomes(terms: Terms, findings: Sequence[Finding]) -> Iterator[tuple[Outcome, Finding]]:
    outcomes = {outcome.id: outcome for outcome in terms.outcomes}
    for finding in findings:
        if outcome := outcomes.get(outcome_of(finding["of"]) or ""):
            yield outcome, finding


def proves_all(terms: Terms, findings: Sequence[Finding]) -> bool:
    checked = sum(1 for _ in of_outcomes(terms, findings))
    return checked == len(terms.outcomes) and all(map(passed, findings))


def disproves(terms: Terms, findings: Sequence[Finding]) -> bool:
    """Whether a verification of this tree would only run the same checks, and fail."""
    checked = {outcome.id: passed(finding) for outcome, finding in of_outcomes(terms, findings)}
    covered = all(outcome.final or outcome.id in checked for outcome in terms.outcomes)
    return covered and not all(checked.values())


def passed(finding: Finding) -> bool:
    return finding["status"] == "passed"


def fault(of: str, summary: str, tail: str = "") -> Finding:
    """A failure that no command of the goal's reported."""
    return Finding(
        of=of,
        status="failed",
        summary=summary,
        command=None,
        exit=None,
        tail=tail,
        log=None,
        value=None,
    )


def metric_shortfall(metric: Metric, value: float | None) -> str | None:
    if value is None:
        return f"it printed no finite value such as `{metric.name}: 1.5`"
    if not meets(metric, value):
        return (
            f"{metric.name} is {value:g}, and the target is {metric.target:g} or {metric.direction}"
        )
    return None


def missing_program(status: int | None, tail: str) -> str | None:
    """What a check's shell, interpreter or build tool could not find, if that is why it ended."""
    if not status:
        return None
    for line in tail.rstrip().splitlines()[: -_LAST_LINES - 1 : -1]:
        if found := re.search(_NOT_STARTED, line, re.VERBOSE):
            return next(filter(None, found.groups()))
    if script := re.match(r'(?s)\s*npm (?:error|ERR!) Missing script: "(.*?)"', tail):
        return script[1]
    return "a command" if status in (126, 127) else None


def could_not_start(finding: Finding) -> bool:
    """A check that timed out did start."""
    return finding["status"] == "could_not_run" and finding["exit"] is not None
