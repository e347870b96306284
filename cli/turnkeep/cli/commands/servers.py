"""`ui`, `mcp` and `hook`: the commands that open the other ways in."""

import os
from concurrent.futures import ThreadPoolExecutor

import click

from turnkeep.adapters.hosts import every_host
from turnkeep.cli.hook.gate import receive
from turnkeep.cli.session import Session, command
from turnkeep.cli.wiring import Wiring

# Enough to answer, or to join a check, while a slow `done` is running.
_THREADS = 4
_WITH_HOOKS = [host.name for host in every_host() if host.hooks]


@command("ui", "turnkeep ui --port 8000 --no-open")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="N",
    help="By default, any free port.",
)
@click.option("--no-open", is_flag=True, help="Print the link, and start no browser.")
@click.option(
    "--allow-host",
    metavar="NAME",
    multiple=True,
    help="Also answer a reverse proxy of your own, under this name.",
)
def ui(session: Session, port: int, no_open: bool, allow_host: tuple[str, ...]) -> None:
    """Open a local page to watch goals, answer gates and change settings."""
    from turnkeep.cli.web import serve  # Imported late: `--help` loads every command.

    asked = click.get_current_context().params
    named = {"TURNKEEP_GOAL": asked["goal"], "TURNKEEP_AGENT": asked["agent"]}
    environment = {**session.wiring.environment, **{k: v for k, v in named.items() if v}}
    serve(
        environment,
        asked["store"],
        port=port,
        allowed_hosts=allow_host,
        open_browser=not no_open,
        as_json=session.as_json,
    )


@click.command("mcp", epilog="\b\nExample:\n  turnkeep mcp")
@click.option("--json", "as_json", is_flag=True, help="The tools answer in JSON.")
@click.option("--goal", metavar="ID|FILE", help="The goal, if not this folder's.")
@click.option("--agent", metavar="NAME", help="The worker, if not this working tree.")
@click.option("--home", metavar="DIR", help="The state directory.")
@click.option("--store", metavar="STORE", help="sqlite, file or a postgresql:// URL.")
def mcp(as_json: bool, home: str | None, store: str | None, **named: str | None) -> None:
    """Serve the agents' commands as MCP tools, on standard input and output."""
    environment = dict(os.environ) | ({"TURNKEEP_HOME": home} if home else {})
    Wiring(environment, store).close()  # A bad store is refused now, not at every call.
    from turnkeep.cli.mcp.runner import Runner
    from turnkeep.cli.mcp.tools import Tools

    common = [f"--{name}={value}" for name, value in named.items() if value is not None]
    commands = click.get_current_context().find_root().command
    runner = Runner(commands, environment, store, [*common, "--json"] if as_json else common)
    with ThreadPoolExecutor(_THREADS) as threads:
        Tools(runner, threads).server().run()


@click.command("hook", epilog="\b\nExample:\n  turnkeep hook < payload.json")
@click.option("--host", type=click.Choice(_WITH_HOOKS), help="By default, the payload tells.")
@click.option("--home", metavar="DIR", help="The state directory.")
@click.option("--store", metavar="STORE", help="sqlite, file or a postgresql:// URL.")
@click.option("--json", is_flag=True, expose_value=False, help="Any answer is JSON already.")
def hook(host: str | None, home: str | None, store: str | None) -> None:
    """Take one event from a host's hook, on standard input."""
    receive(host, home, store)
