"""The options of delivery, and what a command's environment says of who will read its answer."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import click

from turnkeep.cli.session import offering
from turnkeep.core.rules.baselines import reader_of
from turnkeep.core.rules.switches import OPT_OUT_VARIABLE, AskedSwitches, resolve

F = TypeVar("F", bound=Callable[..., Any])

max_bytes_option = click.option(
    "--max-bytes", type=int, metavar="N", help="The most to print. By default, what the host shows."
)


def switch_options(function: F) -> F:
    for flag, values, text in (
        ("--context", "full", "Turn both switches off."),
        ("--delta", "auto|off", "Send only changes to what is held."),
        ("--progressive", "on|off", "Send a brief, not the decision."),
    ):
        complete = offering(*values.split("|"))
        function = click.option(flag, metavar=values, help=text, shell_complete=complete)(function)
    return function


def asked(
    environment: Mapping[str, str], progressive: str | None, delta: str | None, context: str | None
) -> AskedSwitches:
    """A mistyped switch is refused here, before anything is done."""
    typed = AskedSwitches(progressive, delta, context, environment.get(OPT_OUT_VARIABLE))
    resolve(typed, {})
    return typed


def host_in_use(environment: Mapping[str, str]) -> str | None:
    """Where one host runs inside the other, the one that shows less."""
    if environment.get("CODEX_SESSION_ID"):
        return "codex"
    claude = environment.get("CLAUDE_CODE_SESSION_ID") or environment.get("CLAUDECODE")
    return "claude" if claude else None


def reader_in(environment: Mapping[str, str]) -> str | None:
    """None also where one host runs inside the other, since either may be reading."""
    codex, claude = environment.get("CODEX_SESSION_ID"), environment.get("CLAUDE_CODE_SESSION_ID")
    if codex:
        return None if claude else reader_of(codex, environment.get("CODEX_THREAD_ID"))
    return claude or None
