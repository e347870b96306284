"""Running a plan's checks on the project as it is, before anyone is asked to approve them."""

from functools import partial
from hashlib import sha256

from turnkeep.core.base.program import Steps
from turnkeep.core.model.drafts import Tests
from turnkeep.core.model.goal import Proposal
from turnkeep.core.model.runs import Finished
from turnkeep.core.model.todos import outcome_of, outcome_work
from turnkeep.core.ports.copies import Copy, LayOver, MakeCopy
from turnkeep.core.ports.shell import RunCheck
from turnkeep.core.rules.drafts import checks_of, why_broken
from turnkeep.core.rules.proof.checks import failure_output, judge_run, passed
from turnkeep.core.turn.attempts import Submission
from turnkeep.core.turn.proof.copies import with_copy

_PASSES = (
    "already passes, so it does not test the objective. Make it fail until the work is done, or "
    "mark it `keep` if it only guards what works today."
)
_FAILS = "is marked `keep`, but fails on the project as it is, without the new tests."


def faults_in_trial(submission: Submission, plan: Proposal, tests: Tests) -> Steps[list[str]]:
    """Beside the person's dependencies, as in a turn. Then after the set-up, as in the proof."""
    trial = _Trial(submission, plan, tests)
    if (faults := (yield from trial.in_copy(None))) or plan.terms.proof.setup is None:
        return faults
    return (yield from trial.in_copy(plan.terms.proof.setup))


class _Trial:
    def __init__(self, submission: Submission, plan: Proposal, tests: Tests) -> None:
        self._submission = submission
        self._plan = plan
        self._tests = tests
        self._timeout = plan.terms.turn.check_timeout

    def in_copy(self, setup: str | None) -> Steps[list[str]]:
        root, start = self._submission.root, self._submission.lease.checkpoint or ""
        make = MakeCopy(root, start, self._name(setup or ""), linked=setup is None, for_host=True)
        return with_copy(make, partial(self._set_up_and_check, setup))

    def _set_up_and_check(self, setup: str | None, copy: Copy) -> Steps[list[str]]:
        if setup is None:
            return (yield from self._check_all(copy, ""))
        if (run := (yield from self._run(setup, copy, "setup"))).status == 0:
            return (yield from self._check_all(copy, "In a fresh clone after `setup`: "))
        what = "The `setup` command fails in a fresh clone. Correct it, or leave it out."
        return [_with_output(what, setup, run)]

    def _check_all(self, copy: Copy, where: str) -> Steps[list[str]]:
        """A `keep` check goes first, since it may be a suite that would collect the new tests."""
        kept = {outcome_work(each.id) for each in self._plan.terms.outcomes if each.keep}
        faults = []
        for keeps, layer in (True, self._tests["before"]), (False, self._tests["after"]):
            yield from LayOver(copy.root, layer, tuple(self._tests["paths"]))
            runs: dict[str, Finished] = {}
            for of, check in checks_of(self._plan).items():
                if (of in kept) == keeps:
                    runs[check] = runs.get(check) or (yield from self._run(check, copy, str(keeps)))
                    if what := self._fault(of, check, runs[check]):
                        said = f"{where}The check of {of} {what}"
                        faults.append(_with_output(said, check, runs[check]))
        return faults

    def _fault(self, of: str, check: str, run: Finished) -> str | None:
        if why := why_broken(check, run, self._tests["paths"]):
            return f"cannot run: {why}."
        if (outcome := self._plan.terms.outcome(outcome_of(of))) is None:
            return None
        if passed(judge_run(of, check, outcome.metric, run, self._timeout)) == outcome.keep:
            return None
        return _FAILS if outcome.keep else _PASSES

    def _run(self, command: str, copy: Copy, stage: str) -> Steps[Finished]:
        job, turn = self._name(copy.root, stage, command), self._submission.turn.turn
        return (
            yield from RunCheck(
                command, copy.root, self._timeout, turn, job, environment=copy.environment
            )
        )

    def _name(self, *purpose: str) -> str:
        lease = self._submission.lease
        parts = (lease.turn, str(lease.attempts), self._tests["after"], *purpose)
        return sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:16]


def _with_output(what: str, command: str, run: Finished) -> str:
    return f"{what}\n$ {command}\n{failure_output(run)}".rstrip()
