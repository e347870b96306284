"""`turn writeback` and `turn verify`."""

from typing import Any

import click

from turnkeep.cli.commands.done import claim_options, finish, turn_options
from turnkeep.cli.session import FILE, Session, command
from turnkeep.core.context.envelope import verify_file


@command("writeback", "turnkeep turn writeback --result progress", writes=True)
@claim_options
@turn_options
def writeback(session: Session, **options: Any) -> int:
    """The first half of done: run the checks and record the result."""
    return finish(session, spend=False, **options)


@command("verify", "turnkeep turn verify envelope.json")
@click.argument("file", type=FILE)
def verify(session: Session, file: str) -> None:
    """Check that a signed envelope is whole and unchanged."""
    signed = session.perform(verify_file("/dev/stdin" if file == "-" else file))
    document = {"verified": True} | {key: signed.get(key) for key in ("signature", "turn", "todo")}
    session.emit(document, f"The envelope is whole: {signed['signature']}")


turn = click.Group("turn", [writeback, verify], help="Write a turn back, or verify an envelope.")
