"""The options of delivery, and what a command's environment says of who will read its answer."""

from collections.abc import Mapping

import click

from turnkeep.adapters.hosts.detection import conversations_in, output_limit
from turnkeep.cli.session import Session, offering, together
from turnkeep.core.delivery.pages import ReplyOptions
from turnkeep.core.rules.baselines import reader_of
from turnkeep.core.rules.switches import OPT_OUT_VARIABLE, AskedSwitches, resolve

max_bytes_option = click.option(
    "--max-bytes", type=int, metavar="N", help="The most to print. By default, what the host shows."
)


switch_options = together(
    *(
        click.option(flag, metavar=values, help=text, shell_complete=offering(*values.split("|")))
        for flag, values, text in (
            ("--progressive", "on|off", "Send a brief, not the decision."),
            ("--delta", "auto|off", "Send only changes to what is held."),
            ("--context", "full", "Turn --progressive and --delta off."),
        )
    )
)


def asked(
    environment: Mapping[str, str], progressive: str | None, delta: str | None, context: str | None
) -> AskedSwitches:
    """A mistyped switch is refused here, before anything is done."""
    typed = AskedSwitches(progressive, delta, context, environment.get(OPT_OUT_VARIABLE))
    resolve(typed, {})
    return typed


def reply_options(session: Session, max_bytes: int | None) -> ReplyOptions:
    limit = output_limit(session.wiring.environment)
    return ReplyOptions(session.as_json, max_bytes, limit, session.wording)


def reader_in(environment: Mapping[str, str]) -> str | None:
    """None also where one host runs inside another, since either may be reading."""
    found = conversations_in(environment)
    return reader_of(*found[0]) if len(found) == 1 else None
