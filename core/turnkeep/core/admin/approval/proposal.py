"""The goal file before it is approved: all that `apply` would change, and approving just that."""

from difflib import unified_diff
from typing import NamedTuple

from turnkeep.core.admin.approval.applying import (
    Approval,
    GoalFile,
    Waivers,
    approve,
    seal_proposal,
)
from turnkeep.core.admin.views.changes import Changes, changes_of
from turnkeep.core.base.commands import Text, phrase
from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.program import Steps, program
from turnkeep.core.ledger.authority import require_person
from turnkeep.core.ledger.exam import read_exam
from turnkeep.core.ledger.lookups import read_revision
from turnkeep.core.ledger.planned_todos import approved_todos
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.changes import ONLY, Pair
from turnkeep.core.model.drafts import Draft
from turnkeep.core.model.exam import EXAM_OWNER, Exam
from turnkeep.core.model.goal import MAX_GOAL_FILE_BYTES, Proposal
from turnkeep.core.model.head import Revision
from turnkeep.core.ports.changes import AmendCheckpoint
from turnkeep.core.ports.copies import KeepFiles
from turnkeep.core.ports.ledger import Read
from turnkeep.core.ports.machine import ReadFile
from turnkeep.core.rules.goal_file.changes import Change, compare, compare_todos
from turnkeep.core.rules.goal_file.reading import parse_goal
from turnkeep.core.rules.goal_file.writing import new_goal_file
from turnkeep.core.turn.changes.combining import COMBINED


class Proposed(NamedTuple):
    mark: str
    is_plan: bool
    changes: list[Change]
    """Those that weaken the goal come first."""
    patch: str
    """Of the goal's values, so comments and layout make no difference."""
    exam: Changes
    unapproved: list[str]
    """The agents' changes to the exam that it leaves out."""
    warnings: list[Text]


@program
def show_proposal(caller: Caller, *, approve_exam: bool) -> Steps[Proposed]:
    """It keeps a copy of the exam's files, as `apply` does, and leaves the ledger as it is."""
    file = yield from _goal_file(caller)
    waivers = Waivers(approve_exam=approve_exam)
    previous, protected, exam, mark = yield from seal_proposal(caller, file, waivers)
    assert previous is not None
    old, new = Proposal(caller.goal, previous.terms, (yield from approved_todos())), file.proposal
    changes = [*compare(old.terms, new.terms), *compare_todos(old.todos, new.todos)]
    changes += [*protected.changes, *exam.changes]
    lines = (new_goal_file(each).decode().split("\n") for each in (old, new))
    return Proposed(
        mark,
        not previous.terms.outcomes,
        sorted(changes, key=lambda change: not change.weakens),
        "\n".join(unified_diff(next(lines), next(lines), "approved", previous.file, lineterm="")),
        (yield from changes_of((yield from _exam_change(caller, previous, exam.exam)))),
        list(exam.exam.unapproved),
        protected.warnings,
    )


@program
def approve_shown(caller: Caller, mark: str, *, approve_exam: bool) -> Steps[Approval]:
    waivers = Waivers(approve_exam=approve_exam, shown=mark)
    return (yield from approve(caller, (yield from _goal_file(caller)), None, waivers))


def _exam_change(caller: Caller, previous: Revision, exam: Exam) -> Steps[list[Pair]]:
    """What a plan changes is its new tests: the rest of its exam was the person's already."""
    if (after := exam.checkpoint) is None:
        return []
    draft = None if previous.terms.outcomes else (yield from Read(Draft, ONLY))
    if draft and draft.tests:
        without = yield from AmendCheckpoint(after, dict.fromkeys(draft.tests["paths"]), COMBINED)
        return [Pair(before=without, after=after)]
    before = (yield from read_exam(previous)).checkpoint
    before = before or (yield from KeepFiles(caller.root, (), EXAM_OWNER))
    return [Pair(before=before or after, after=after)]


def _goal_file(caller: Caller) -> Steps[GoalFile]:
    yield from require_person(caller, "approve a goal")
    path = (yield from read_revision()).file_in(caller.root)
    content = yield from ReadFile(path, MAX_GOAL_FILE_BYTES)
    if content is None or (proposal := parse_goal(content)).id != caller.goal:
        fix = phrase("Put its file back, or run: {}", caller.command("apply"))
        raise BadInput("no_goal_file", f"{path} does not hold goal {caller.goal}.", fix)
    return GoalFile(path, content, proposal)
