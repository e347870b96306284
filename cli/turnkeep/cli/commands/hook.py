"""`hook`, as a person types it. The form that `setup` installs never gets this far."""

import os

import click

from turnkeep.adapters.home import Home
from turnkeep.cli.hook.gate import HOSTS, receive


@click.command("hook", epilog="\b\nExample:\n  turnkeep hook --host claude < payload.json")
@click.option("--host", type=click.Choice(HOSTS), required=True, help="Whose payload this is.")
@click.option("--home", metavar="DIR", help="The state directory.")
@click.option("--store", metavar="STORE", help="sqlite, file or a postgresql:// URL.")
@click.option("--json", is_flag=True, expose_value=False, help="Any answer is JSON already.")
def hook(host: str, home: str | None, store: str | None) -> None:
    """Take one event from a host's hook, on standard input."""
    receive(host, home or str(Home.of(os.environ).path), store)
