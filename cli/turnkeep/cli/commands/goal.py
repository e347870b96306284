"""`init` and `apply`."""

from pathlib import Path
from typing import Literal

import click

from turnkeep.cli.commands.limit_options import limit_options, take_limits
from turnkeep.cli.session import Session, command
from turnkeep.cli.text.status import limits_line
from turnkeep.core.admin.approval.applying import Approval, Waivers, apply_file, init_goal
from turnkeep.core.admin.discovery import find_goal_file
from turnkeep.core.base.commands import Command
from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.text import excerpt, first_few
from turnkeep.core.model.goal import GOAL_FILE, Budget

_CHANGES_SHOWN = 60


@command(
    "init",
    'turnkeep init "Reports can be exported as CSV" --check "pytest -q" --exam fixed',
    writes=True,
)
@click.argument("objective")
@click.option(
    "--check",
    "checks",
    metavar="COMMAND",
    multiple=True,
    required=True,
    help="A command that succeeds only when the goal is met. Repeat it for more outcomes.",
)
@click.option(
    "--protect", metavar="GLOB", multiple=True, help="Files that the agent may not touch."
)
@click.option(
    "--exam",
    type=click.Choice(["fixed", "open"], case_sensitive=False),
    help="fixed: a check must also pass with the tests and their configuration as they are now.",
)
@click.option(
    "--require",
    metavar="TEXT",
    multiple=True,
    help="What the work must do, beyond passing. It goes with the first check.",
)
@limit_options
@click.option("--replace", is_flag=True, help="Overwrite turnkeep.toml. Its goal's ledger stays.")
def init(
    session: Session,
    objective: str,
    checks: list[str],
    protect: list[str],
    exam: Literal["fixed", "open"] | None,
    require: list[str],
    replace: bool,
    **given: float | None,
) -> None:
    """Start a goal in this folder: write turnkeep.toml and approve it."""
    if click.get_current_context().params["goal"] is not None:
        raise BadInput(
            "bad_usage",
            "init starts a new goal in this folder, and takes no --goal.",
            f"Leave it out. To choose the goal's id, write {GOAL_FILE} yourself and apply it.",
        )
    caller = session.invocation.caller_at(session.invocation.folder)
    limits = take_limits(given)
    approval = session.perform(
        init_goal(
            caller,
            objective,
            checks,
            protect,
            exam,
            requirements=require,
            limits=limits,
            replace=replace,
        )
    )
    budget = f"a budget of {limits_line({'turns': Budget().turns} | limits)}"
    _emit(session, approval, f"Wrote {GOAL_FILE} and approved goal {approval.goal}, with {budget}.")


@command("apply", "turnkeep apply", writes=True)
@click.argument("file", required=False, type=click.Path())
@click.option("--wording-only", is_flag=True, help="New requirements need no turn of their own.")
@click.option("--approve-exam", is_flag=True, help="Also approve agents' changes to the exam.")
def apply(session: Session, file: str | None, wording_only: bool, approve_exam: bool) -> None:
    """Approve the goal file as it is now, and show what changes."""
    caller, path = session.interpreter.run(find_goal_file(session.invocation, file))
    if not caller.goal and not Path(path).exists():
        caller = session.caller  # The ledger may know this folder, though its file is lost.
        path = f"{caller.root}/{GOAL_FILE}"
    approval = session.perform(apply_file(caller, path, Waivers(wording_only, approve_exam)))
    verb = "Approved" if approval.changed else "Nothing differs from"
    _emit(session, approval, f"{verb} revision {approval.revision} of goal {approval.goal}.")


def _emit(session: Session, approval: Approval, heading: str) -> None:
    lines = [heading, *approval_lines(session, approval), next_line(session, approval)]
    session.emit(approval_document(approval), "\n".join(lines))


def approval_document(approval: Approval) -> dict[str, object]:
    return approval._asdict() | {"changes": [each._asdict() for each in approval.changes]}


def approval_lines(session: Session, approval: Approval) -> list[str]:
    changes = sorted(approval.changes, key=lambda change: not change.weakens)
    lines = [f"{c.what}{'  <- weakens the goal' if c.weakens else ''}" for c in changes]
    lines = [f"  {it}" for it in first_few(lines, _CHANGES_SHOWN, ", which --json lists")]
    lines += [f"warning: {session.wording(warning)}" for warning in approval.warnings]
    if approval.exam:
        kind = "fixed" if approval.exam_is_fixed else "open"
        lines.append(f"The exam is {kind}. It rests on: {excerpt(' '.join(approval.exam), 600)}")
    if approval.worth_protecting:
        apply = session.wording(Command("apply", (), {}, approval.goal))
        lines += [
            "An agent could pass the check by editing those. To stop that, start a goal with",
            f"--exam fixed, or end {GOAL_FILE} with these lines and run `{apply}`:",
            "  [proof]",
            '  exam = "fixed"',
        ]
    return lines


def next_line(session: Session, approval: Approval) -> str:
    return f"Next: {session.wording(Command('run', (), {}, approval.goal))}"
