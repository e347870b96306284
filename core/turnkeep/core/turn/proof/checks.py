"""A round of checks on one tree, and what each showed."""

from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from attrs import evolve

from turnkeep.core.base.program import Steps
from turnkeep.core.base.text import counted, excerpt, first_few
from turnkeep.core.ledger.exam import exam_differences, read_exam
from turnkeep.core.ledger.lookups import read_head
from turnkeep.core.ledger.seals import breaches_of
from turnkeep.core.ledger.transaction import Transaction
from turnkeep.core.model.exam import CheckHistory, Exam, HeldOutRun
from turnkeep.core.model.goal import Metric, Outcome
from turnkeep.core.model.head import Head, Revision
from turnkeep.core.model.outcomes import Finding
from turnkeep.core.model.runs import ASSUMED_TO_PASS, Finished
from turnkeep.core.model.todos import outcome_of, outcome_work
from turnkeep.core.ports.ledger import Read, Write
from turnkeep.core.ports.shell import RunCheck
from turnkeep.core.ports.tree import Fingerprint
from turnkeep.core.rules.proof.checks import HELD_OUT, PROTECT, fault, judge_run, passed
from turnkeep.core.rules.proof.exam import is_exam_code, is_new_test
from turnkeep.core.rules.proof.test_counts import judge_tests, under_exam, with_report
from turnkeep.core.turn.proof.check_runner import CheckRunner

_FAILURES_REMEMBERED = 32
_BREACHES_SHOWN = 50
_TREE = "tree"
_CALLED_OFF = Finished(143, "Ended, since this tree will not join the branch.")
_ONLY_A_PERSON = (
    "Restore each. If a check is wrong, report `blocked` with a question: only a person can "
    "approve the change."
)


class Check(NamedTuple):
    of: str
    """A todo's id, or `outcome:ID`."""
    command: str
    metric: Metric | None = None
    held_out: bool = False
    approved: bool = True
    """False for one that an agent gave its own todo, which has no approved exam."""

    @classmethod
    def of_outcome(cls, outcome: Outcome) -> "Check":
        return cls(outcome_work(outcome.id), outcome.check, outcome.metric, bool(outcome.held_out))


class Site(NamedTuple):
    """Where checks run, and on which exam."""

    root: str
    name: str = _TREE
    holds_approved_tests: bool = True
    holds_only_those: bool = True
    environment: tuple[tuple[str, str], ...] = ()


