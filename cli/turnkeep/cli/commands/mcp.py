"""`mcp`."""

import os
from concurrent.futures import ThreadPoolExecutor

import click

from turnkeep.cli.wiring import Wiring

# Enough to answer, or to join a check, while a slow `done` is running.
_THREADS = 4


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
    runner = Runner(environment, store, [*common, "--json"] if as_json else common)
    with ThreadPoolExecutor(_THREADS) as threads:
        Tools(runner, threads).server().run()
