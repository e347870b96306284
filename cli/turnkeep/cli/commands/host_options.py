"""The options that choose a host."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import click

from turnkeep.adapters.hosts import NAMES
from turnkeep.cli.commands.planning import in_terminal
from turnkeep.cli.session import Session, together
from turnkeep.core.base.problem import BadInput
from turnkeep.core.model.goal import HostChoice
from turnkeep.core.turn.host.choosing import AskedHosts

_NAMES = ("host", "model", "host_arg", "host_command", "host_acp", "fallback")
options = together(
    click.option(
        "--host", type=click.Choice(NAMES), help="The agent program; by default, the one installed."
    ),
    click.option("--model", metavar="NAME", help="The host's model."),
    click.option(
        "--host-arg", metavar="ARG", multiple=True, help="An argument for the host's command line."
    ),
    click.option(
        "--host-command", metavar="COMMAND", help="Any program, given the brief as input."
    ),
    click.option("--host-acp", metavar="COMMAND", help="Any agent with the Agent Client Protocol."),
    click.option(
        "--fallback",
        type=click.Choice(NAMES),
        multiple=True,
        help="One more host, for when those before it are out.",
    ),
)


def take_hosts(session: Session, given: dict[str, Any]) -> AskedHosts:
    """Takes these options out of `given`."""
    name, model, args, command, acp, fallbacks = map(given.pop, _NAMES)
    if in_terminal(session):
        session.wiring.ask_which_host = lambda installed: _ask_which_host(tuple(installed))
    first = HostChoice(name, model, args, command=command, acp=acp)
    return AskedHosts(_asked_host(first), fallbacks)


def _asked_host(asked: HostChoice) -> HostChoice:
    if asked.command is not None and (
        asked != HostChoice(command=asked.command) or not asked.command.strip()
    ):
        raise BadInput(
            "bad_usage",
            "--host-command needs a command, and goes with no other option of a host.",
            "Put the model and the arguments in the command itself.",
        )
    if asked.acp is not None and (asked.name is not None or not asked.acp.strip()):
        raise BadInput(
            "bad_usage",
            "--host-acp needs a command, and does not go with --host.",
            "Name one host.",
        )
    return asked


@cache
def _ask_which_host(installed: Sequence[str]) -> str:
    return str(click.prompt("Which host?", type=click.Choice(installed)))
