"""The next step: the command that moves a goal on from each state."""

from shlex import join

from turnkeep.core.base.documents import Document
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.head import Branch
from turnkeep.core.model.ids import branch_name
from turnkeep.core.model.summary import Summary


def next_command(caller: Caller, summary: Summary, state: str) -> str:
    """Words in capitals are for the person to fill in."""
    gate = next((hold.gate for hold in summary.active_holds.values() if hold.gate), None)
    if state == "paused":
        return caller.command("resume")
    branch = summary.head.branch and describe_branch(caller, summary.head.branch, summary.unmerged)
    elsewhere = branch if summary.unmerged else None
    if state == "proved":
        return str(elsewhere["merge"]) if elsewhere else caller.command("report")
    if state == "out_of_budget":
        return caller.command("apply")
    if gate is not None:
        return caller.command("answer", gate, "YOUR ANSWER")
    if state == "needs_person":
        return caller.command("todo", "list")
    if state == "working":
        return caller.command("log")
    return str(elsewhere["run"]) if elsewhere else caller.command("run")


def describe_branch(caller: Caller, branch: Branch, unmerged: bool) -> Document:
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
