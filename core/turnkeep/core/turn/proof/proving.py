"""What a check must stand before it counts: the approved exam, a second run, and a clean copy.

Most turns need no copy of the tree, so `reruns` is imported on use.
"""

from collections.abc import Sequence

from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.exam import described
from turnkeep.core.model.todos import outcome_of
from turnkeep.core.rules.proof.checks import passed, passes_needed
from turnkeep.core.turn.proof.checks import Check, CheckRound, Site


def run_check(checks: CheckRound, check: Check) -> Steps[None]:
    checks.checks[check.of] = check
    if check.held_out:
        from turnkeep.core.turn.proof.reruns import check_held_out

        checks.note((yield from check_held_out(checks, check)))
    else:
        yield from checks.check_in_tree(check)


def run_checks(checks: CheckRound, due: Sequence[Check]) -> Steps[None]:
    for check in due:
        if not check.approved:  # First, as the others must see what it leaves.
            yield from checks.finished(check, checks.site)
    yield from checks.run_side_by_side(due)
    for check in due:
        yield from run_check(checks, check)


def confirm_passes(checks: CheckRound, *, final: bool) -> Steps[None]:
    """`final` says that the checks so far would prove the goal."""
    terms = checks.revision.terms
    if checks.differences and checks.exam.globs and (final or terms.exam_is_fixed):
        from turnkeep.core.turn.proof.reruns import check_approved_exam

        yield from check_approved_exam(checks, final=final)
    if final and all(map(passed, checks.findings)):
        for check in checks.checks.values():
            if outcome_of(check.of):
                yield from _rule_out_luck(checks, check)
    if final and terms.proof.setup and all(map(passed, checks.findings)):
        from turnkeep.core.turn.proof.reruns import check_clean_copy

        yield from check_clean_copy(checks, terms.proof.setup)
    yield from checks.account_for_outputs()


def exam_changes(checks: CheckRound) -> list[str]:
    return described({path: how for path, how in checks.differences.items() if how != "added"})


def _rule_out_luck(checks: CheckRound, check: Check) -> Steps[None]:
    site = Site(checks.root, check.of) if check.held_out else checks.site
    history, first = (yield from checks.history(check)), (yield from checks.finished(check, site))
    if (passes := passes_needed(checks.revision.terms.proof, history, first)) == 1:
        return
    if check.held_out:
        from turnkeep.core.turn.proof.reruns import check_held_out

        checks.note((yield from check_held_out(checks, check, passes)))
    else:
        checks.note((yield from checks.run_again(check, site, passes)))
