"""The core's commands and options, written so that they work as printed, from any folder."""

import os
import sys
from collections.abc import Iterator, Mapping
from shlex import join

from turnkeep.core.base.commands import Command, MergeCommand, OptionValue, Wording

THROUGH_PYTHON = (sys.executable, "-P", "-m", "turnkeep.cli")
"""-P keeps a project's own files from being imported in place of ours."""


class CommandLine(Wording):
    def __init__(self, program: tuple[str, ...] = ("turnkeep",), store: str | None = None) -> None:
        self.program = program
        self.store = store
        """None for the default."""
        self.goal: str | None = None
        """For commands that name none themselves, once it has been found."""
        self.run_options: Mapping[str, OptionValue] = {}
        """Those of the `run` in progress, which the next one needs too."""

    def option(self, name: str) -> str:
        return f"--{name.replace('_', '-')}"

    def command(self, command: Command) -> str:
        return join(self.words(command))

    def words(self, command: Command) -> list[str]:
        options = {**command.options, **(self.run_options if command.name == "run" else {})}
        store = options.pop("store", self.store)
        goal = self.goal if command.goal is None else command.goal
        options |= {"goal": goal or None, "store": store}
        flags = [word for option in options.items() for word in self._flags(*option)]
        if command.agent is not None:
            flags.append(f"--agent={command.agent}")  # The hook knows our output by this form.
        if any(argument.startswith("-") for argument in command.arguments):
            return [*self.program, *command.name.split(), *flags, "--", *command.arguments]
        return [*self.program, *command.name.split(), *command.arguments, *flags]

    def merge_command(self, merge: MergeCommand) -> str:
        if merge.remote is None:
            return join(["git", "-C", merge.root, "merge", "--no-edit", merge.branch])
        pull = ["pull", "--no-rebase", "--no-edit", merge.remote, merge.branch]
        return join(["git", "-C", merge.root, *pull])

    def _flags(self, name: str, value: OptionValue) -> Iterator[str]:
        flag = self.option(name)
        if value is True:
            yield flag
        elif isinstance(value, tuple):
            yield from (f"{flag}={each}" for each in value)
        elif value is not None and value is not False:
            yield from (flag, str(value))


def program_on(search_path: str) -> tuple[str, ...]:
    """How a caller with this PATH can start turnkeep."""
    if any(os.path.isfile(f"{folder}/turnkeep") for folder in search_path.split(os.pathsep)):
        return ("turnkeep",)
    if os.path.basename(sys.argv[0]) == "turnkeep":
        return (os.path.abspath(sys.argv[0]),)
    return THROUGH_PYTHON
