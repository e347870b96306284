"""Whether a new goal may take the place of a goal file."""

from turnkeep.core.admin.discovery import goal_in
from turnkeep.core.admin.status import file_differs
from turnkeep.core.base.commands import Command, goalless_command, phrase
from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.summary import read_summary
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.goal import MAX_GOAL_FILE_BYTES
from turnkeep.core.ports.ledger import ForGoal
from turnkeep.core.ports.machine import ReadFile
from turnkeep.core.rules.guard import goal_state


def require_room(caller: Caller, path: str, *, replace: bool) -> Steps[None]:
    """A proved goal's file holds nothing that its ledger lacks."""
    if replace or (content := (yield from ReadFile(path, MAX_GOAL_FILE_BYTES))) is None:
        return
    why, go_on = "has not been approved here", goalless_command("apply", path)
    if goal := (yield from goal_in(content)):
        state, edited = yield from ForGoal(goal, _standing(caller._replace(goal=goal)))
        if state == "proved" and not edited:
            return
        why = f"holds goal {goal}, {'with unapproved edits' if edited else 'which is unfinished'}"
        go_on = go_on if edited else Command("run", (), {}, goal)
    raise BadInput(
        "goal_file_exists",
        f"{path} {why}.",
        phrase(
            "Put the new goal in another file with {goal} FILE, or in this one with {replace}. "
            "To go on with this one: {}",
            go_on,
        ),
    )


def _standing(caller: Caller) -> Steps[tuple[str, bool]]:
    """Without a look at the tree: a later change does not make a goal unfinished."""
    summary = yield from read_summary(caller)
    return goal_state(summary)[0], (yield from file_differs(caller, summary.revision))
