"""Checking a branch that lacks some of the proved tree, such as the person's uncommitted files."""

from collections.abc import Sequence
from functools import partial

from returns.result import Failure

from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.lookups import current_revision, read_head
from turnkeep.core.model.outcomes import Finding
from turnkeep.core.ports.shipping import IN_SUBMODULE, ReadCommitted, WriteCommitted
from turnkeep.core.rules.commits.ownership import is_outside
from turnkeep.core.rules.proof.exam import is_new_test
from turnkeep.core.turn.proof.checks import Check, CheckRound, Site
from turnkeep.core.turn.proof.copies import (
    first_failure,
    groups_of,
    in_copy,
    lay_approved_exam,
    remove_from_copy,
)


def why_unproved(root: str, commit: str, differing: Sequence[str]) -> Steps[str | None]:
    """Run every outcome's check in a copy where the `differing` paths are as `commit` has them."""
    entries = yield from ReadCommitted(root, commit, differing)
    if any(map(is_outside, entries)) or IN_SUBMODULE in entries.values():
        return "They differ in a submodule or outside the goal's folder, so it was not checked."
    head = yield from read_head()
    revision = yield from current_revision(head)
    checks = CheckRound(revision, head, root, f"{commit} {sorted(entries)}", "verification")
    yield from checks.begin()

    def on_branch(group: list[Check], site: Site) -> Steps[Finding | None]:
        yield from remove_from_copy(site.root, entries, checks.owner)
        yield from WriteCommitted(root, commit, [it for it in entries if entries[it]], site.root)
        if revision.terms.exam_is_fixed:
            changed = (it for it, how in checks.differences.items() if not is_new_test(it, how))
            yield from lay_approved_exam(checks, site, tuple(changed))
        return (yield from first_failure(checks, group, site))

    for group in groups_of(map(Check.of_outcome, revision.terms.outcomes)):
        tried = yield from in_copy(checks, f"branch {group[0].of}", partial(on_branch, group))
        if isinstance(tried, Failure):
            return "No copy could be made to check the branch in."
        if failure := tried.unwrap():
            return f"The check of {failure['of']} does not pass on the branch."
    return None
