"""`init` and `apply`."""

from pathlib import Path

import click
import orjson

from turnkeep.cli.session import Session, command
from turnkeep.core.admin.approval import Approval, apply_file, init_goal
from turnkeep.core.base.documents import Document
from turnkeep.core.base.problem import BadInput
from turnkeep.core.ledger.lookups import current_revision
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.goal import GOAL_FILE, Budget

_CHANGES_SHOWN = 60


@command("init", 'turnkeep init "Reports can be exported as CSV" --check "pytest -q"', writes=True)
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
def init(session: Session, objective: str, checks: list[str], protect: list[str]) -> None:
    """Start a goal in this folder: write turnkeep.toml and approve it."""
    if click.get_current_context().params["goal"] is not None:
        raise BadInput(
            "bad_usage",
            "init starts a new goal in this folder, and takes no --goal.",
            f"Leave it out. To choose the goal's id, write {GOAL_FILE} yourself and apply it.",
        )
    caller = session.discovery.newcomer(session.discovery.folder)
    approval = session.perform(init_goal(caller, objective, checks, protect))
    budget = f"a budget of {Budget().turns} turns"
    lines = [f"Wrote {GOAL_FILE} and approved goal {approval.goal}, with {budget}."]
    session.emit(approval_document(approval), "\n".join(lines + approval_lines(caller, approval)))


@command("apply", "turnkeep apply", writes=True)
@click.argument("file", required=False, type=click.Path(path_type=Path))
def apply(session: Session, file: Path | None) -> None:
    """Approve the goal file as it is now, and show what changes."""
    caller, path = goal_file_of(session, file)
    if not caller.goal and not Path(path).exists():
        caller = session.caller  # The ledger may know this folder, though its file is lost.
        path = f"{caller.root}/{GOAL_FILE}"
    approval = session.perform(apply_file(caller, path))
    if approval.changed:
        lines = [f"Approved revision {approval.revision} of goal {approval.goal}."]
    else:
        lines = [f"Nothing differs from revision {approval.revision} of goal {approval.goal}."]
    session.emit(approval_document(approval), "\n".join(lines + approval_lines(caller, approval)))


def goal_file_of(session: Session, file: Path | None) -> tuple[Caller, str]:
    """The file to approve, which may not exist, and the caller in its project."""
    discovery = session.discovery
    place = discovery.place() if file is None else discovery.place_of(discovery.folder / file)
    head = discovery.head(place.goal) if place.goal else None
    if place.goal and head is None:
        discovery.refuse_goal_kept_elsewhere(place.goal)
    if place.goal and place.file is None:
        caller = session.caller
        assert head is not None
        return caller, session.interpreter.run(current_revision(head)).file_in(caller.root)
    root = place.root or (Path(head.root) if head else discovery.folder)
    return discovery.newcomer(root), str(place.file or root / GOAL_FILE)


def approval_document(approval: Approval) -> Document:
    return approval._asdict() | {"changes": [each._asdict() for each in approval.changes]}


def approval_lines(caller: Caller, approval: Approval) -> list[str]:
    caller = caller._replace(goal=approval.goal)
    changes = sorted(approval.changes, key=lambda change: not change.weakens)
    lines = [f"  {c.what}{'  <- weakens the goal' if c.weakens else ''}" for c in changes]
    if more := lines[_CHANGES_SHOWN:]:
        lines[_CHANGES_SHOWN:] = [f"  and {len(more):,} more, which --json lists"]
    lines += [f"warning: {warning}" for warning in approval.warnings]
    if approval.worth_protecting:
        globs = ", ".join(orjson.dumps(glob).decode() for glob in approval.worth_protecting)
        lines += [
            "An agent could pass the check by editing what it rests on. To stop that, put this",
            f"line under the objective in {GOAL_FILE}, and run `{caller.command('apply')}`:",
            f"  protect = [{globs}]",
        ]
    return [*lines, f"Next: {caller.command('run')}"]
