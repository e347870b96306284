"""`import`: a plan goes into the goal file, and the file is approved."""

from collections.abc import Sequence
from typing import NamedTuple

from turnkeep.core.admin.approval.applying import (
    Approval,
    GoalFile,
    approve,
    file_with_id,
    new_goal_id,
)
from turnkeep.core.base.commands import Text, phrase
from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.program import Steps, program
from turnkeep.core.base.text import counted, require_text
from turnkeep.core.ledger.authority import require_person
from turnkeep.core.ledger.lookups import current_revision, read_head
from turnkeep.core.ledger.planned_todos import approved_todos
from turnkeep.core.ledger.seals import breaches_of
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.goal import MAX_GOAL_FILE_BYTES, Proposal
from turnkeep.core.model.head import HEAD, Head
from turnkeep.core.model.plans import Plan
from turnkeep.core.model.todos import Todo
from turnkeep.core.ports.ledger import ForGoal, Read, Scan
from turnkeep.core.ports.machine import ReadFile, WriteFile
from turnkeep.core.ports.plans import ReadPlan
from turnkeep.core.rules.goal_file.signature import signature_of
from turnkeep.core.rules.goal_file.writing import new_goal_file
from turnkeep.core.rules.plans.merging import Merged, extend_goal, start_goal
from turnkeep.core.rules.todos import require_room
from turnkeep.core.turn.host.choosing import require_known_host


class Imported(NamedTuple):
    plan: Plan
    merged: Merged
    approval: Approval
    warnings: list[Text]


@program
def import_plan(
    caller: Caller, path: str, source: ReadPlan, checks: Sequence[str]
) -> Steps[Imported]:
    """`path` is the goal file's. After a crash between writing and approving it, only approve."""
    yield from require_person(caller, "import a plan")
    checks = [require_text("check", check) for check in checks]
    plan = yield from source
    before = yield from ReadFile(path, MAX_GOAL_FILE_BYTES)
    if before is None:
        objective = objective_of(plan, source.path)
        goal = yield from new_goal_id(plan.objective or plan.title or "plan")
        merged = start_goal(plan, checks, goal, objective, source.path)
    else:
        file = yield from file_with_id(path, before)
        assert file.proposal.id is not None
        of_file = caller._replace(goal=file.proposal.id)
        merged = yield from ForGoal(of_file.goal, _merge(of_file, plan, checks, file))
    yield from require_known_host(merged.proposal.terms)
    if merged.content != before:
        yield from WriteFile(path, merged.content, replace=before is not None)
    approval = yield from approve(caller, GoalFile(path, merged.content, merged.proposal))
    short = yield from ForGoal(approval.goal, _shortfall(merged.proposal))
    return Imported(plan, merged, approval, [*merged.warnings, *approval.warnings, *short])


def objective_of(plan: Plan, path: str) -> str:
    origin = f"the plan in {path.rpartition('/')[2]}"
    return plan.objective or (f"{plan.title} ({origin})" if plan.title else f"Finish {origin}.")


def _merge(caller: Caller, plan: Plan, checks: Sequence[str], file: GoalFile) -> Steps[Merged]:
    head = yield from Read(Head, HEAD)
    if head is None:
        merged = extend_goal(plan, checks, file.content, file.proposal)
        notice = f"{file.path} had not been approved before; this approves all of it."
        return merged._replace(warnings=(*merged.warnings, notice))

    revision, stored = (yield from current_revision(head)), (yield from Scan(Todo))
    taken = [todo.id for todo in stored if todo.origin != "file"]
    removed = [todo.plan for todo in stored if todo.origin == "removed_from_file"]
    merged = extend_goal(plan, checks, file.content, file.proposal, taken, removed)
    require_room(len({*taken, *(todo.id for todo in merged.proposal.todos)}))
    if breaches := (yield from breaches_of(revision.seal, caller.root)):
        raise _unapproved(caller, f"The protected file {breaches[0].path} was {breaches[0].change}")
    if signature_of(file.proposal) == revision.signature:
        return merged

    # The file differs. That is fine only if it is this very import, which a crash cut short.
    approved = Proposal(caller.goal, revision.terms, (yield from approved_todos()))
    intended = extend_goal(plan, checks, new_goal_file(approved), approved, taken, removed)
    if intended.proposal != merged.proposal:
        raise _unapproved(caller, f"{file.path} has been edited")
    return intended._replace(content=merged.content)


def _unapproved(caller: Caller, what: str) -> BadInput:
    return BadInput(
        "unapproved_changes",
        f"{what} since the goal was last approved, and an import would approve that too.",
        phrase(
            "Undo it, or look it over and run `{}`. Then import again.", caller.command("apply")
        ),
    )


def _shortfall(proposal: Proposal) -> Steps[list[str]]:
    head = yield from read_head()
    work = head.todos.get("open", 0) - head.todos.get("set_aside", 0)
    left = max(proposal.terms.budget.turns - head.spent.get("turns", 0), 0)
    if work <= left:
        return []
    return [
        f"The budget has {counted(left, 'turn')} left for {counted(work, 'open todo')}. "
        "To finish them, raise budget.turns in the goal file and apply it."
    ]
