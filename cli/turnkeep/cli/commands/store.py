"""`store export`, `store import` and `store gc`."""

import click

from turnkeep.cli.session import FILE, Session, command
from turnkeep.core.admin.storage.collecting import collect
from turnkeep.core.admin.storage.exporting import export_goal
from turnkeep.core.admin.storage.old_worktrees import remove_worktrees
from turnkeep.core.admin.storage.restoring import check_export, restore_goal
from turnkeep.core.base.text import counted
from turnkeep.core.base.times import parse_duration
from turnkeep.core.ports.ledger import ReadOtherHeads
from turnkeep.core.ports.storage import STANDARD_STREAM

_NOUNS = {
    "captures": "capture",
    "unowned": "unowned file",
    "documents": "delivered document",
    "logs": "log file",
    "checkpoints": "checkpoint",
    "worktrees": "worktree",
    "refs": "ref",
}


@command("export", "turnkeep store export backup.jsonl", writes=True)
@click.argument("file", type=FILE, default=STANDARD_STREAM)
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
def export(session: Session, file: str, force: bool) -> None:
    """Write the whole goal to FILE or standard output. It has the captures and checkpoints."""
    done = session.perform(export_goal(session.caller, file, force))
    if file != STANDARD_STREAM or session.dry_run:
        contents = _contents(done.turns, done.rows, done.files)
        text = f"Exported goal {done.goal} to {file}: {contents}."
        session.emit(done._asdict() | {"file": file}, text)


@command("import", "turnkeep store import backup.jsonl --store file", writes=True)
@click.argument("file", type=FILE, default=STANDARD_STREAM)
def import_(session: Session, file: str) -> None:
    """Read an exported goal from FILE or standard input. The store must lack it."""
    caller = session.invocation.caller_at(session.invocation.folder)
    checked = session.perform(check_export(caller, file))
    elsewhere = session.interpreter.perform(ReadOtherHeads(checked.goal))
    done = session.perform(restore_goal(caller, checked, elsewhere))
    lines = [f"Imported goal {done.goal}: {_contents(done.turns, done.rows, done.files)}."]
    lines += [f"warning: {warning}" for warning in done.warnings]
    for turn in done.unsettled:
        lines += [
            f"Turn {turn['turn']} is open. To finish it:",
            f"  {session.wording(turn['finish'])}",
        ]
    session.emit(done._asdict(), "\n".join(lines))


@command("gc", "turnkeep store gc --older-than 30d --dry-run", writes=True)
@click.option(
    "--older-than",
    metavar="DURATION",
    default="7d",
    show_default=True,
    help="How long ago a turn must have settled. 0s means every settled turn.",
)
def gc(session: Session, older_than: str) -> None:
    """Remove old turns' captures, documents, logs and checkpoints.

    Stray files go too and, once the goal is proved, its workers' worktrees and refs.
    """
    age, caller = parse_duration(older_than), session.caller
    twins = (
        {} if session.wiring.is_shared else session.interpreter.perform(ReadOtherHeads(caller.goal))
    )
    removed = session.perform(collect(caller, age, next(iter(twins.values()), None)))
    of_workers, warnings = session.perform(remove_worktrees(caller, age))
    removed |= of_workers
    verb = "Would remove" if session.dry_run else "Removed"
    lines = [
        f"{verb} {counted(files, _NOUNS[kind])} ({size:,} bytes)."
        for kind, (files, size) in removed.items()
        if files
    ] or [f"Nothing to remove. Turns that settled within {older_than} keep their files."]
    warnings += [f"The {name} store has this goal too; what it may need stays." for name in twins]
    amounts = {kind: amount._asdict() for kind, amount in removed.items()}
    session.emit(
        {"goal": caller.goal, "removed": amounts, "warnings": warnings},
        "\n".join([*lines, *(f"warning: {warning}" for warning in warnings)]),
    )


def _contents(turns: int, rows: int, files: int) -> str:
    return f"{counted(turns, 'turn')}, {counted(rows, 'record')} and {counted(files, 'file')}"


store = click.Group("store", [export, import_, gc], help="Back up, move or tidy a goal's ledger.")