class CheckRound:
    """Each distinct command runs once in the tree, outside any transaction."""

    def __init__(
        self,
        revision: Revision,
        head: Head,
        root: str,
        tree: str,
        owner: str,
        runner: CheckRunner | None = None,
    ) -> None:
        self.runner = runner or CheckRunner()
        self.revision = revision
        self.head = head
        self.root = root
        self.tree = tree
        self.owner = owner
        self.exam = Exam((), None, None)
        self.differences: dict[str, str] = {}
        """Between the approved exam and the tree's."""
        self.site = Site(root)
        self.checks: dict[str, Check] = {}
        self.amended: list[str] = []
        self.shortcuts: set[str] = set()
        """The work whose check passes only with changes to a fixed exam."""
        self.held_out_runs: dict[str, HeldOutRun] = {}
        self.reused_a_pass = False
        self._findings: dict[str, Finding] = {}
        self._first_tree = tree
        self._runs: dict[str, Finished] = {}
        """By the name of their job."""
        self._histories: dict[str, CheckHistory] = {}
        self._stored_histories: list[CheckHistory] = []
        self._check_outputs = head.check_outputs or []

    @property
    def findings(self) -> list[Finding]:
        return list(self._findings.values())

    def note(self, finding: Finding) -> None:
        """Add a finding, in the place of any earlier one on the same work."""
        self._findings[finding["of"]] = finding
        if finding["command"] and not passed(finding):
            self.runner.failed.add(self._job(finding["command"], self.site, 1))

    def begin(self) -> Steps[bool]:
        """Returns whether the protected files are as they were approved."""
        self.exam = yield from read_exam(self.revision)
        self.differences = yield from exam_differences(self.exam, self.root, self.head)
        only_added = all(is_new_test(*difference) for difference in self.differences.items())
        self.site = Site(self.root, _TREE, only_added, not self.differences)
        return (yield from self._check_protected())

    def run_side_by_side(self, checks: Sequence[Check]) -> Steps[None]:
        """Run at once those that may share the tree.

        One that an agent wrote could change what the others see, and reports that are found by a
        glob could not be told apart.
        """
        terms = self.revision.terms
        if self.runner.limit(terms.turn) > 1 and not terms.proof.junit:
            together = [check for check in checks if check.approved and not check.held_out]
            yield from self._run_all(together, self.site, 1)

    def check_in_tree(self, check: Check) -> Steps[None]:
        finding = yield from self.run(check, self.site)
        # One that has just failed on this very tree may have passed by luck.
        if passed(finding) and _mark(finding, self._first_tree) in self.head.recent_failures:
            finding = yield from self.run_again(check, self.site, 2)
        self.note(finding)

    def run(self, check: Check, site: Site, number: int = 1) -> Steps[Finding]:
        terms, run = self.revision.terms, (yield from self.finished(check, site, number))
        finding = judge_run(check.of, check.command, check.metric, run, terms.turn.check_timeout)
        history = yield from self.history(check)
        if run is not ASSUMED_TO_PASS:
            binding = check.held_out or (terms.exam_is_fixed and check.approved)
            all_seen = binding and site.holds_approved_tests
            finding = judge_tests(finding, run.tests, history, all_seen=all_seen)
        history = with_report(history, run.tests, approved=site.holds_only_those)
        self._histories[check.command] = evolve(
            history, has_failed=history.has_failed or not passed(finding)
        )
        return finding

    def run_again(self, check: Check, site: Site, passes: int) -> Steps[Finding]:
        """For a check that has passed once there: until it has passed so many times, or failed."""
        finding = yield from self.run(check, site)
        for number in range(2, passes + 1):
            if not passed(again := (yield from self.run(check, site, number))):
                summary = f"The check of {check.of} is flaky: it passed, then failed."
                return again | {"status": "flaky", "summary": summary}
        return finding

    def finished(self, check: Check, site: Site, number: int = 1) -> Steps[Finished]:
        yield from self._run_all([check], site, number)
        return self._runs[self._job(check.command, site, number)]

    def history(self, check: Check) -> Steps[CheckHistory]:
        if check.command not in self._histories:
            stored = yield from Read(CheckHistory, key := _hash(check.command))
            self._stored_histories.append(stored := stored or CheckHistory(key))
            held_out = self.exam.held_out.get(outcome_of(check.of) or "") if check.held_out else ""
            exam = self.exam.checkpoint and f"{self.exam.checkpoint}{held_out}"
            self._histories[check.command] = under_exam(stored, exam)
        return self._histories[check.command]

    def has_run(self, check: Check) -> Steps[bool]:
        """Whether it is known to have run on this approved exam."""
        history = yield from self.history(check)
        return history in self._stored_histories and (history.has_failed or history.reports_tests)

    def name_for(self, *purpose: str) -> str:
        """A job's name. Every command that checks this tree gets the same, and so can join it."""
        return _hash(self.root, self._first_tree, str(self.revision.number), *purpose)

    def account_for_outputs(self) -> Steps[None]:
        """Checks can write files, protected ones included."""
        if self._runs:
            self.tree = yield from Fingerprint(self.root)
            if self.tree != self._first_tree:  # One check may have passed on another's output.
                self.runner.known.clear()
            yield from self._judge_outputs()

    def remember(self, txn: Transaction) -> Steps[None]:
        marks = [
            _mark(finding, tree)
            for finding in self.findings
            if finding["command"] and not passed(finding)
            for tree in (self._first_tree, self.tree)
        ]
        confirmed = {_mark(each, self._first_tree) for each in self.findings if passed(each)}
        kept = [mark for mark in txn.head.recent_failures if mark not in confirmed]
        txn.update(
            recent_failures=tuple(dict.fromkeys(kept + marks))[-_FAILURES_REMEMBERED:],
            check_outputs=self._check_outputs or None,
        )
        histories = []
        for history in self._histories.values():
            if history not in self._stored_histories:  # Another turn may have seen it fail since.
                stored = (yield from Read(CheckHistory, history.key)) or history
                histories.append(
                    evolve(history, has_failed=history.has_failed or stored.has_failed)
                )
        if records := [*histories, *self.held_out_runs.values()]:
            yield from Write(put=records)

    def _job(self, command: str, site: Site, number: int) -> str:
        return self.name_for(command, site.name, str(number))

    def _run_all(self, checks: Sequence[Check], site: Site, number: int) -> Steps[None]:
        """The proof's own runs, in a copy or against luck, are never taken from another round."""
        known = self.runner.known if (site.name, number) == (_TREE, 1) else {}
        due = {}
        for check in checks:
            if (job := self._job(check.command, site, number)) in known:
                self.reused_a_pass |= job not in self._runs
                self._runs[job] = known[job]
            elif job not in self._runs:
                due[job] = self._asked(check, site, job)
        if due and (
            runs := (yield from self.runner.run(list(due.values()), self.revision.terms.turn))
        ):
            known.update(zip(due, runs, strict=True))
        self._runs.update({job: known.get(job, _CALLED_OFF) for job in due})

    def _asked(self, check: Check, site: Site, job: str) -> RunCheck:
        terms = self.revision.terms
        return RunCheck(
            check.command,
            site.root,
            terms.turn.check_timeout,
            HELD_OUT if check.held_out else self.owner,
            job,
            junit=terms.proof.junit,
            counts_tests=True,
            sandbox=terms.proof.sandbox,
            environment=site.environment,
        )

    def _check_protected(self) -> Steps[bool]:
        breaches = yield from breaches_of(self.revision.seal, self.root)
        outputs = set(self._check_outputs)
        if breaches := [each for each in breaches if each.path not in outputs]:
            lines = [f"{each.change}: {each.path}\n  restore: {each.restore}" for each in breaches]
            lines = first_few(lines, _BREACHES_SHOWN, ", named once these are restored")
            names = excerpt(", ".join(each.path for each in breaches[:_BREACHES_SHOWN]), 120)
            summary = f"{counted(len(breaches), 'protected file')} changed: {names}"
            lines.append(_ONLY_A_PERSON)
            self.note(fault(PROTECT, summary, "\n".join(lines)))
        return not breaches

    def _judge_outputs(self) -> Steps[None]:
        """A check may leave output among the protected files, but not change how it is judged."""
        known = set(self._check_outputs)
        breaches = yield from breaches_of(self.revision.seal, self.root)
        # Asked afresh, since another agent may have begun the first turn while the checks ran.
        before_any_agent = bool(breaches) and not (yield from read_head()).turns
        self._check_outputs = [
            path
            for path, change, _ in breaches
            if path in known or before_any_agent or (change == "added" and not is_exam_code(path))
        ]
        if not (yield from self._check_protected()):
            breach = self._findings[PROTECT]
            summary = f"{breach['summary']}, by the checks themselves."
            self.note(breach | {"status": "could_not_run", "exit": 0, "summary": summary})


def _mark(finding: Finding, tree: str) -> str:
    return _hash(finding["command"] or "", tree)


def _hash(*parts: str) -> str:
    return sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:16]
