"""The planner's turn. Its report is tested in copies of the tree, and then waits for a person."""

from collections.abc import Sequence
from functools import partial

from attrs import evolve

from turnkeep.core.base.documents import JsonObject
from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.program import Steps
from turnkeep.core.base.text import counted, excerpt
from turnkeep.core.delivery.planning import planner_prompt
from turnkeep.core.ledger.blockers import open_gate, put_gate
from turnkeep.core.ledger.captures import OpenTurn
from turnkeep.core.ledger.lookups import current_revision, require
from turnkeep.core.ledger.transaction import Transaction
from turnkeep.core.model.changes import ONLY, FileChange
from turnkeep.core.model.drafts import Draft, Question, Tests
from turnkeep.core.model.exam import EXAM_OWNER
from turnkeep.core.model.goal import Proposal
from turnkeep.core.model.outcomes import Finding
from turnkeep.core.model.roles import PLAN, PLAN_IS_READY
from turnkeep.core.model.turns import Claim
from turnkeep.core.ports.checkpoints import CompareCheckpoints, TakeCheckpoint
from turnkeep.core.ports.copies import Copy, KeepFiles, LayOver
from turnkeep.core.ports.ledger import Write
from turnkeep.core.ports.restoring import ReadEntries
from turnkeep.core.ports.tree import ListFiles
from turnkeep.core.rules import drafts
from turnkeep.core.rules.proof.checks import fault
from turnkeep.core.turn.attempts import Assessment, Submission
from turnkeep.core.turn.roles.base import RoleTurn
from turnkeep.core.turn.roles.plan_trial import faults_in_trial
from turnkeep.core.turn.writeback import TurnEnd

_FAULTS_SHOWN = 5
_ONLY_TESTS = (
    "Those files are put back as they were. Do not write the solution, change an existing file or "
    "configure a test runner. Put each test in a new file that is named as a test."
)


class Planner(RoleTurn):
    def prompt(self, opened: OpenTurn, copy: Copy, *, structured: bool) -> Steps[str]:
        draft = yield from require(Draft, ONLY)
        if (earlier := draft.tests) and not opened.lease.calls:
            found = yield from ReadEntries(copy.root, earlier["paths"])
            lacking = tuple(path for path in earlier["paths"] if found.get(path) is None)
            yield from LayOver(copy.root, earlier["after"], lacking)
        return planner_prompt(opened.capture.document, draft, structured=structured)

    def judge(self, submission: Submission, report: JsonObject) -> Steps[Assessment]:
        claim, terms = submission.claim, submission.revision.terms
        if terms.outcomes:
            return Assessment(TurnEnd("abandoned", Claim(note="A goal was approved meanwhile.")))
        draft = yield from require(Draft, ONLY)
        try:
            if questions := drafts.read_questions(report, may_ask=not draft.questions):
                end = TurnEnd("blocked", Claim("blocked", "The planner has questions."))
                return Assessment(end, then=partial(self._ask, questions))
            own = drafts.read_plan(report, terms)
            drafts.whole_plan(own, draft.imported, ())
        except BadInput as problem:
            return self.rejected(claim, fault(PLAN, problem.message, problem.fix))
        tests, faults = yield from self._take_tests(submission, own)
        if faults := faults or (yield from faults_in_trial(submission, own, tests)):
            return self.rejected(claim, _as_one(faults))
        plan = drafts.whole_plan(own, draft.imported, tests["paths"])
        return Assessment(TurnEnd("done", claim), then=partial(self._offer, plan, tests))

    def give_up(self, failure: Finding, txn: Transaction) -> Steps[None]:
        if not (yield from current_revision(txn.head)).terms.outcomes:
            question = f"The planner gave no sound plan. {failure['summary']} Answer to try again."
            yield from open_gate(txn, PLAN, question, self.turn.turn)

    def _take_tests(self, submission: Submission, own: Proposal) -> Steps[tuple[Tests, list[str]]]:
        """The new tests in the planner's copy, and the faults that show before any check runs."""
        turn, start = self.turn.turn, submission.lease.checkpoint or ""
        copy = (yield from self.copy(submission.lease)).root
        left = yield from TakeCheckpoint(copy, turn, start)
        changes = yield from CompareCheckpoints(start, left or start)
        stray = drafts.stray_changes(changes, own)
        paths = [each["path"] for each in changes if each not in stray]
        tests = Tests(
            before=(yield from KeepFiles(copy, (), EXAM_OWNER)) or "",
            after=(yield from KeepFiles(copy, tuple(paths), EXAM_OWNER)) or "",
            paths=paths,
            turn=turn,
        )
        faults = [_stray_fault(stray)] if stray else []
        if stray:
            yield from LayOver(copy, start, _paths_of(stray))
        return tests, [*faults, *drafts.evident_faults(own, set((yield from ListFiles(copy))))]

    def _ask(self, questions: tuple[Question, ...], txn: Transaction) -> Steps[None]:
        lines = [
            f"{number}. {each['text']} (default: {each['default']})"
            for number, each in enumerate(questions, 1)
        ]
        gate = yield from self._hold("\n".join(lines), txn)
        draft = yield from require(Draft, ONLY)
        yield from Write(put=[evolve(draft, questions=questions, questions_gate=gate)])

    def _offer(self, plan: Proposal, tests: Tests, txn: Transaction) -> Steps[None]:
        draft = yield from require(Draft, ONLY)
        yield from Write(put=[evolve(draft, plan=plan, tests=tests, written=False)])
        yield from self._hold(PLAN_IS_READY, txn)

    def _hold(self, question: str, txn: Transaction) -> Steps[str]:
        """Nobody is asked at a gate that the command itself is about to close."""
        if not (yield from require(Draft, ONLY)).yes:
            return (yield from open_gate(txn, PLAN, question, self.turn.turn)).id
        return (yield from put_gate(txn, PLAN, question)).id


def _paths_of(changes: Sequence[FileChange]) -> tuple[str, ...]:
    paths = (path for each in changes for path in (each["path"], each.get("old_path")))
    return tuple(filter(None, paths))


def _stray_fault(stray: Sequence[FileChange]) -> str:
    named = excerpt(", ".join(f"{each['path']} ({each['change']})" for each in stray), 1000)
    return f"A planner may only add tests, and these are not new tests: {named}\n{_ONLY_TESTS}"


def _as_one(faults: Sequence[str]) -> Finding:
    """A fault's first line says what it is."""
    summary, _, details = "\n\n".join(faults[:_FAULTS_SHOWN]).partition("\n")
    more = f" It has {counted(len(faults) - 1, 'more fault')}." if faults[1:] else ""
    return fault(PLAN, f"The plan is refused. {summary}{more}", details)


ROLE = Planner
