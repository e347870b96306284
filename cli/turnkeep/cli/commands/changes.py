"""`diff` and `undo`."""

import sys
from collections.abc import Sequence

import click

from turnkeep.cli.session import Session, command
from turnkeep.core.admin import diff as diffing
from turnkeep.core.base.text import counted, listed
from turnkeep.core.model.changes import FileChange
from turnkeep.core.turn.changes.checkpoints import describe_counts


@command("diff", "turnkeep diff --turn t3 --stat")
@click.option("--turn", metavar="ID", help="One turn's changes, and not those of all.")
@click.option("--stat", is_flag=True, help="List the files, without the patch.")
def diff(session: Session, turn: str | None, stat: bool) -> None:
    """Show what the agents changed, without your own edits."""
    found = session.perform(diffing.diff(session.caller, turn, with_patch=not stat))
    if session.as_json or stat or not found["files"]:
        total = f"The agents changed {describe_counts(found['counts'])}."
        session.emit(found, "\n".join([*_file_lines(found["files"]), total]))
    elif sys.stdout.isatty():
        session.emit(found, found["patch"].removesuffix("\n"))
    else:  # `git apply` needs its control characters and line ends as they are.
        session.write(found["patch"].encode())
    if session.as_json:
        return
    if found["cut"]:
        session.warn(f"warning: The patch is cut at {diffing.MAX_PATCH_BYTES >> 20} MiB.")
    if missing := found["missing"]:
        session.warn(
            f"warning: This lacks {counted(len(missing), 'turn')} with no checkpoints here: "
            f"{listed(missing, 200)}"
        )


@command("undo", 'turnkeep undo --note "Keep the old parser."', writes=True)
@click.option("--turn", metavar="ID", help="The turn, if not the last that is not undone.")
@click.option("--note", default="", help="What the next turn should know.")
def undo(session: Session, turn: str | None, note: str) -> None:
    """Take back one turn's changes, and open its todo again."""
    from turnkeep.core.admin import undo as undoing

    done = session.perform(undoing.undo(session.caller, turn, note))
    if done["replayed"]:
        lines = [f"Turn {done['turn']} is undone already."]
    else:
        lines = [f"Undid turn {done['turn']}, on {done['todo']}. Nothing is refunded."]
    lines += _file_lines([each for each in done["files"] if each["path"] not in done["left"]])
    lines += [f"Left as it is, since no earlier checkpoint holds it: {it}" for it in done["left"]]
    if done["commit"]:
        lines.append(f"The reverting commit is {done['commit'][:12]}.")
    shown = session.wording(session.caller.command("diff", turn=done["turn"]))
    session.emit(done, "\n".join([*lines, f"To see what was taken back: {shown}"]))
    session.perform(undoing.reported(done["turn"]))


def _file_lines(files: Sequence[FileChange]) -> list[str]:
    return [
        f"  {each['change']:<8} {each['path']}"
        + (f" (from {each['old_path']})" if "old_path" in each else "")
        for each in files
    ]
