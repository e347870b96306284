"""Counting tests: a check that exits with 0 is no pass if its tests did not run and pass."""

import re
from collections import Counter
from collections.abc import Iterable

from attrs import evolve

from turnkeep.core.base.text import counted, excerpt, first_few
from turnkeep.core.model.exam import CheckHistory
from turnkeep.core.model.outcomes import Finding
from turnkeep.core.model.runs import WHOLE_FILE, TestReport
from turnkeep.core.rules.proof.checks import overruled, passed

_NAMED = 20
_ENDS_IN_A_VIEWER = r"(?<!\|)\|&?\s*(tee|tail|head|cat)(?:\s[^|;&\n]*)?$"


def judge_tests(
    finding: Finding, report: TestReport | None, history: CheckHistory, *, all_seen: bool
) -> Finding:
    """With `all_seen`, each test that has been seen in the approved exam must be seen to pass."""
    if not passed(finding):
        return finding
    if report is not None and report.fault is not None:
        return overruled(finding, f"failed: its test report cannot be used ({report.fault})")
    if report is None or not (report.passed or report.failed):
        if history.reports_tests:
            return overruled(finding, "failed: it exited with 0, but ran none of its tests")
        return finding
    if report.failed and (viewer := _viewer_of(finding)):
        names = first_few([f"FAILED {excerpt(name, 300)}" for name, _ in report.failed], _NAMED)
        why = f"failed: {counted(len(report.failed), 'test')} failed, and the exit 0 is {viewer}'s"
        return overruled(finding, why, "\n".join(names))
    if all_seen and (lost := sorted(Counter(history.tests) - _cases(report.passed))):
        names = first_few([f"NOT PASSED {excerpt(name, 300)}" for name in lost], _NAMED)
        why = f"failed: {counted(len(lost), 'approved test')} vanished, failed or got skipped"
        return overruled(finding, why, "\n".join(names))
    tests = counted(len(report.passed), "test")
    if history.failed_at_start:
        tests += f", {history.failed_at_start:,} of them failed at the start"
    return finding | {"tests": tests, "summary": f"{finding['summary'][:-1]}: {tests}."}


def _viewer_of(finding: Finding) -> str | None:
    """`pytest | tee log` exits as `tee` does. A check with a metric is judged by that instead."""
    found = re.search(_ENDS_IN_A_VIEWER, (finding["command"] or "").rstrip())
    return found[1] if found and finding["value"] is None else None


def under_exam(history: CheckHistory, exam: str | None) -> CheckHistory:
    """Another approved exam has other tests."""
    return history if history.exam == exam else evolve(history, exam=exam, tests={})


def with_report(
    history: CheckHistory, report: TestReport | None, *, approved: bool
) -> CheckHistory:
    """`approved` says that the run was of the approved exam, and of nothing more."""
    if report is None or not (ran := [*report.passed, *(name for name, _ in report.failed)]):
        return history
    if history.failed_at_start is None:
        history = evolve(history, failed_at_start=len(report.failed))
    seen = _cases(name for name in ran if not name.endswith(WHOLE_FILE)) if approved else Counter()
    return evolve(history, reports_tests=True, tests=dict(Counter(history.tests) | seen))


def _cases(names: Iterable[str]) -> Counter[str]:
    """By test, since the names of a test's cases may hold values that change from run to run."""
    return Counter(re.sub(r" #\d+$", "", name).partition("[")[0] for name in names)
