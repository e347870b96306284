"""The budget's limits, as options."""

from typing import Any

import click

from turnkeep.cli.session import together

_LIMITS = {
    "turns": (int, "The limit of turns."),
    "tokens": (int, "The limit of tokens."),
    "usd": (float, "The limit of dollars."),
    "hours": (float, "The limit of hours at work."),
}
limit_options = together(
    *(
        click.option(f"--{name}", type=kind, metavar="N", help=text)
        for name, (kind, text) in _LIMITS.items()
    )
)


def take_limits(given: dict[str, Any]) -> dict[str, float]:
    """Those that were given. All four are taken out of a command's arguments."""
    return {name: limit for name in _LIMITS if (limit := given.pop(name)) is not None}
