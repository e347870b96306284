"""Whose each uncommitted change is, and so what a turn's commit holds."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from turnkeep.core.model.repository import Change, PersonsFiles, RepositoryStart, States, Survey
from turnkeep.core.rules.commits.left_out import NewFile, is_allowed, why_left_out

SHARED = "the agent changed it, but it holds your uncommitted changes too"
YOURS = "it holds your uncommitted changes"
STASHED = "your uncommitted changes to it are now in git's stash"
DISCARDED = "a turn discarded your uncommitted changes to it, and its undo brings them back"
BY_CHECK = "a check wrote it"
NOT_YET = "it is not committed yet, because .git was read-only"
REFUSED = "git refused its commit"
REASONS = {
    "outside": "it is outside the goal's folder",
    "ignored_before": "it was ignored when the turn began",
    "ignored_now": "only a new ignore rule hides it",
    "repository": "it is a git repository of its own",
    "submodule": "it is a submodule, with work that only this clone has",
    "hidden": "git has been told not to look at it",
}
DROPPED_KINDS = ("repository", "submodule", "hidden")


class SortedChanges(NamedTuple):
    work: list[str]
    withheld: list[str]
    """The agent's new files that may not be committed."""
    dropped: list[str]
    """The agent's work that git would pass over in silence."""
    agents: States
    """All that the agent has changed, those three included."""
    persons: States
    reasons: dict[str, str]
    """For all that a person should hear was left out."""

    @property
    def shared(self) -> list[str]:
        """The person's uncommitted files, in the goal's folder, that the agent has changed."""
        paths = (path for path, reason in self.reasons.items() if reason == SHARED)
        return [path for path in paths if not is_outside(path)]


def persons_changes(survey: Survey, leftovers: Mapping[str, str], known: PersonsFiles) -> States:
    """As a turn opens: what neither the agent nor a check left, and what has gone into a stash."""
    before, by_checks = known.get("persons", {}), known.get("by_checks", {})
    persons = {path: state for path, state in before.items() if path in survey.stashed}
    for path, change in survey.changes.items():
        if leftovers.get(path) == change.state:
            if path in before:
                persons[path] = before[path]
        elif path in before or by_checks.get(path) != change.state:
            persons[path] = change.state
    return persons


def sort_changes(
    survey: Survey, start: RepositoryStart, by_checks: Mapping[str, str], allow: Sequence[str]
) -> SortedChanges:
    found, persons = SortedChanges([], [], [], {}, {}, {}), start["persons"]
    gone = {path: state for path, state in persons.items() if path not in survey.changes}
    for path in gone.keys() & survey.stashed.keys():
        found.persons[path], found.reasons[path] = gone[path], STASHED
    moved, held = set(gone.values()), {change.state for change in survey.changes.values()}
    for path in _not_committed_since(gone, survey, start):
        if path not in survey.stashed and gone[path] not in held and not is_outside(path):
            found.reasons[path] = DISCARDED
    for path, change in sorted(survey.changes.items()):
        by_check = by_checks.get(path) == change.state
        if path in persons:
            found.persons[path] = persons[path]
            unseen = change.kind == "ignored_now" or not persons[path]
            if not (by_check or unseen or persons[path] == change.state):
                _sort_shared(found, path, change)
        elif by_check:
            found.reasons[path] = BY_CHECK
        elif change.kind == "from_stash" or (change.size and change.state in moved):
            found.persons[path], found.reasons[path] = change.state, YOURS
        elif change.kind == "ignored_before" and was_ignored(path, start, allow, unknown=True):
            found.persons[path], found.reasons[path] = change.state, REASONS[change.kind]
        else:
            _sort_agents(found, path, change, allow)
    return found


def to_stage_again(survey: Survey, start: RepositoryStart) -> dict[str, str | None]:
    """The index's entries for the person's files as the turn began, where they now differ."""
    if (staged := start.get("staged")) is None or survey.unfinished:
        return {}
    return {
        path: staged.get(path)
        for path in _not_committed_since(start["persons"], survey, start)
        if path in survey.changes and staged.get(path) != survey.staged.get(path)
    }


def _not_committed_since(paths: States, survey: Survey, start: RepositoryStart) -> list[str]:
    """Those that no commit since the start has changed.

    That is unknown, and so none, in a worker's tree or where HEAD has moved by unlisted commits.
    """
    on_course = survey.branch == start["branch"] and survey.holds_start
    known = survey.head == start["head"] or survey.commits
    if not ((start["branch"] or start["head"]) and on_course and known):
        return []
    return [path for path in paths if not any(path in each.changes for each in survey.commits)]


def is_outside(path: str) -> bool:
    return path.lstrip('"').startswith("../")


def _sort_shared(found: SortedChanges, path: str, change: Change) -> None:
    found.agents[path], found.reasons[path] = change.state, SHARED
    if change.kind in ("repository", "submodule"):
        found.dropped.append(path)


def _sort_agents(found: SortedChanges, path: str, change: Change, allow: Sequence[str]) -> None:
    found.agents[path] = change.state
    if (reason := why_not_committed(path, change, allow)) is None:
        found.work.append(path)
        return
    found.reasons[path] = reason
    if change.kind != "outside":
        (found.dropped if change.kind in DROPPED_KINDS else found.withheld).append(path)


def why_not_committed(path: str, change: Change, allow: Sequence[str]) -> str | None:
    if change.kind in REASONS:
        excepted = change.kind in ("ignored_before", "ignored_now") and is_allowed(path, allow)
        return None if excepted else REASONS[change.kind]
    return why_left_out(NewFile(path, change.size, change.start), allow) if change.new else None


def was_ignored(path: str, start: RepositoryStart, allow: Sequence[str], *, unknown: bool) -> bool:
    """Whether it was there as the turn began, as an ignored file or in an ignored folder."""
    if (ignored := start["ignored"]) is None:
        return unknown
    return path in ignored or (is_among(path, ignored) and not is_allowed(path, allow))


def is_among(path: str, places: Sequence[str]) -> bool:
    folders = tuple(each.strip('"') for each in places if each.rstrip('"').endswith("/"))
    return path in places or path.strip('"').startswith(folders)


def written_by_checks(
    before: Survey, after: Survey, agents: Mapping[str, str], known: Mapping[str, str]
) -> States:
    """A file that the agent had changed is still the agent's, whatever a check then does to it."""
    return {
        path: change.state
        for path, change in after.changes.items()
        if path not in agents
        and change.kind != "ignored_now"
        and (
            known.get(path) == change.state
            or path not in before.changes
            or before.changes[path].state != change.state
        )
    }
