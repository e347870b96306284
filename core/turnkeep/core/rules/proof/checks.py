"""Checks: what a run of one shows, and what findings prove."""

import re
import shlex
from collections.abc import Iterator, Sequence
from math import isfinite

from turnkeep.core.base.text import counted, excerpt, last_lines, show_number
from turnkeep.core.base.times import show_duration
from turnkeep.core.model.exam import CheckHistory
from turnkeep.core.model.goal import Metric, Outcome, ProofRules, Terms
from turnkeep.core.model.outcomes import Finding
from turnkeep.core.model.runs import ASSUMED_TO_PASS, Finished, TestReport
from turnkeep.core.model.todos import outcome_of

# A unit may follow. "1,234" or "1:30" is no number: its first digits alone would be a false proof.
_NUMBER = r"[+-]?+(?:[0-9]++(?:\.[0-9]++)?+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?+(?![.,:_'/][0-9])"
_COLOUR = r"\x1b\[[0-9;]*m"
PROTECT = "protect:"
HOST = "host:"
MERGE = "merge:"
HELD_OUT = "held-out"
"""The owner of held-out checks' logs, which are kept apart from any turn's."""
NEEDS_EXAM_CHANGES = "passes only with changes to the exam"

_FAILED_TAIL_BYTES = 4000
_PASSED_TAIL_BYTES = 400
_SHORT_OUTPUT_BYTES = 600
_QUICK_SECONDS = 60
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
    return 0 < checked == len(terms.outcomes) and all(map(passed, findings))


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
        target = f"{show_number(metric.target)} or {metric.direction}"
        return f"{metric.name} is {show_number(value)}, and the target is {target}"
    return None


def missing_program(status: int | None, tail: str) -> str | None:
    """What a check's shell, interpreter or build tool could not find, if that is why it ended."""
    if not status:
        return None
    for line in reversed(tail.rstrip().splitlines()[-_LAST_LINES:]):
        if found := re.search(_NOT_STARTED, line, re.VERBOSE):
            return next(filter(None, found.groups()))
    if script := re.match(r'(?s)\s*npm (?:error|ERR!) Missing script: "(.*?)"', tail):
        return script[1]
    return "a command" if status in (126, 127) else None


def could_not_start(finding: Finding) -> bool:
    """A check that timed out did start."""
    return finding["status"] == "could_not_run" and finding["exit"] is not None


def judge_run(
    of: str, command: str, metric: Metric | None, run: Finished, timeout: float
) -> Finding:
    """By its exit and its metric. `test_counts` has what its tests must show."""
    finding = fault(of, "", failure_output(run))
    finding.update({"command": command, "exit": run.status, "log": run.log})
    if metric and run.status is not None:
        finding["value"] = read_metric(metric, run.tail)
    if run.status is None:
        finding["status"] = "could_not_run"
        what = f"could not run: it timed out after {show_duration(timeout)}"
    elif missing := missing_program(run.status, run.tail):
        finding["status"] = "could_not_run"
        cause = f"{excerpt(missing, 100)} was not found or not executable"
        what = f"could not run: {cause} (exit {run.status})"
    elif run.status != 0:
        what = f"failed (exit {run.status})"
    elif (
        metric
        and run is not ASSUMED_TO_PASS
        and (miss := metric_shortfall(metric, finding["value"]))
    ):
        what = f"failed: {miss}"
    else:
        finding["status"], what = "passed", "passed"
        finding["tail"] = last_lines(run.tail, _PASSED_TAIL_BYTES)
    finding["summary"] = f"The check of {of} {what}."
    return finding


def overruled(finding: Finding, why: str, details: str = "") -> Finding:
    """A finding that passed by its exit, and is no pass after all."""
    tail = "\n".join(filter(None, (details, finding["tail"])))
    return finding | {
        "status": "failed",
        "summary": f"The check of {finding['of']} {why}.",
        "tail": tail,
    }


def failure_output(run: Finished) -> str:
    """The failing tests with their first errors, or else the last lines. A cut is marked."""
    whole = f" All of it: cat {shlex.quote(run.log)}" if run.log else ""
    if not (run.tests and run.tests.failed) or len(run.tail.encode()) <= _SHORT_OUTPUT_BYTES:
        end = last_lines(run.tail, _FAILED_TAIL_BYTES)
        return end if end == run.tail else f"[Earlier output is cut.{whole}]\n{end}"
    from textwrap import indent

    failures, room = run.tests.failed, _FAILED_TAIL_BYTES
    lines: list[str] = []
    for name, error in failures:
        entry = f"FAILED {excerpt(name, 300)}\n{indent(excerpt(error.strip(), 600), '  ')}"
        if (room := room - len(entry.encode())) < 0 and lines:
            break
        lines.append(entry)
    more = f"{counted(left, 'more test')} failed. " if (left := len(failures) - len(lines)) else ""
    return "\n".join([*lines, f"[{more}The rest of the output is cut.{whole}]"])


def held_out(finding: Finding, tests: TestReport | None) -> Finding:
    """All that an agent may learn of a held-out check."""
    how = "passed" if passed(finding) else "failed"
    if tests and (total := len(tests.passed) + len(tests.failed)):
        some = f"{len(tests.failed):,} of " if tests.failed else ""
        how += f" ({some}{counted(total, 'test')})"
    advice = "" if passed(finding) else " Its output is hidden: work from the requirements."
    summary = f"The held-out check of {finding['of']} {how}.{advice}"
    return finding | {"summary": summary, "command": None, "tail": "", "log": None}


def passes_needed(rules: ProofRules, history: CheckHistory, run: Finished) -> int:
    """On the final tree. A quick check that has ever failed may have passed by luck."""
    return rules.runs or (2 if history.has_failed and run.seconds < _QUICK_SECONDS else 1)
