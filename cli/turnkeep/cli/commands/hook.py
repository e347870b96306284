"""`hook`, as a person types it. The form that `setup` installs never gets this far."""

import click

from turnkeep.cli.hook.gate import HOSTS, receive


@click.command("hook", epilog="\b\nExample:\n  turnkeep hook < payload.json")
@click.option("--host", type=click.Choice(HOSTS), help="By default, the payload tells.")
@click.option("--home", metavar="DIR", help="The state directory.")
@click.option("--store", metavar="STORE", help="sqlite, file or a postgresql:// URL.")
@click.option("--json", is_flag=True, expose_value=False, help="Any answer is JSON already.")
def hook(host: str | None, home: str | None, store: str | None) -> None:
    """Take one event from a host's hook, on standard input."""
    receive(host, home, store)
