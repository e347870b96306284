"""What a goal is planned from: a specification, an issue's text, or another tool's plan."""

from attrs import evolve

from turnkeep.core.admin.planning.importing import objective_of
from turnkeep.core.base.commands import goalless_command, phrase
from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.program import Steps, program
from turnkeep.core.base.text import MAX_TEXT_BYTES, require_text
from turnkeep.core.model.goal import Proposal
from turnkeep.core.model.plans import Plan
from turnkeep.core.ports.machine import ReadFile
from turnkeep.core.ports.plans import MAX_PLAN_BYTES, ReadPlan
from turnkeep.core.rules.drafts import MAX_ENTRIES
from turnkeep.core.rules.plans.merging import start_goal

_TO_BE_DRAFTED = ": to be drafted"
"""A goal file needs a check, and this stands in for the planner's."""


def specification_text(objective: str | None, content: bytes) -> str:
    """All of it is the objective, so that the worker and the reviewer get it too."""
    if len(content) > MAX_TEXT_BYTES:
        raise BadInput(
            "text_too_long",
            "A specification may have at most 64 KiB, and this has more.",
            "Keep it as a file of the project, and give an objective that names it.",
        )
    try:
        text = content.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        fix = "Save it as UTF-8."
        raise BadInput("invalid_encoding", "The specification is not UTF-8 text.", fix) from None
    text = require_text("specification", text).strip()
    return f"{objective}\n\n{text}" if objective else text.lstrip("# ")


@program
def read_specification(objective: str | None, path: str) -> Steps[tuple[str, Proposal | None]]:
    """The objective, and what the file states as a plan, if it reads as one."""
    if (content := (yield from ReadFile(path, MAX_PLAN_BYTES))) is None:
        raise BadInput("file_missing", f"There is no file {path}.", "Check the path.")
    try:
        plan = yield from ReadPlan(path)
    except BadInput as problem:
        if problem.code != "unknown_format" and path.endswith((".json", ".jsonl")):
            raise
        return specification_text(objective, content), None
    if not (plan.items or plan.outcomes):
        return specification_text(objective, content), None
    if plan.format == "markdown":  # Its boxes are only a part of what it says.
        return specification_text(objective, content), _as_imported(plan, path)
    return objective or objective_of(plan, path), _as_imported(plan, path)


def _as_imported(plan: Plan, path: str) -> Proposal:
    if len(plan.items) > MAX_ENTRIES:
        raise BadInput(
            "too_many_todos",
            f"A planner takes at most {MAX_ENTRIES} items, and {path} has {len(plan.items):,}.",
            phrase(
                "Give the check yourself: {}", goalless_command("import", path, check="COMMAND")
            ),
        )
    stated = start_goal(plan, [_TO_BE_DRAFTED], "imported", "Imported").proposal
    outcomes = tuple(
        evolve(each, check=each.check.replace(_TO_BE_DRAFTED, ""))
        for each in stated.terms.outcomes
        if each.check != _TO_BE_DRAFTED or each.requirements
    )
    todos = tuple(evolve(todo, outcome=None) for todo in stated.todos)
    return Proposal(None, evolve(stated.terms, outcomes=outcomes), todos)
