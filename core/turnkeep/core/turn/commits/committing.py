"""`commit = true`: a passing attempt becomes one commit, which holds its work and nothing else.

    survey → check → survey → check a copy without what is left out → commit → is it as checked?

The two surveys tell the agent's changes from the checks'. Each refusal is a failed attempt.
"""

from contextlib import suppress

from returns.result import Failure, Result, Success

from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.program import Steps
from turnkeep.core.base.text import excerpt
from turnkeep.core.ledger.leases import open_lease
from turnkeep.core.model.agents import AgentState, Worker
from turnkeep.core.model.outcomes import Finding
from turnkeep.core.model.repository import OwedCommit, PersonsFiles, States, Survey
from turnkeep.core.model.turns import PASSING_RESULTS, Turn
from turnkeep.core.ports.commits import Commit, Committed, SurveyRepository, TakeBackCommit
from turnkeep.core.ports.ledger import Read
from turnkeep.core.ports.tree import Fingerprint
from turnkeep.core.rules.commits import repository_faults as faults
from turnkeep.core.rules.commits.commit_message import commit_message, title_of
from turnkeep.core.rules.commits.ownership import (
    NOT_YET,
    SortedChanges,
    sort_changes,
    written_by_checks,
)
from turnkeep.core.rules.proof.checks import could_not_start
from turnkeep.core.turn.attempts import Assessment, Submission
from turnkeep.core.turn.changes import leftovers
from turnkeep.core.turn.changes.checkpoints import record_work
from turnkeep.core.turn.proof.committed_proof import REWRITES, needs_left_out


