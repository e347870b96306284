"""Running checks on one tree, and saying what each showed."""

from hashlib import sha256

from turnkeep.core.base.program import Steps
from turnkeep.core.base.text import counted, ending, excerpt, last_lines
from turnkeep.core.base.times import show_duration
from turnkeep.core.ledger.seals import breaches_of
from turnkeep.core.ledger.transaction import Transaction
from turnkeep.core.model.goal import Metric, Outcome
from turnkeep.core.model.head import Head, Revision
from turnkeep.core.model.outcomes import Finding
from turnkeep.core.model.todos import outcome_work
from turnkeep.core.ports.shell import ASSUMED_TO_PASS, Finished, RunCheck
from turnkeep.core.ports.tree import Fingerprint
from turnkeep.core.rules.checks import (
    PROTECT,
    fault,
    metric_shortfall,
    missing_program,
    passed,
    read_metric,
)
from turnkeep.core.rules.exam import is_exam_code

_FAILED_TAIL_BYTES = 4000
_PASSED_TAIL_BYTES = 400
_FAILURES_REMEMBERED = 32
_BREACHES_SHOWN = 50
_ONLY_A_PERSON = (
    "Restore each. If a check is wrong, report `blocked` with a question: only a person can "
    "approve the change."
)


class CheckRound:
    """One round of checks. Each distinct command runs once, outside any transaction."""

    def __init__(self, revision: Revision, head: Head, root: str, tree: str, owner: str) -> None:
        self.revision = revision
        self.root = root
        self.tree = tree
        self.findings: list[Finding] = []
        self._head = head
        self._owner = owner
        self._first_tree = tree
        self._runs: dict[str, list[Finished]] = {}
        self._check_outputs = head.check_outputs or []

    def check_protected(self) -> Steps[bool]:
        """Whether the protected files are as they were approved."""
        breaches = yield from breaches_of(self.revision.seal, self.root)
        outputs = set(self._check_outputs)
        if breaches := [each for each in breaches if each.path not in outputs]:
            lines = [f"{each.change}: {each.path}\n  restore: {each.restore}" for each in breaches]
            if more := lines[_BREACHES_SHOWN:]:
                lines[_BREACHES_SHOWN:] = [f"and {len(more):,} more, named once these are restored"]
            names = excerpt(", ".join(each.path for each in breaches[:_BREACHES_SHOWN]), 120)
            summary = f"{counted(len(breaches), 'protected file')} changed: {names}"
            lines.append(_ONLY_A_PERSON)
            self.findings.append(fault(PROTECT, summary, "\n".join(lines)))
        return not breaches

    def check_outcome(self, outcome: Outcome) -> Steps[Finding]:
        return self.check(outcome_work(outcome.id), outcome.check, outcome.metric)

    def check(self, of: str, command: str, metric: Metric | None = None) -> Steps[Finding]:
        if command not in self._runs:
            self._runs[command] = [(yield from self._run(command, 1))]
        runs = self._runs[command]
        finding = self._judge(of, command, metric, runs[0])
        if passed(finding) and _mark(finding, self._first_tree) in self._head.recent_failures:
            # It has just failed on this very tree, so one pass could be luck.
            if len(runs) == 1:
                runs.append((yield from self._run(command, 2)))
            if not passed(again := self._judge(of, command, metric, runs[1])):
                finding = again
                finding["status"] = "flaky"
                finding["summary"] = f"The check of {of} is flaky: it passed, then failed."
        self.findings.append(finding)
        return finding

    def conclude(self) -> Steps[None]:
        """Checks can write files, protected ones included, so look at the tree once more."""
        if self._runs:
            self.tree = yield from Fingerprint(self.root)
            yield from self._judge_outputs()

    def remember(self, txn: Transaction) -> None:
        txn.update(check_outputs=self._check_outputs or None)
        marks = [
            _mark(finding, tree)
            for finding in self.findings
            if finding["command"] and not passed(finding)
            for tree in (self._first_tree, self.tree)
        ]
        confirmed = {_mark(each, self._first_tree) for each in self.findings if passed(each)}
        kept = [mark for mark in txn.head.recent_failures if mark not in confirmed]
        txn.update(recent_failures=tuple(dict.fromkeys(kept + marks))[-_FAILURES_REMEMBERED:])

    def _judge_outputs(self) -> Steps[None]:
        """A check may leave output among the protected files, but not change how it is judged."""
        written, known = (
            (yield from breaches_of(self.revision.seal, self.root)),
            set(self._check_outputs),
        )
        before_any_agent = not self._head.turns
        self._check_outputs = [
            each.path
            for each in written
            if each.path in known
            or before_any_agent
            or (each.change == "added" and not is_exam_code(each.path))
        ]
        if not (yield from self.check_protected()):
            finding = self.findings[-1]
            finding["status"], finding["exit"] = "could_not_run", 0
            finding["summary"] += ", by the checks themselves."

    def _run(self, command: str, number: int) -> Steps[Finished]:
        job = _hash(command, self.root, self._first_tree, str(number))
        timeout = self.revision.terms.turn.check_timeout
        return (yield from RunCheck(command, self.root, timeout, self._owner, job))

    def _judge(self, of: str, command: str, metric: Metric | None, run: Finished) -> Finding:
        finding = fault(of, "", ending(run.tail, _FAILED_TAIL_BYTES))
        finding.update({"command": command, "exit": run.status, "log": run.log})
        if metric and run.status is not None:
            finding["value"] = read_metric(metric, run.tail)
        if run.status is None:
            limit = show_duration(self.revision.terms.turn.check_timeout)
            finding["status"], what = "could_not_run", f"could not run: it timed out after {limit}"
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


def _mark(finding: Finding, tree: str) -> str:
    return _hash(finding["command"] or "", tree)


def _hash(*parts: str) -> str:
    return sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:16]
