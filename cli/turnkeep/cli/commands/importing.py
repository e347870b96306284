"""`import`."""

import gc
from collections import Counter

import click

from turnkeep.cli.commands.goal import approval_lines, next_line
from turnkeep.cli.session import FILE, Session, command
from turnkeep.core.admin.discovery import find_goal_file
from turnkeep.core.admin.planning.importing import Imported, import_plan
from turnkeep.core.base.text import counted, first_few
from turnkeep.core.ports.plans import FORMATS, ReadPlan

_COMMANDS_SHOWN = 50


@command("import", 'turnkeep import prd.json --check "make test"', writes=True)
@click.argument("file", type=FILE)
@click.option(
    "--check",
    "checks",
    metavar="COMMAND",
    multiple=True,
    help="A command that succeeds only when the plan is carried out. Repeat it for more outcomes.",
)
@click.option(
    "--format",
    type=click.Choice(FORMATS, case_sensitive=False),
    metavar="FORMAT",
    help=f"If the content misleads: {', '.join(FORMATS)}.",
)
@click.option("--tag", help="Only this one of Task Master's tags.")
def import_(
    session: Session, file: str, checks: list[str], format: str | None, tag: str | None
) -> None:
    """Turn another tool's plan into a goal, or add what is new in it."""
    gc.disable()  # Nearly all that is made here is kept, so collecting only costs time.
    caller, path = session.interpreter.run(find_goal_file(session.invocation, None))
    session.wording.goal = path
    imported = session.perform(import_plan(caller, path, ReadPlan(file, format, tag), checks))
    session.emit(_document(imported), lambda: "\n".join(_lines(session, imported)))


def _document(imported: Imported) -> dict[str, object]:
    plan, merged, approval, warnings = imported
    return {
        "format": plan.format,
        "items": len(plan.items),
        "done": plan.done,
        "edges": merged.edges,
        "warnings": warnings,
        "left_out": plan.left_out,
        "criteria": [criterion.text for criterion in plan.criteria],
        "commands": plan.commands,
        "added": len(merged.todos),
        "outcomes_added": len(merged.outcomes),
        "goal": approval.goal,
        "revision": approval.revision,
        "changed": approval.changed,
    }


def _lines(session: Session, imported: Imported) -> list[str]:
    plan, merged, approval, warnings = imported
    kinds = Counter(
        "for a person" if (todo.owner, todo.status) == ("person", "open") else todo.status
        for todo in merged.todos
    )
    states = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items())
    lines = [
        f"Read as {plan.format}: {counted(len(plan.items), 'item')}, {plan.done:,} done, "
        f"{merged.edges:,} {'dependency' if merged.edges == 1 else 'dependencies'}.",
        f"Goal {approval.goal}, revision {approval.revision}: added "
        f"{counted(len(merged.outcomes), 'outcome')} and {counted(len(merged.todos), 'todo')}"
        f"{f' ({states})' if states else ''}."
        if approval.changed
        else f"Goal {approval.goal} has all of it already.",
    ]
    if plan.criteria:
        lines.append(f"Boxes that are criteria, and so requirements: {len(plan.criteria):,}.")
    if kinds["done"]:
        lines.append("What the plan calls done is claimed, not proved.")
    if commands := plan.commands:
        lines.append("Commands in the file, which will run as checks. None was run now:")
        shown = first_few(commands, _COMMANDS_SHOWN, ", which --json lists")
        lines += [f"  {command}" for command in shown]
    lines += [f"left out: {what}" for what in plan.left_out]
    lines += approval_lines(session, approval._replace(changes=[], warnings=warnings))
    return [*lines, next_line(session, approval)]
