"""What would go wrong in a run, said before it starts. It changes nothing."""

from collections.abc import Iterator
from shlex import quote
from typing import TypedDict

from turnkeep.core.base.commands import Text, phrase
from turnkeep.core.base.problem import BadInput, HostUnavailable
from turnkeep.core.base.program import Steps, program
from turnkeep.core.base.text import counted
from turnkeep.core.ledger.summary import read_summary
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.goal import Fallback, Terms
from turnkeep.core.model.summary import Summary
from turnkeep.core.model.todos import Todo
from turnkeep.core.ports.commits import SurveyRepository
from turnkeep.core.ports.host import InspectHost
from turnkeep.core.ports.ledger import Scan
from turnkeep.core.ports.readiness import FindMissingPrograms, GitFacts, InspectGit
from turnkeep.core.rules.commits.old_git import old_git
from turnkeep.core.rules.commits.ownership import persons_changes
from turnkeep.core.rules.commits.repository_faults import names, unfinished_fault
from turnkeep.core.rules.hosts.fallback import labelled
from turnkeep.core.rules.proof.programs import programs_of
from turnkeep.core.turn.changes.leftovers import persons_files_of


class Risk(TypedDict):
    code: str
    message: str
    fix: Text


@program
def risks(caller: Caller) -> Steps[list[Risk]]:
    summary = yield from read_summary(caller)
    try:
        git, commits = (yield from InspectGit(caller.root)), summary.terms.turn.commit
        found = list(_of_git(git, f"git -C {quote(caller.root)}", commits))
        if commits and git.in_repository and git.identity:
            found += yield from _of_tree(caller.root, summary)
        for fault in (yield from host_faults(summary.terms)):
            found.append(_risk(fault.code, fault.message, fault.fix))
        return found + (yield from _of_checks(caller, summary))
    except BadInput as problem:
        return [_risk(problem.code, problem.message, problem.fix)]


def _risk(code: str, message: str, fix: Text) -> Risk:
    return Risk(code=code, message=message, fix=fix)


def _of_git(facts: GitFacts, git: str, commits: bool) -> Iterator[Risk]:
    if facts.version is None:
        lost = "`commit = true` cannot work" if commits else "no turn can be shown or undone"
        yield _risk("git_unavailable", f"git is not on the PATH, so {lost}.", "Install git.")
        return
    if old := old_git(facts.version):
        yield _risk(old.code, old.message, old.fix)
    if facts.sparse:
        message = "This is a sparse checkout: agents and checks see only part of the project."
        yield _risk("sparse_checkout", message, f"If they need more: {git} sparse-checkout disable")
    if absent := [path for path, present in facts.submodules.items() if not present]:
        message = f"Submodules are not set up: {names(absent)}"
        yield _risk("submodules_missing", message, f"Run: {git} submodule update --init")
    if commits:
        yield from _of_commits(facts, git)


def _of_commits(facts: GitFacts, git: str) -> Iterator[Risk]:
    if not facts.in_repository:
        yield _risk("not_a_repository", "`commit = true` needs a repository.", f"Run: {git} init")
        return
    if not facts.identity:
        fix = f"Set them with `{git} config user.name NAME`, and the same for user.email."
        yield _risk("git_identity_missing", "git has no name and email to commit with.", fix)
    for hook, executable in facts.hooks.items():
        if executable:
            message = f"The hook {hook} runs at each commit, and its refusal is a failed attempt."
            yield _risk("git_hook", message, "See that it passes here, and asks no question.")
        else:
            message = f"git passes over the hook {hook}, which is not executable."
            yield _risk("git_hook_ignored", message, f"Run: chmod +x {quote(hook)}")
    if facts.submodules:
        message = f"An edit in a submodule is a failed attempt: {names(list(facts.submodules))}"
        yield _risk("submodules", message, "Give such work a goal of its own, in the submodule.")
    if facts.locked:
        fix = f"If no git is running there: rm {quote(facts.locked)}"
        yield _risk("git_busy", "git's index is locked, so no commit can be made.", fix)


def _of_tree(root: str, summary: Summary) -> Steps[list[Risk]]:
    survey, state, found = (yield from SurveyRepository(root)), summary.agent_state, []
    if fault := unfinished_fault(root, survey):
        found.append(_risk("git_operation_unfinished", fault["summary"], fault["tail"]))
    elif survey.branch is None and summary.worker is None:
        fix = f"Run: git -C {quote(root)} switch -c NAME"
        found.append(_risk("detached_head", "HEAD is detached: commits would join no branch.", fix))
    persons = persons_changes(survey, state.leftovers if state else {}, persons_files_of(state))
    dirty = [p for p, change in survey.changes.items() if p in persons and change.kind != "outside"]
    if dirty and not summary.own_turn:
        message = (
            f"You have uncommitted changes in {counted(len(dirty), 'file')}, so an agent's work "
            f"there would be left out of its commits: {names(sorted(dirty))}"
        )
        found.append(_risk("dirty_tree", message, "Commit or stash those that the goal touches."))
    return found


def _of_checks(caller: Caller, summary: Summary) -> Steps[list[Risk]]:
    checks = {outcome.check: f"outcome {outcome.id}" for outcome in summary.terms.outcomes}
    for todo in (yield from Scan(Todo)):
        if todo.state == "open" and todo.plan.check:
            checks.setdefault(todo.plan.check, f"todo {todo.id}")
    users: dict[str, str] = {}
    for check, of in checks.items():
        for name in programs_of(check):
            users.setdefault(name, of)
    fix = phrase(
        "Unless the agent is to make it, install it, or correct the check and run: {}",
        caller.command("apply"),
    )
    return [
        _risk(
            "check_program_missing",
            f"The check of {users[name]} runs {name}, which is missing or not executable.",
            fix,
        )
        for name in (yield from FindMissingPrograms(caller.root, tuple(users)))
    ]


def host_faults(terms: Terms) -> Steps[list[HostUnavailable]]:
    """By their own account, with no model called.

    Only of the hosts that the goal file names: a goal may also be worked from inside a host.
    """
    faults = []
    for label, host in labelled(
        each for each in terms.hosts.values() if each.names_program
    ).items():
        try:
            yield from InspectHost(host, sign_in=True)
        except HostUnavailable as problem:
            role = "fallback" if isinstance(host, Fallback) else "host"
            message = f"The {role} {label} cannot work. {problem.message}"
            faults.append(HostUnavailable(problem.code, message, problem.fix))
    return faults
