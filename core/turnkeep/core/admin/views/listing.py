"""The goals of a project, or of the whole ledger."""

from typing import TypedDict

from turnkeep.core.admin.discovery import Invocation, heads_on
from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.program import Steps, program
from turnkeep.core.ledger.summary import summarise_now
from turnkeep.core.model.goal import MAX_GOAL_FILE_BYTES
from turnkeep.core.ports.ledger import Consistently, ForGoal
from turnkeep.core.ports.machine import InspectPath, ReadFile
from turnkeep.core.rules.goal_file.header import stated_id
from turnkeep.core.rules.guard import goal_state


class ListedGoal(TypedDict):
    goal: str
    objective: str
    state: str
    """As the ledger last knew it: a goal stays proved here, though the tree has moved on."""
    turns: int
    root: str
    file: str | None
    """None unless the file holds this goal."""
    at: float


@program
def list_goals(asked: Invocation, *, everywhere: bool) -> Steps[list[ListedGoal]]:
    """The project is the nearest folder, from here upwards, that has had a goal."""
    heads = yield from heads_on(None if everywhere else asked.machine)
    folder = (yield from InspectPath(asked.folder)).in_main_worktree
    places = [f"{each}/" for each in (asked.folder, folder) if each]
    above = [it.root for it in heads.values() if any(p.startswith(f"{it.root}/") for p in places)]
    project, listed = max(above, key=len, default=None), []
    for goal, head in heads.items():
        if everywhere or head.root == project:
            listed.append((yield from ForGoal(goal, _listed(goal))))
    return sorted(listed, key=lambda each: -each["at"])


def _listed(goal: str) -> Steps[ListedGoal]:
    summary = yield from Consistently(summarise_now(""))
    head, revision = summary.head, summary.revision
    try:
        content = yield from ReadFile(revision.file_in(head.root), MAX_GOAL_FILE_BYTES)
    except BadInput:
        content = None
    return ListedGoal(
        goal=goal,
        objective=revision.terms.objective,
        state=goal_state(summary)[0],
        turns=head.spent.get("turns", 0),
        root=head.root,
        file=revision.file if content and stated_id(content) == goal else None,
        at=head.clock,
    )
