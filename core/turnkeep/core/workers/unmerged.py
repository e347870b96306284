"""Until a person's tree holds the goal's branch, the goal stands as it does on that branch."""

from shlex import join

from turnkeep.core.caller import Caller
from turnkeep.core.context.document import Document
from turnkeep.core.ledger.head import Branch
from turnkeep.core.program import Steps
from turnkeep.core.work.branch import CompareHead, branch_name


def is_unmerged(branch: Branch, root: str) -> Steps[bool]:
    """A person who deletes a branch that is only local, as after a squash, is done with it."""
    position = yield from CompareHead(root, branch["tip"])
    dropped = branch["remote"] is None and position.known and not position.has_branch
    return not (position.holds or dropped)


def describe(caller: Caller, branch: Branch, unmerged: bool) -> Document:
    """The branch for `status`, with the commands that carry on and that merge it."""
    git, run = ("git", "-C", caller.root), ("run", "--workers", "2")
    if branch["remote"] is None:
        remote, name = None, branch_name(caller.goal)
        merge, carry_on = join((*git, "merge", "--no-edit", name)), caller.command(*run)
    else:
        remote, name = branch["remote"]
        merge = join((*git, "pull", "--no-rebase", "--no-edit", remote, name))
        carry_on = caller.command(*run, "--remote", remote)
    about = {"name": name, "remote": remote, "tip": branch["tip"], "merged": not unmerged}
    return about | {"merge": merge, "run": carry_on}
