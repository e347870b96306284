"""The budget's limits, as options."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

_LIMITS = {
    "turns": (int, "The limit of turns."),
    "tokens": (int, "The limit of tokens."),
    "usd": (float, "The limit of dollars."),
    "hours": (float, "The limit of hours at work."),
}


def limit_options(function: F) -> F:
    for name, (kind, help) in reversed(_LIMITS.items()):
        function = click.option(f"--{name}", type=kind, metavar="N", help=help)(function)
    return function


def take_limits(given: dict[str, Any]) -> dict[str, float]:
    """Those that were given. All four are taken out of a command's arguments."""
    return {name: limit for name in _LIMITS if (limit := given.pop(name)) is not None}
