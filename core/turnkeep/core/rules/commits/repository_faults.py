"""What an attempt may not leave a repository as, each with the command that repairs it."""

from collections.abc import Mapping, Sequence
from shlex import quote

from turnkeep.core.base.text import listed
from turnkeep.core.model.outcomes import Finding
from turnkeep.core.model.repository import MadeCommit, RepositoryStart, Survey
from turnkeep.core.rules.commits.ownership import (
    REASONS,
    SHARED,
    YOURS,
    SortedChanges,
    was_ignored,
    why_not_committed,
)
from turnkeep.core.rules.proof.checks import fault

COMMIT = "commit:"
_SHOWN = 50
_CLOCK_SLACK = 2.0
"""A commit's time is in whole seconds."""
_ASK = "If it must be so, report `blocked` with a question: only a person can allow it."


def repository_fault(
    root: str, survey: Survey, start: RepositoryStart, found: SortedChanges, allow: Sequence[str]
) -> Finding | None:
    git = f"git -C {quote(root)}"
    return (
        unfinished_fault(root, survey)
        or _wrong_branch(git, survey, start)
        or _lost_history(git, survey, start)
        or _bad_commit(git, survey, start, allow)
        or _dropped_work(root, survey, found)
    )


def unfinished_fault(root: str, survey: Survey) -> Finding | None:
    if survey.unfinished is None:
        return None
    ending = "reset" if survey.unfinished == "bisect" else "--abort"
    command = f"git -C {quote(root)} {survey.unfinished} {ending}"
    return _repairable(f"A git {survey.unfinished} is unfinished.", "Finish it, or run:", command)


def refused(output: str) -> Finding:
    advice = "Put that right and report again. Do not commit, and do not turn a hook off."
    return fault(COMMIT, "git or one of its hooks refused the commit.", f"{output}\n{advice}")


def never_at_rest() -> Finding:
    summary = "A git hook changes the files at every commit, so none can be checked as it is."
    return fault(COMMIT, summary, _ASK)


def needs_left_out(failure: Finding, reasons: Mapping[str, str]) -> Finding:
    summary = f"The check of {failure['of']} needs what no commit will hold: {names(reasons)}"
    lines = [failure["tail"], "That is how it fails without:", *_listed(reasons)]
    lines.append(f"Make it pass without them. {_ASK}")
    if SHARED in reasons.values():
        lines.append("For a file that holds their changes, ask them to commit it as it is now.")
    return fault(COMMIT, summary, "\n".join(lines))


def uncommitted(paths: Sequence[str], refusal: str | None) -> Finding:
    summary = f"The checks pass, but on work that is not committed: {names(paths)}"
    return fault(COMMIT, summary, refusal or "Look it over, and report `done` to commit it.")


def names(paths: Mapping[str, str] | Sequence[str]) -> str:
    return listed(list(paths)[:_SHOWN], 120)


def _wrong_branch(git: str, survey: Survey, start: RepositoryStart) -> Finding | None:
    branch, head = start["branch"], start["head"]
    if survey.branch == branch or not (branch or head):
        return None
    now = f"The branch {survey.branch} is checked out" if survey.branch else "HEAD is detached"
    # Commits from before the turn are some other work, which must not come along.
    worked = bool(survey.commits) and survey.commits[0].at >= start["at"] - _CLOCK_SLACK
    if branch is None:
        command = f"{git} switch --detach{'' if worked else f' {head}'}"
    elif survey.ahead_of_branch and (worked or survey.head == head):
        command = f"{git} switch -C {quote(branch)}"
    else:
        command = f"{git} switch {quote(branch)}"
        command += f" && {git} merge --no-edit {survey.head}" if worked else ""
    return _repairable(
        f"{now}, but the turn began on {branch or 'a detached HEAD'}.", "Run:", command
    )


def _lost_history(git: str, survey: Survey, start: RepositoryStart) -> Finding | None:
    if survey.holds_start or (head := start["head"]) is None:
        return None
    return _repairable(
        f"The history no longer holds {head[:12]}, the commit that the turn began on.",
        "Run this, then restore any file that `git status` shows you did not mean to change:",
        f"{git} merge -q --ff-only {head} || {git} reset -q {head}",
    )


def _bad_commit(
    git: str, survey: Survey, start: RepositoryStart, allow: Sequence[str]
) -> Finding | None:
    for commit in survey.commits:
        if reasons := _barred_in(commit, start, allow):
            back = f"reset -q {commit.parent}" if commit.parent else "update-ref -d HEAD"
            return _repairable(
                f"A commit made in this turn holds what it may not: {names(reasons)}",
                "\n".join([*_listed(reasons), "Run this, which keeps every file. Do not commit:"]),
                f"{git} {back}",
            )
    return None


def _barred_in(commit: MadeCommit, start: RepositoryStart, allow: Sequence[str]) -> dict[str, str]:
    if commit.changes.keys() <= start["persons"].keys():
        return {}  # The person has committed their own work.
    reasons = {}
    for path, change in commit.changes.items():
        if path in start["persons"]:
            reasons[path] = YOURS
        elif change.new and was_ignored(path, start, allow, unknown=False):
            reasons[path] = REASONS["ignored_before"]
        elif reason := why_not_committed(path, change, allow):
            reasons[path] = reason
    return reasons


def _dropped_work(root: str, survey: Survey, found: SortedChanges) -> Finding | None:
    if not found.dropped:
        return None
    lines = []
    for path in found.dropped[:_SHOWN]:
        kind, git, word = survey.changes[path].kind, f"git -C {quote(root)}", quote(path)
        lines.append(f"{path}: {REASONS[kind]}")
        if path in found.persons or kind == "submodule":
            lines.append("  Undo your changes in it, and do the work outside it.")
        elif path.startswith('"'):
            lines.append("  Give it a plain name, and report again to be told the repair.")
        elif kind == "hidden":
            flags = ("--no-assume-unchanged", "--no-skip-worktree")
            lines.append("  " + " && ".join(f"{git} update-index {f} -- {word}" for f in flags))
        else:
            forget = f"{git} update-index --force-remove -- {word}"
            lines.append(f"  {forget} && rm -rf {quote(f'{root}/{path}/.git')}")
    summary = f"No commit can hold the work in {names(found.dropped)}."
    return fault(COMMIT, summary, "\n".join([*lines, _ASK]))


def _repairable(summary: str, advice: str, command: str) -> Finding:
    return fault(COMMIT, summary, f"{advice}\n  {command}")


def _listed(reasons: Mapping[str, str]) -> list[str]:
    return [f"{path}: {reason}" for path, reason in list(reasons.items())[:_SHOWN]]
