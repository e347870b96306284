"""What every command shares: its common options, its interpreter and its way of printing."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, TypeVar

import click

from turnkeep.cli.text.output import json_line, text_lines, warn, write
from turnkeep.cli.wiring import LOCAL_STORES, Wiring
from turnkeep.core.admin.discovery import Invocation, find_caller
from turnkeep.core.base.commands import Text
from turnkeep.core.base.problem import Problem
from turnkeep.core.base.program import Program, expect
from turnkeep.interpreter.live import Interpreter

if TYPE_CHECKING:
    from turnkeep.core.model.caller import Caller

T = TypeVar("T")
_Function = Callable[..., int | None]
_Decorator = Callable[[_Function], _Function]

FILE = click.Path(readable=False)
"""It only lets a shell complete the name. What is wrong with a file is said where it is read."""


class Session:
    def __init__(
        self,
        wiring: Wiring,
        invocation: Invocation,
        *,
        as_json: bool = False,
        dry_run: bool = False,
    ) -> None:
        self.wiring = wiring
        self.invocation = invocation
        self.as_json = as_json
        self.dry_run = dry_run
        self.wording = wiring.command_line()
        self.write: Callable[[bytes], None] = write
        self.warn: Callable[[str], None] = warn
        self._effects: list[dict[str, object]] = []
        self.interpreter = Interpreter(wiring, "")
        if dry_run:
            from turnkeep.interpreter.dry import DryRun

            self.interpreter = preview = DryRun(wiring, "")
            self._effects = preview.effects

    @cached_property
    def caller(self) -> Caller:
        """Finds the goal, and binds the interpreter to it."""
        caller = self.interpreter.run(find_caller(self.invocation))
        self.interpreter.goal, self.wording.goal = caller.goal, caller.goal_reference
        return caller

    def call(self, function: Callable[..., T], /, *arguments: Any, **options: Any) -> T:
        """Call a command's function. A problem leaves with its fix written for this caller."""
        try:
            return function(self, *arguments, **options)
        except Problem as problem:
            raise problem.worded(self.wording) from problem

    def perform(self, program: Program[T]) -> T:
        return expect(self.interpreter.run(program))

    def on_goal(self, program: Program[T]) -> T:
        """For a program that takes no caller, and so has not yet had the goal found."""
        self.interpreter.goal = self.caller.goal
        return self.perform(program)

    def render(self, document: Mapping[str, object], text: Text | Callable[[], str]) -> bytes:
        if self.as_json:
            dry = {"dry_run": True, "effects": self._effects} if self.dry_run else {}
            return json_line({**document, **dry}, self.wording)
        shown = text() if callable(text) else self.wording(text)
        return text_lines(self._preview(shown) if self.dry_run else shown)

    def emit(self, document: Mapping[str, object], text: Text | Callable[[], str]) -> None:
        self.write(self.render(document, text))

    def show_time(self, epoch: float) -> str:
        from turnkeep.core.base.times import show_time

        return show_time(epoch, self.wiring.clock.zone())

    def _preview(self, shown: str) -> str:
        """It says so first, since what follows is worded as if it had happened."""
        effects = "\n".join(map(_effect_line, self._effects)) or "  none"
        said = shown.lstrip("\n")
        return f"Dry run: nothing was changed.\n\n{said}\n\nIts effects would be:\n{effects}"


def _effect_line(effect: Mapping[str, object]) -> str:
    words = [str(effect["effect"])]
    for name, value in effect.items():
        if isinstance(value, dict):
            words.append(f"{name}={','.join(f'{table}:{rows}' for table, rows in value.items())}")
        elif name != "effect":
            words.append(f"{name}={value}")
    return f"  {' '.join(words)}"


def command(
    name: str, example: str, *, writes: bool = False
) -> Callable[[_Function], click.Command]:
    """A command with the common options. Its function takes a session, and returns the exit."""

    def decorate(function: _Function) -> click.Command:
        @wraps(function)
        def with_session(
            goal: str | None,
            agent: str | None,
            store: str | None,
            as_json: bool,
            dry_run: bool = False,
            **arguments: Any,
        ) -> int | None:
            if open_session := click.get_current_context().obj:  # A server keeps its own wiring.
                served: Session = open_session(goal, agent, as_json)
                return served.call(function, **arguments)
            with closing(Wiring(os.environ, store)) as wiring:
                invocation = wiring.invocation(goal, agent)
                session = Session(wiring, invocation, as_json=as_json, dry_run=dry_run)
                return session.call(function, **arguments)

        made = click.command(name, epilog=f"\b\nExample:\n  {example}")(with_session)
        made.params += _common_options(writes)
        return made

    return decorate


def together(*options: _Decorator) -> _Decorator:
    """Options that several commands take, as one decorator."""

    def decorate(function: _Function) -> _Function:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def offering(*words: str) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    """Shell completion for a value that is checked elsewhere."""
    return lambda _context, _parameter, typed: [word for word in words if word.startswith(typed)]


def _common_options(writes: bool) -> list[click.Parameter]:
    preview = click.Option(["--dry-run"], is_flag=True, help="List the effects, and do none.")
    return [
        *([preview] if writes else []),
        click.Option(["--json", "as_json"], is_flag=True, help="Print JSON."),
        click.Option(
            ["--goal"], type=FILE, metavar="ID|FILE", help="The goal, if not this folder's."
        ),
        click.Option(["--agent"], metavar="NAME", help="The worker, if not this working tree."),
        click.Option(
            ["--store"],
            metavar="STORE",
            help="sqlite, file or a postgresql:// URL.",
            shell_complete=offering(*LOCAL_STORES),
        ),
    ]
