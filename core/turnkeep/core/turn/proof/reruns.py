"""Checks in a copy of the tree: on the approved exam, with held-out files, or set up afresh."""

from functools import partial

from returns.result import Failure

from turnkeep.core.base.program import Steps
from turnkeep.core.base.text import first_few, listed
from turnkeep.core.ledger.exam import described
from turnkeep.core.model.outcomes import Finding
from turnkeep.core.model.todos import outcome_of
from turnkeep.core.ports.shell import RunCheck
from turnkeep.core.rules.proof.checks import (
    NEEDS_EXAM_CHANGES,
    judge_run,
    overruled,
    passed,
)
from turnkeep.core.rules.proof.exam import is_new_test
from turnkeep.core.turn.proof.checks import Check, CheckRound, Site
from turnkeep.core.turn.proof.copies import (
    groups_of,
    hide_output,
    in_copy,
    lay_approved_exam,
    lay_held_out,
    not_judged,
)

_FILES_SHOWN = 30
_RESTORE = (
    "Make the work pass without these changes, or undo them. If the exam is wrong, report "
    "`blocked` with a question: a person can approve the change."
)


def check_approved_exam(checks: CheckRound, *, final: bool) -> Steps[None]:
    """Run what has passed once more, with the exam as it was approved.

    New tests stay in until the final proof, since a todo's check may be one of them.
    """
    changed = tuple(
        path for path, change in checks.differences.items() if not is_new_test(path, change)
    )
    due = [
        check
        for finding in checks.findings
        if passed(finding)
        and (check := checks.checks[finding["of"]]).approved
        and not check.held_out
    ]
    last = [check for check in due if final and outcome_of(check.of)]
    proving = {check.command for check in last}
    early = [
        check
        for check in due
        if check.command not in proving and changed and checks.revision.terms.exam_is_fixed
    ]
    for group, paths in (early, changed), (last, tuple(checks.differences)):
        if group:
            yield from _rerun(checks, group, paths)


def check_held_out(checks: CheckRound, check: Check, passes: int = 1) -> Steps[Finding]:
    """The answer is for the agent. The whole finding is kept for the person."""

    def run(site: Site) -> Steps[Finding]:
        yield from lay_held_out(checks, check, site)
        finding = yield from checks.run(check, site)
        if passed(finding):
            finding = yield from checks.run_again(check, site, passes)
        return (yield from hide_output(checks, check, site, finding))

    tried = yield from in_copy(checks, check.of, run)
    return not_judged(check.of, tried.failure()) if isinstance(tried, Failure) else tried.unwrap()


def check_clean_copy(checks: CheckRound, setup: str) -> Steps[None]:
    """Set a fresh copy up, and run the outcomes' checks there."""
    for group in groups_of(check for check in checks.checks.values() if outcome_of(check.of)):
        run = partial(_check_after_setup, checks, setup, group)
        tried = yield from in_copy(checks, f"clean {group[0].of}", run, linked=False)
        if isinstance(tried, Failure):
            checks.note(not_judged(group[0].of, tried.failure()))


def _rerun(checks: CheckRound, group: list[Check], paths: tuple[str, ...]) -> Steps[None]:
    def run(site: Site) -> Steps[list[Finding]]:
        yield from lay_approved_exam(checks, site, paths)
        site = site._replace(holds_only_those=len(paths) == len(checks.differences))
        findings = []
        for check in group:
            findings.append((yield from checks.run(check, site)))
        return [finding for finding in findings if not passed(finding)]

    files = described({path: checks.differences[path] for path in paths})
    tried = yield from in_copy(checks, f"approved {len(paths)}", run)
    if not checks.revision.terms.exam_is_fixed:
        checks.amended = sorted(paths) if tried.value_or([]) else []
        return
    if isinstance(tried, Failure):
        checks.shortcuts.add(group[0].of)
        checks.note(not_judged(group[0].of, tried.failure()))
        return
    for finding in tried.unwrap():
        checks.shortcuts.add(finding["of"])
        why = f"{NEEDS_EXAM_CHANGES}: {listed(files, 200)}"
        details = [
            *first_few(files, _FILES_SHOWN),
            _RESTORE,
            f"On the approved exam: {finding['summary']}",
        ]
        checks.note(overruled(finding, why, "\n".join(details)))


def _check_after_setup(
    checks: CheckRound, setup: str, group: list[Check], site: Site
) -> Steps[None]:
    rules = checks.revision.terms
    job = checks.name_for(site.name, "setup")
    run = yield from RunCheck(setup, site.root, rules.turn.check_timeout, checks.owner, job)
    if run.status != 0:
        finding = judge_run(group[0].of, setup, None, run, rules.turn.check_timeout)
        how = "timed out" if run.status is None else f"failed (exit {run.status})"
        checks.note(finding | {"summary": f"The proof's set-up {how} in a clean copy."})
        return
    # Only now, since the set-up may need a dependency that the agent has added.
    if group[0].held_out:
        yield from lay_held_out(checks, group[0], site)
    elif rules.exam_is_fixed:
        yield from lay_approved_exam(checks, site, tuple(checks.differences))
    else:
        site = site._replace(holds_only_those=not checks.differences)
    for check in group:
        if not passed(finding := (yield from checks.run(check, site))):
            finding["summary"] += (
                " That was in a clean copy, with no ignored or uncommittable file."
            )
            checks.note(
                (yield from hide_output(checks, check, site, finding))
                if check.held_out
                else finding
            )
