"""Why a command found no goal, and the quickest way to have one."""

import os
from pathlib import Path

from turnkeep.cli.wiring import Wiring
from turnkeep.core.caller import Caller
from turnkeep.core.plan.port import FindPlans
from turnkeep.core.problem import BadInput
from turnkeep.core.work.tree import GOAL_FILE
from turnkeep.interpreter.live import Interpreter


def explain(
    goal: str | None, file: Path | None, caller: Caller, folder: Path, wiring: Wiring
) -> BadInput:
    command = caller.goalless_command
    if file is not None:
        return BadInput(
            "goal_not_applied",
            f"{file} has not been approved in this store.",
            f"Look it over, then run: {command('apply', str(file))}",
        )
    if goal is not None:
        return BadInput(
            "unknown_goal",
            f"There is no goal {goal} in this store.",
            f"See its goals with: {command('quota', 'plan')}",
        )
    if plan := _plan_lying_in(folder, wiring):
        importing = command("import", plan)
        return BadInput(
            "plan_not_imported",
            f"There is no {GOAL_FILE} here. {plan} is a plan, but it has not been imported.",
            f'In the project\'s root, run: {importing} --check "COMMAND THAT PROVES IT"',
        )
    return BadInput(
        "no_goal",
        f"There is no {GOAL_FILE} in this folder or above it.",
        'Start a goal with: turnkeep init "OBJECTIVE" --check "COMMAND"',
    )


def _plan_lying_in(start: Path, wiring: Wiring) -> str | None:
    """In this folder, or in one above it within the same repository."""
    folders = [start, *start.parents]
    top = next((n for n, each in enumerate(folders) if os.path.exists(each / ".git")), 0)
    find = Interpreter(wiring, "").perform
    found = (path for folder in folders[: top + 1] for path in find(FindPlans(str(folder))))
    return next(found, None)
