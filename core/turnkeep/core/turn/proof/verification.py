"""Checking every outcome on one tree. It needs no host and costs nothing."""

from functools import partial

from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.lookups import latest
from turnkeep.core.ledger.outcomes import record_measurements, record_outcomes, record_verification
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.model.changes import ONLY, Undo
from turnkeep.core.model.goal import Terms
from turnkeep.core.model.outcomes import Finding
from turnkeep.core.model.roles import PLAN
from turnkeep.core.model.summary import Summary
from turnkeep.core.model.todos import Todo, outcome_work
from turnkeep.core.model.turns import Turn, Writeback
from turnkeep.core.ports.ledger import Read, Scan
from turnkeep.core.ports.tree import Fingerprint
from turnkeep.core.rules.next_step import PASSED_BEFORE_WORK
from turnkeep.core.rules.proof.checks import PROTECT, passed, proves_all
from turnkeep.core.turn.proof.check_runner import CheckRunner
from turnkeep.core.turn.proof.checks import Check, CheckRound
from turnkeep.core.turn.proof.proving import confirm_passes, exam_changes, run_check, run_checks


def verify(summary: Summary, root: str, runner: CheckRunner) -> Steps[str]:
    """Returns the tree that the checks left."""
    tree = summary.tree or (yield from Fingerprint(root))
    checks = _round(summary, root, tree, runner)
    before = None
    if summary.terms.turn.commit:
        from turnkeep.core.turn.proof import committed_proof

        before = yield from committed_proof.before_verification(summary, root)
    if (yield from checks.begin()):
        for final in (False, True):
            if all(map(passed, checks.findings)):
                due = (each for each in summary.terms.outcomes if each.final == final)
                yield from run_checks(checks, list(map(Check.of_outcome, due)))
        yield from confirm_passes(checks, final=proves_all(summary.terms, checks.findings))
    if before is not None:
        yield from committed_proof.require_committed(summary, checks, before)
        yield from committed_proof.note_outputs(summary, root, before)
    if summary.worker is not None:  # What the checks wrote is no part of the branch.
        checks.tree = tree
    if checks.reused_a_pass and checks.tree != tree:  # That pass is of a tree that is gone.
        return (yield from verify(summary._replace(tree=checks.tree), root, runner))
    proved = proves_all(summary.terms, checks.findings)
    changes = exam_changes(checks) if proved else []
    yield from transact(partial(_record, checks, tree, proved, changes))
    return checks.tree


def count_tests(summary: Summary, root: str) -> Steps[None]:
    """Before any agent works to an exam, see its tests, so that none can vanish unnoticed."""
    tree = summary.tree or (yield from Fingerprint(root))
    checks = _round(summary, root, tree, CheckRunner())
    before = None
    if summary.terms.turn.commit:
        from turnkeep.core.turn.proof import committed_proof

        before = yield from committed_proof.before_verification(summary, root)
    if (yield from checks.begin()):
        for outcome in summary.terms.outcomes:
            check = Check.of_outcome(outcome)
            due = outcome.check in checks.exam.running_tests and not outcome.final
            if due and not (yield from checks.has_run(check)):
                yield from run_check(checks, check)
        yield from checks.account_for_outputs()
    if before is not None:
        yield from committed_proof.note_outputs(summary, root, before)

    def record(txn: Transaction) -> Steps[None]:
        if proves_all(summary.terms, checks.findings):
            yield from _warn_if_before_work(txn, summary.terms)
        yield from checks.remember(txn)
        txn.update(counted_at_revision=summary.head.revision)

    yield from transact(record)


def _round(summary: Summary, root: str, tree: str, runner: CheckRunner) -> CheckRound:
    runner.keep_only_passes()
    if summary.worker is not None:
        runner.use_for_worker(summary.worker)
    return CheckRound(summary.revision, summary.head, root, tree, "verification", runner)


def _record(
    checks: CheckRound, found: str, proved: bool, changes: list[str], txn: Transaction
) -> Steps[None]:
    if txn.head.revision != checks.revision.number:
        return  # The guard will ask for the new revision's checks.
    if any(undo.at > checks.head.clock for undo in (yield from Scan(Undo))):
        return  # Later turns would have to keep a pass that rested on the undone work.
    terms, findings = checks.revision.terms, checks.findings
    if breach := next((finding for finding in findings if finding["of"] == PROTECT), None):
        # No result counts. The first outcome gets the turn in which the files are restored.
        findings = [{**breach, "of": outcome_work(terms.outcomes[0].id)}]
    if proved:
        yield from _warn_if_before_work(txn, terms)
    yield from checks.remember(txn)
    improved = yield from _measure(txn, terms, findings, found)
    if checks.runner.for_worker:
        from turnkeep.core.turn.branch_stall import after_verification

        yield from after_verification(txn, findings)
    newly_proved = yield from record_outcomes(txn, terms, findings, checks.tree, None)
    if improved or newly_proved:  # The todos that led here have something to show.
        txn.update(idle_turns=0, planning_turns=0)
    for finding in findings:
        if not passed(finding):
            txn.log("verified", finding["summary"], todo=finding["of"])
    yield from record_verification(txn, checks.tree, changes, checks.amended, proved=proved)


def _warn_if_before_work(txn: Transaction, terms: Terms) -> Steps[None]:
    """Every outcome's check has just passed."""
    head = txn.head
    if head.passed_before_work is not None or head.verification or head.todos.get("done"):
        return
    if head.turns and not (yield from _has_only_an_edited_plan(terms)):
        return
    if not any(todo.plan.check for todo in (yield from Scan(Todo))):
        txn.update(passed_before_work=True)
        txn.log("warning", PASSED_BEFORE_WORK)


def _has_only_an_edited_plan(terms: Terms) -> Steps[bool]:
    """A plan's own checks were seen to fail as it was tested."""
    from turnkeep.core.model.drafts import Draft

    draft, (last,) = (yield from Read(Draft, ONLY)), (yield from latest(Turn, 1))
    if draft is None or draft.plan is None or last.todo != PLAN:
        return False
    tested = {each.check for each in draft.plan.terms.outcomes}
    return not tested <= {each.check for each in terms.outcomes}


def _measure(txn: Transaction, terms: Terms, findings: list[Finding], tree: str) -> Steps[bool]:
    """The values go to the credit of the last turn, if this is the tree that it left."""
    record = partial(record_measurements, txn, terms, findings, sound=True)
    if not any(finding["value"] is not None for finding in findings):
        return False
    last = next(iter((yield from latest(Writeback, 1))), None)
    if last is None or last.tree != tree:
        return (yield from record())
    return (yield from record(turn=last.turn, commit=last.commit, note=last.note, afterwards=True))
