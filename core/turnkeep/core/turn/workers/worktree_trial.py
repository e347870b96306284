"""Trying the checks and hooks in a worktree, so that no turn is spent where they cannot run."""

from collections.abc import Sequence
from functools import partial
from shlex import quote

from turnkeep.core.base.problem import Exit
from turnkeep.core.base.program import Steps, program
from turnkeep.core.ledger.blockers import open_gate, unblock
from turnkeep.core.ledger.lookups import read_head, require
from turnkeep.core.ledger.seals import breaches_of
from turnkeep.core.ledger.summary import clone_of, read_summary
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.model.blockers import WHOLE_GOAL, Blocker, Effort
from turnkeep.core.model.runs import Finished
from turnkeep.core.model.summary import Summary
from turnkeep.core.model.todos import Todo
from turnkeep.core.ports.branches import CompareHead, Worktree
from turnkeep.core.ports.commits import BY_CHECKS, SetAside, SurveyRepository
from turnkeep.core.ports.copies import Copy, MakeCopy
from turnkeep.core.ports.ledger import Read
from turnkeep.core.ports.listener import Announce
from turnkeep.core.ports.readiness import FindMissingPrograms, InspectGit
from turnkeep.core.ports.shell import RunCheck
from turnkeep.core.ports.tree import ListFiles, Uncommitted
from turnkeep.core.ports.worktrees import CompareWorktree, Comparison, MarkPrepared
from turnkeep.core.rules.commits import worktree_faults as faults
from turnkeep.core.rules.commits.repository_faults import names
from turnkeep.core.rules.commits.worktree_faults import Fault
from turnkeep.core.rules.guard import Verdict, decide
from turnkeep.core.rules.proof.programs import programs_of
from turnkeep.core.turn.alerts.notifying import send_notices
from turnkeep.core.turn.changes.checkpoints import take_checkpoint
from turnkeep.core.turn.commits.tip import start_afresh
from turnkeep.core.turn.progress import Announcer, sleep_until_news
from turnkeep.core.turn.proof.copies import with_copy
from turnkeep.core.turn.run import RunEnd
from turnkeep.core.turn.workers.running import Assignment, prepare_worktree

_OWNER = "verification"
_SECONDS = 60.0
"""What is still running by then has found what it needs to start."""
_AT_TOP = 'cd "$(git rev-parse --show-toplevel)" && '
_HOOKS = {
    "pre-commit": _AT_TOP + "{}",
    "commit-msg": _AT_TOP
    + 'draft=$(git rev-parse --git-path COMMIT_EDITMSG) && echo Try > "$draft" && {} "$draft"',
}


@program
def try_worktree(assignment: Assignment) -> Steps[RunEnd | None]:
    """Prepare the first worker's worktree. The answer ends the run, if there is one."""
    caller, options = assignment.caller, assignment.options
    announcer = Announcer(caller.agent, (yield from read_head()).events)
    while True:
        worktree, unmatched = yield from prepare_worktree(assignment)
        comparison = yield from CompareWorktree(worktree.root, caller.root)
        for warning in _warnings(unmatched, comparison.environments):
            yield from announcer.say_warning(warning)
        summary = yield from read_summary(caller)
        if summary.own_turn or decide(summary).decision == "proved":
            return None
        fault = yield from _Trial(summary, worktree, caller.root, comparison).run()
        gate = yield from transact(partial(_keep_gate, clone_of(caller), fault))
        yield from announcer.catch_up()
        if gate is None:
            return None
        yield from send_notices(caller)
        if not (options.wait and options.stay):
            return RunEnd(Exit.NEEDS_PERSON, Verdict("needs_person", gate))
        yield from sleep_until_news(None, (yield from read_head()).events, options.poll)


def _warnings(unmatched: Sequence[str], environments: Sequence[str]) -> list[str]:
    return [f"{glob!r} in `copy` matches no file that git ignores." for glob in unmatched] + [
        f"{name} loads code from your tree, so a check that uses it would not see a worker's "
        "changes. Have `setup` under [workers] make an environment, and use that in the checks."
        for name in environments
    ]


def _keep_gate(clone: str, fault: Fault | None, txn: Transaction) -> Steps[str | None]:
    """A gate is open for as long as the fault lasts. The answer names it."""
    lead, held = f"In a worktree of {clone}, ", (yield from Read(Blocker, WHOLE_GOAL))
    ours = held is not None and (held.question or "").startswith(lead)
    if fault is None:
        if ours:
            yield from unblock(txn, WHOLE_GOAL)
        return None
    then = "Then run again." if fault.certain else "Then run again, or answer to go on as it is."
    question = f"{lead}{fault.what}. {fault.fix} {then}\n"
    answers = ((yield from Read(Effort, WHOLE_GOAL)) or Effort(WHOLE_GOAL)).answers
    if not fault.certain and any(each["question"].startswith(question) for each in answers):
        return None
    if held and (not ours or (held.question or "").startswith(question)):
        return f"{held.gate}: {held.question}"
    gate = yield from open_gate(txn, WHOLE_GOAL, question + fault.evidence)
    return f"{gate.id}: {gate.question}"


