"""The tree of commands, each imported only when it is used, and what becomes of their errors."""

import gc
import io
import os
import re
import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any, cast

import click

from turnkeep.cli.text.command_line import CommandLine
from turnkeep.cli.text.output import discard_output, print_error
from turnkeep.core.base.problem import BadInput, Exit, Problem

# Who uses each command, and its module and function under `commands`.
COMMANDS: dict[str, dict[str, str]] = {
    "All that most goals need": {
        "run": "run:run",
        "status": "status:status",
        "answer": "steer:answer",
        "diff": "changes:diff",
        "pr": "pull_request:pr",
    },
    "For people: stating a goal": {
        "plan": "run:plan",
        "init": "goal:init",
        "import": "importing:import_",
        "apply": "goal:apply",
        "goals": "goals:goals",
        "demo": "demo:demo",
    },
    "For people: following and steering it": {
        "ui": "servers:ui",
        "log": "status:log",
        "report": "status:report",
        "review": "review:review",
        "approve": "steer:approve",
        "undo": "changes:undo",
        "budget": "budget:budget",
        "pause": "steer:pause",
        "resume": "steer:resume",
        "stop": "background:stop",
    },
    "For agents": {
        "next": "next:next_",
        "done": "done:done",
        "context": "context:context",
        "todo": "todo:todo",
        "note": "steer:note",
    },
    "For harnesses, a step at a time": {
        "quota": "steps:quota",
        "turn": "steps:turn",
    },
    "Set-up and upkeep": {
        "setup": "setup:setup",
        "mcp": "servers:mcp",
        "hook": "servers:hook",
        "settings": "settings:settings",
        "notify": "notify:notify",
        "doctor": "doctor:doctor",
        "store": "store:store",
    },
}

_CLOSED_PIPE = 141
_INTERRUPTED = 130


class Commands(click.Group):
    def __init__(self, sections: Mapping[str, Mapping[str, str]], **settings: Any) -> None:
        super().__init__(**settings)
        self._sections = sections
        self._places = {name: at for section in sections.values() for name, at in section.items()}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._places)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._places:
            return None
        module, name = self._places[cmd_name].split(":")
        command: click.Command = getattr(import_module(f"turnkeep.cli.commands.{module}"), name)
        if not gc.isenabled():
            gc.freeze()
            gc.enable()
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        first = args[0] if args and not ctx.resilient_parsing else ""
        if first.startswith("-") and first not in ("-h", "--help", "--version"):
            message = f"Options follow the command, so {first!r} cannot come first."
            raise click.UsageError(message, ctx)
        if first == "help":
            args = [*args[1:], "--help"]
        elif first and not first.startswith("-") and first not in self._places:
            from difflib import get_close_matches

            hint = "".join(
                f" Did you mean {n!r}?" for n in get_close_matches(first, self._places, 1)
            )
            raise click.UsageError(f"No such command {first!r}.{hint}", ctx)
        return super().parse_args(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in self._sections.items():
            with formatter.section(title):
                commands = ((name, self.get_command(ctx, name)) for name in section)
                formatter.write_dl([(n, c.get_short_help_str(70)) for n, c in commands if c])


@click.group(
    "turnkeep",
    cls=Commands,
    sections=COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="turnkeep", message="turnkeep %(version)s")
def turnkeep() -> None:
    """Keep a coding agent on a goal: proved work, a budget that holds.

    \b
      turnkeep run "Reports can be exported as CSV" --usd 20 --pr
    """


def run(arguments: Sequence[str]) -> int:
    sys.stdout = sys.stdout or open(os.devnull, "w")  # noqa: SIM115  It is None once closed.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        return _report_errors(arguments)
    except BrokenPipeError:
        discard_output()
        return _CLOSED_PIPE


def _report_errors(arguments: Sequence[str]) -> int:
    as_json = "--json" in arguments
    try:
        return _dispatch(arguments)
    except Problem as problem:
        return print_error(problem.worded(CommandLine()), as_json)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        raise
    except Exception as bug:
        sys.excepthook(type(bug), bug, bug.__traceback__)
        fix = "Run the same command again. If it fails again, report the traceback."
        return print_error(Problem("bug", f"turnkeep has a bug: {bug!r}.", fix), as_json)


def _dispatch(arguments: Sequence[str]) -> int:
    if instruction := os.environ.get("_TURNKEEP_COMPLETE"):
        from click.shell_completion import shell_complete

        return shell_complete(turnkeep, {}, "turnkeep", "_TURNKEEP_COMPLETE", instruction)
    try:
        "".join(arguments).encode()
        with turnkeep.make_context("turnkeep", list(arguments or ["--help"])) as context:
            return int(turnkeep.invoke(context) or Exit.OK)
    except click.exceptions.Exit as end:
        return end.exit_code
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "turnkeep"
        message = re.sub(r"\n\t", " ", error.format_message())
        if error.ctx and isinstance(error, click.exceptions.NoArgsIsHelpError):
            names = cast(click.Group, error.ctx.command).list_commands(error.ctx)
            message = f"{command} needs one of these after it: {', '.join(names)}."
        raise BadInput("bad_usage", message, f"See: {command} --help") from None
    except UnicodeEncodeError as error:
        if error.object != "".join(arguments):
            raise
        raise BadInput("bad_text", "An argument is not valid UTF-8.", "Use UTF-8.") from None
