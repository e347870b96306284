"""The next step: the command that moves a goal on from each state."""

from turnkeep.core.base.commands import Command, MergeCommand, goalless_command
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.head import Branch
from turnkeep.core.model.ids import branch_name
from turnkeep.core.model.roles import PLAN_IS_READY
from turnkeep.core.model.summary import Summary
from turnkeep.core.rules.budget import TURNS, reached
from turnkeep.core.rules.settlement import State

PASSED_BEFORE_WORK = "The checks passed before any work, so they do not test the objective."


def plan_command(summary: Summary) -> Command | None:
    """For a goal whose checks do not test its objective."""
    untested = summary.head.passed_before_work
    return goalless_command("plan", summary.terms.objective) if untested else None


def next_command(caller: Caller, summary: Summary, state: str) -> Command | MergeCommand:
    gate = next((hold.gate for hold in summary.active_blockers.values() if hold.gate), None)
    if state == "paused":
        return caller.command("resume")
    elsewhere = summary.head.branch if summary.unmerged else None
    if state == "proved":
        return merge_command(caller, elsewhere) if elsewhere else caller.command("report")
    if not summary.terms.outcomes and state != "working":
        return _towards_a_plan(caller, summary, state)
    if state == "out_of_budget":
        return caller.command("apply")
    if gate is not None:
        return caller.command("answer", gate, "YOUR ANSWER")
    if state == "needs_person":
        return caller.command("todo list")
    if state == "working":
        return caller.command("log")
    return workers_command(caller, elsewhere) if elsewhere else caller.command("run")


def _towards_a_plan(caller: Caller, summary: Summary, state: str) -> Command:
    """There may be no goal file yet to edit or to apply. A run shows the plan, and asks."""
    if state == "out_of_budget":
        return raise_command(caller, summary)
    for hold in summary.active_blockers.values():
        if hold.gate and hold.question != PLAN_IS_READY:
            return caller.command("answer", hold.gate, "YOUR ANSWER")
    return caller.command("run")


def raise_command(caller: Caller, summary: Summary) -> Command:
    """For the limit that is reached."""
    spent = reached(summary.terms.budget, summary.head.spent) or TURNS
    return caller.command("budget", **{spent.name: "N"})


def merge_command(caller: Caller, branch: Branch) -> MergeCommand:
    if branch["remote"] is None:
        return MergeCommand(caller.root, branch_name(caller.goal), None)
    remote, name = branch["remote"]
    return MergeCommand(caller.root, name, remote)


def workers_command(caller: Caller, branch: Branch) -> Command:
    """The run that carries on with the goal's branch."""
    workers, remote = branch.get("workers", 2), branch["remote"][0] if branch["remote"] else None
    return caller.command("run", workers=workers, setup=branch.get("setup"), remote=remote)


def command_after(caller: Caller, turn: str, state: State, result: str, *, spend: bool) -> Command:
    """What an agent runs after `done` or, without `spend`, after its first half."""
    if state == "settled":
        return caller.agent_command("next")
    if state == "writeback_required":
        return caller.agent_command("done" if spend else "turn writeback", result=result, turn=turn)
    return caller.agent_command("quota spend-slot", turn=turn)