class _Trial:
    def __init__(
        self, summary: Summary, worktree: Worktree, source: str, comparison: Comparison
    ) -> None:
        self._summary = summary
        self._worktree = worktree
        self._root = worktree.root
        self._source = source
        self._comparison = comparison

    def run(self) -> Steps[Fault | None]:
        terms = self._summary.terms
        checks = [outcome.check for outcome in terms.outcomes if not outcome.held_out]
        if (tried := self._summary.head.revision) == self._worktree.prepared.tried:
            return None
        yield from start_afresh(self._summary)
        quick = [each.check for each in terms.outcomes if not (each.held_out or each.final)]
        by_program: dict[str, str] = {}  # There may be thousands of todos, but few programs.
        for name in self._summary.ready:
            if (todo := (yield from require(Todo, name))).plan.check and todo.origin != "agent":
                checks.append(todo.plan.check)
                by_program.setdefault(" ".join(programs_of(todo.plan.check)), todo.plan.check)
        fault = (yield from self._unusable_git()) or (yield from self._missing_program(checks))
        if fault is None and not self._comparison.alike:
            fault = yield from self._try_all(list(dict.fromkeys([*quick, *by_program.values()])))
        if fault is None:
            yield from MarkPrepared(self._root, self._worktree.prepared._replace(tried=tried))
            return None
        files = yield from ListFiles(self._root)
        ignored, uncommitted = self._comparison.ignored, self._comparison.uncommitted
        return fault._replace(
            fix=fault.fix or faults.likely_fix(fault, ignored, uncommitted, files)
        )

    def _unusable_git(self) -> Steps[Fault | None]:
        here = yield from InspectGit(self._source)
        hooks = yield from self._hooks(self._root)
        if skipped := sorted((yield from self._hooks(self._source)).keys() - hooks.keys()):
            fix = "Commit your hooks, or make core.hooksPath an absolute path."
            return Fault(f"a commit would skip the hook {names(skipped)}", fix=fix)
        seal = self._summary.revision.seal
        if here.sparse and (breaches := (yield from breaches_of(seal, self._root))):
            paths = names([breach.path for breach in breaches])
            what = f"the protected files differ from your sparse checkout's: {paths}"
            return Fault(what, fix="Run `git sparse-checkout disable`, and apply the goal again.")
        return None

    def _missing_program(self, checks: Sequence[str]) -> Steps[Fault | None]:
        programs = tuple(dict.fromkeys(name for check in checks for name in programs_of(check)))
        there = yield from FindMissingPrograms(self._root, programs)
        here = yield from FindMissingPrograms(self._source, tuple(there))
        missing = [name for name in there if name not in here]
        return Fault(f"a check cannot find {names(missing)}") if missing else None

    def _try_all(self, checks: Sequence[str]) -> Steps[Fault | None]:
        agent = self._summary.agent
        yield from Announce({"event": "progress", "agent": agent, "lines": ["Trying the checks."]})
        before = (yield from SurveyRepository(self._root)).changes
        fault = (yield from self._try_checks(checks)) or (yield from self._try_hooks())
        after = (yield from SurveyRepository(self._root)).changes
        if written := tuple(path for path in after if after[path].new and path not in before):
            yield from SetAside(self._root, written, BY_CHECKS)
        return fault

    def _try_checks(self, checks: Sequence[str]) -> Steps[Fault | None]:
        failures = {}
        for check in checks:
            if (run := (yield from self._try(check, self._root))).status:
                failures[check] = run
        # A copy with the ignored files stands in for the person's tree, which is never touched.
        if not failures or not (checkpoint := (yield from take_checkpoint(self._source, _OWNER))):
            return None
        heads = [(yield from self._head(self._root)), (yield from self._head(self._source))]
        same_code = heads[0] == heads[1] and not (yield from Uncommitted(self._source))

        def compare(copy: Copy) -> Steps[Fault | None]:
            lacking = self._comparison.lacking
            for check, there in failures.items():
                here = yield from self._try(check, copy.root, copy.environment)
                if fault := faults.compare_runs(check, there, here, lacking, same_code=same_code):
                    return fault
            return None

        make = MakeCopy(self._source, checkpoint, checkpoint, linked=True)
        return (yield from with_copy(make, compare))

    def _try_hooks(self) -> Steps[Fault | None]:
        for name, file in (yield from self._hooks(self._root)).items():
            if name in _HOOKS:
                run = yield from self._try(_HOOKS[name].format(quote(file)), self._root)
                if missing := faults.not_found(run, self._comparison.lacking):
                    return faults.failed(f"the hook {name}", file, run, missing)
        return None

    def _try(
        self, command: str, root: str, environment: tuple[tuple[str, str], ...] = ()
    ) -> Steps[Finished]:
        """The output names no tree, so that two can be compared."""
        terms = self._summary.terms
        seconds, sandbox = min(_SECONDS, terms.turn.check_timeout), terms.proof.sandbox
        run = yield from RunCheck(
            command, root, seconds, _OWNER, "trial", sandbox=sandbox, environment=environment
        )
        return run._replace(tail=run.tail.replace(f"{root}/", ""))

    def _hooks(self, root: str) -> Steps[dict[str, str]]:
        hooks = (yield from InspectGit(root)).hooks
        return {file.rpartition("/")[2]: file for file, runs in hooks.items() if runs}

    def _head(self, root: str) -> Steps[str | None]:
        return (yield from CompareHead(root, "HEAD")).head
