"""Until a person's tree holds the goal's branch, the goal stands as it does on that branch."""

from shlex import join

from turnkeep.core.caller import Caller
from turnkeep.core.context.document import Document
from turnkeep.core.ledger.head import Branch
from turnkeep.core.program import Steps
from turnkeep.core.work.branch import CompareHead, branch_name


def clone_of(caller: Caller) -> str:
    return f"{caller.machine}:{caller.root}".removeprefix(":")


def is_unmerged(caller: Caller, branch: Branch) -> Steps[bool]:
    """A person who deletes a branch that is only local, as after a squash, is done with it."""
    position = yield from CompareHead(caller.root, branch["tip"])
    only_here = branch["remote"] is None and branch["clone"] == clone_of(caller)
    return not position.holds and (position.has_branch or not only_here)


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
