"""Checks in a copy that lacks the agent's work that no commit will hold."""

from collections import defaultdict
from functools import partial

from returns.result import Failure

from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.lookups import require
from turnkeep.core.model.ids import turn_key
from turnkeep.core.model.outcomes import Finding
from turnkeep.core.model.repository import States
from turnkeep.core.model.turns import Turn
from turnkeep.core.ports.copies import HasCheckpoint, LayOver
from turnkeep.core.rules.commits.ownership import SortedChanges
from turnkeep.core.rules.commits.repository_faults import needs_left_out
from turnkeep.core.rules.proof.checks import passed
from turnkeep.core.turn.changes.combining import standing_stretches
from turnkeep.core.turn.changes.leftovers import start_of
from turnkeep.core.turn.proof.checks import Check, CheckRound, Site
from turnkeep.core.turn.proof.copies import (
    first_failure,
    groups_of,
    in_copy,
    not_judged,
    remove_from_copy,
)


def check_without(checks: CheckRound, found: SortedChanges) -> Steps[Finding | None]:
    """Run what passed again, with no withheld file, and the person's own as they left them."""
    ran = (checks.checks.get(each["of"]) for each in checks.findings if passed(each))
    due = [check for check in ran if check]
    if not due:
        return None
    sources: dict[str, str | None] = dict.fromkeys([*found.withheld, *found.shared])
    sources |= yield from _before_the_agent({path: found.persons[path] for path in found.shared})
    # A round of its own, since a failure here must not count in the check's history.
    again = CheckRound(
        checks.revision, checks.head, checks.root, checks.tree, checks.owner, checks.runner
    )
    again.exam, again.differences, again.site = checks.exam, checks.differences, checks.site
    for group in groups_of(due):
        purpose = f"{group[0].of} without {sorted(sources.items())}"
        tried = yield from in_copy(again, purpose, partial(_failure_without, again, group, sources))
        if isinstance(tried, Failure):
            return not_judged(group[0].of, tried.failure())
        if failure := tried.unwrap():
            of = failure["of"]
            control = partial(_failure_without, again, [checks.checks[of]], {})
            if (yield from in_copy(again, f"{of} with all", control)).value_or(None):
                why = "It passes only in the tree itself, so it may need what is left out."
                return not_judged(of, why) | {"tail": failure["tail"]}
            return needs_left_out(failure, {path: found.reasons[path] for path in sources})
    return None


def _failure_without(
    checks: CheckRound, group: list[Check], sources: dict[str, str | None], site: Site
) -> Steps[Finding | None]:
    """`sources` has the checkpoint to take each path from, or None to remove it."""
    layers = defaultdict(list)
    for path, checkpoint in sources.items():
        layers[checkpoint].append(path)
    for checkpoint, paths in layers.items():
        if checkpoint:
            yield from LayOver(site.root, checkpoint, tuple(paths))
        else:
            yield from remove_from_copy(site.root, paths, checks.owner)
    return (yield from first_failure(checks, group, site))


def _before_the_agent(persons: States) -> Steps[dict[str, str]]:
    """For each of the person's files, the checkpoint from when they last changed it, if kept."""
    oldest: dict[str, str] = {}
    for stretch in reversed((yield from standing_stretches())) if persons else ():
        began = start_of((yield from require(Turn, turn_key(stretch.turn))))["persons"]
        if not (
            persons := {path: state for path, state in persons.items() if began.get(path) == state}
        ):
            break
        oldest |= dict.fromkeys(persons, stretch.before)
    kept = set()
    for checkpoint in sorted(set(oldest.values())):
        if (yield from HasCheckpoint(checkpoint)):
            kept.add(checkpoint)
    return {path: checkpoint for path, checkpoint in oldest.items() if checkpoint in kept}
