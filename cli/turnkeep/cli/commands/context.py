"""`context read`."""

from typing import Any

import click

from turnkeep.cli.commands.delivery_options import max_bytes_option, reply_options
from turnkeep.cli.session import Session, command
from turnkeep.core.delivery.reading import Reading, read_context


@command("read", "turnkeep context read --select /work/acceptance")
@click.option("--turn", metavar="ID", help="By default, this agent's latest.")
@click.option("--cursor", type=int, default=0, metavar="N", help="The byte to start at.")
@click.option("--digest", metavar="DIGEST", help="A delivered document, not the decision.")
@click.option("--select", metavar="POINTER", help="Only the part at this JSON Pointer.")
@click.option("--list", metavar="POINTER", help="What lies under this pointer; '' is the top.")
@max_bytes_option
def read(session: Session, max_bytes: int | None, **reading: Any) -> None:
    """Read a turn's complete decision, or a part of it, a page at a time."""
    options = reply_options(session, max_bytes)
    session.write(session.perform(read_context(session.caller, Reading(**reading), options)))


context = click.Group("context", [read], help="Read more of what a turn was given.")
