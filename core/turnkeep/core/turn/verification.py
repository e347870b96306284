"""Checking every outcome on one tree. It needs no host and costs nothing."""

from functools import partial

from turnkeep.core.goal.records import Finding, Revision
from turnkeep.core.goal.seals import breaches_of
from turnkeep.core.goal.spec import Terms
from turnkeep.core.ledger.books import Books, transact
from turnkeep.core.ledger.effects import latest
from turnkeep.core.program import Steps
from turnkeep.core.todo.records import outcome_work
from turnkeep.core.turn import standings
from turnkeep.core.turn.checks import PROTECT, Examination, passed
from turnkeep.core.turn.records import Writeback
from turnkeep.core.turn.summary import Summary
from turnkeep.core.work.tree import Fingerprint


def verify(summary: Summary, root: str) -> Steps[str]:
    """Returns the tree that the checks left."""
    tree = summary.tree or (yield from Fingerprint(root))
    exam = Examination(summary.revision, root, tree, "verification", summary.head.recent_failures)
    if (yield from exam.check_protected()):
        for final in (False, True):
            if all(map(passed, exam.findings)):
                for outcome in summary.terms.outcomes:
                    if outcome.final == final:
                        yield from exam.check_outcome(outcome)
        yield from exam.conclude()
    if summary.worker is not None:  # What the checks wrote is no part of the branch.
        exam.tree = tree
    proved = standings.proves_all(summary.terms, exam.findings)
    changes = (yield from exam_changes(summary.revision, root)) if proved else []
    yield from transact(partial(_record, exam, tree, proved, changes))
    return exam.tree


def exam_changes(revision: Revision, root: str) -> Steps[list[str]]:
    breaches = yield from breaches_of(revision.exam_seal, root)
    return [f"{each.path} ({each.change})" for each in breaches if each.change != "added"]


def _record(
    exam: Examination, found: str, proved: bool, changes: list[str], books: Books
) -> Steps[None]:
    if books.head.revision != exam.revision.number:
        return  # The guard will ask for the new revision's checks.
    terms, findings = exam.revision.terms, exam.findings
    if breach := next((finding for finding in findings if finding["of"] == PROTECT), None):
        # No result counts. The first outcome gets the turn in which the files are restored.
        findings = [{**breach, "of": outcome_work(terms.outcomes[0].id)}]
    exam.remember_failures(books)
    improved = yield from _measure(books, terms, findings, found)
    newly_proved = yield from standings.record_standings(books, terms, findings, exam.tree, None)
    if improved or newly_proved:  # The todos that led here have something to show.
        books.update(idle_turns=0, planning_turns=0)
    for finding in findings:
        if not passed(finding):
            books.log("verified", finding["summary"], todo=finding["of"])
    yield from standings.record_verification(books, exam.tree, proved, changes)


def _measure(books: Books, terms: Terms, findings: list[Finding], tree: str) -> Steps[bool]:
    """The values go to the credit of the last turn, if this is the tree that it left."""
    record = partial(standings.record_measurements, books, terms, findings, sound=True)
    if not any(finding["value"] is not None for finding in findings):
        return False
    last = next(iter((yield from latest(Writeback, 1))), None)
    if last is None or last.tree != tree:
        return (yield from record())
    return (yield from record(turn=last.turn, commit=last.commit, note=last.note, afterwards=True))