class Committer:
    """Lasts for the judging of one claim."""

    def __init__(self, turn: Turn, root: str, *, for_worker: bool) -> None:
        self._turn = turn
        self._root = root
        self._for_worker = for_worker
        self._start = leftovers.start_of(turn)
        self._known = PersonsFiles()
        self._by_checks: States = {}
        self._survey: Survey | None = None
        self._rewrites = 0
        self._unchecked_commit: str | None = None

    def survey(self, submission: Submission) -> Steps[tuple[Survey, SortedChanges]]:
        self._known = leftovers.persons_files_of((yield from Read(AgentState, self._turn.agent)))
        self._by_checks = self._known.get("by_checks", self._start["by_checks"])
        self._survey = survey = yield from SurveyRepository(self._root, self._start)
        return survey, self._sorted(submission, survey)

    def before_checks(self, submission: Submission) -> Steps[Submission]:
        """A fault of the repository fails the attempt, with no check run."""
        claim, allow = submission.claim, submission.revision.terms.turn.commit_allow
        if claim.result not in PASSING_RESULTS or claim.fault:
            with suppress(BadInput):  # A turn can be closed even where git cannot say.
                yield from self.survey(submission)
            return submission
        survey, found = yield from self.survey(submission)
        fault = faults.repository_fault(self._root, survey, self._start, found, allow)
        return submission._replace(claim=claim._replace(fault=fault))

    def after_checks(
        self, submission: Submission, assessment: Assessment
    ) -> Steps[Assessment | None]:
        """What has passed must not need a file that the commit leaves out.

        None if the turn has closed meanwhile, since what has changed may be the next turn's work.
        """
        if self._survey is None:
            return assessment
        yield from leftovers.stage_again(self._turn, self._root, self._survey)
        if assessment.checks is None:
            return assessment
        before, self._survey = self._survey, (yield from SurveyRepository(self._root, self._start))
        if (yield from open_lease(self._turn.turn)) is None:
            return None
        yield from self._note_outputs(submission, before, self._survey)
        if assessment.end.result in PASSING_RESULTS:
            found = self._sorted(submission, self._survey)
            if fault := (yield from needs_left_out(assessment.checks, found)):
                return _failed(assessment, fault)
        return assessment

    def commit(
        self, submission: Submission, assessment: Assessment, name: str
    ) -> Steps[Assessment | None]:
        """`name` goes in the trailer. None when the checks must run again."""
        if (survey := self._survey) is None:
            return assessment
        if assessment.end.result in PASSING_RESULTS:
            outcome = yield from self._commit(submission, assessment, survey, name)
            if outcome is None:
                return None
            if isinstance(outcome, Success):
                return self._accepted(submission, assessment, survey, outcome.unwrap())
            assessment = _failed(assessment, outcome.failure())
        yield from self._leave_uncommitted(submission, survey, assessment.end.failure)
        return assessment

    def _sorted(self, submission: Submission, survey: Survey) -> SortedChanges:
        allow = submission.revision.terms.turn.commit_allow
        return sort_changes(survey, self._start, self._by_checks, allow)

    def _note_outputs(self, submission: Submission, before: Survey, after: Survey) -> Steps[None]:
        agents = self._sorted(submission, before).agents
        self._by_checks = written_by_checks(before, after, agents, self._by_checks)
        if self._by_checks != self._known.get("by_checks", {}):  # At once, in case of a crash.
            yield from leftovers.remember_checks_files(self._turn.agent, self._by_checks)

    def _commit(
        self, submission: Submission, assessment: Assessment, survey: Survey, name: str
    ) -> Steps[Result[Committed, Finding] | None]:
        found, owed = self._sorted(submission, survey), self._known.get("owed")
        turns = (*(each for each in (owed["turns"] if owed else ()) if each != name), name)
        message, work = self._message(submission), tuple(found.work)
        made = yield from Commit(self._root, turns, message, work, tuple(found.withheld))
        made = made or Committed()
        if work and (yield from Fingerprint(self._root)) != assessment.end.tree:
            yield from record_work(self._turn.turn, self._root)  # A hook has rewritten files.
            self._unchecked_commit = made.commit or self._unchecked_commit
            self._rewrites += 1
            if self._rewrites < REWRITES:
                return None
            if made.refusal is None:
                return Failure(faults.never_at_rest())
        if made.refusal is not None:
            return Failure(faults.refused(made.refusal))
        news = PersonsFiles(by_checks=self._by_checks, unaccepted=None, owed=None)
        if made.read_only:
            files = {path: found.agents[path] for path in work}
            news["owed"] = OwedCommit(
                turns=list(turns), branch=survey.branch, message=message, files=files, refusal=None
            )
            found.reasons.update(dict.fromkeys(work, NOT_YET))
        committed = set() if made.read_only else set(work)
        yield from leftovers.remember(self._turn, survey, found, news, committed)
        return Success(made)

    def _accepted(
        self, submission: Submission, assessment: Assessment, survey: Survey, made: Committed
    ) -> Assessment:
        found = self._sorted(submission, survey)
        if self._for_worker and found.agents.keys() - set(found.work):
            assessment = assessment._replace(exam_changes=None)  # The proof is of a clean tip.
        return assessment._replace(end=assessment.end._replace(commit=made.commit))

    def _leave_uncommitted(
        self, submission: Submission, survey: Survey, failure: Finding | None
    ) -> Steps[None]:
        if self._unchecked_commit and not self._for_worker:
            yield from TakeBackCommit(self._root, self._unchecked_commit)
        if self._rewrites:
            survey = yield from SurveyRepository(self._root, self._start)
        news = PersonsFiles(by_checks=self._by_checks, unaccepted=leftovers.unaccepted(survey))
        found = self._sorted(submission, survey)
        yield from leftovers.remember(self._turn, survey, found, news)
        last = submission.lease.attempts + 1 >= submission.revision.terms.turn.attempts
        may_close = failure is None or last or could_not_start(failure)
        if may_close and (yield from Read(Worker, self._turn.agent)):
            from turnkeep.core.turn.changes.set_aside import keep_work

            yield from keep_work(self._turn, self._root, found.work)

    def _message(self, submission: Submission) -> str:
        turn, todo, claim = self._turn, submission.todo, submission.claim
        owed = self._known.get("owed")
        return commit_message(
            submission.revision.terms.turn.commit_message,
            summary=claim.summary,
            title=title_of(todo, turn.todo),
            todo=turn.todo,
            turn=turn.turn,
            note=f"{claim.note}\n\n{excerpt(owed['message'], 4000)}" if owed else claim.note,
        )


def _failed(assessment: Assessment, fault: Finding) -> Assessment:
    """What passed proves nothing, and sets no best result."""
    end = assessment.end
    end = end._replace(result="failed", failure=fault, findings=[*end.findings, fault])
    return assessment._replace(end=end, sound=False, exam_changes=None)
