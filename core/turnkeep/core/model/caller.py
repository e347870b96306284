"""Who gave a command, from where, and how to write a command that they can run anywhere."""

import re
from shlex import join
from typing import NamedTuple


class Caller(NamedTuple):
    goal: str
    agent: str
    root: str
    """The root of the caller's working tree."""
    machine: str = ""
    conversation: str | None = None
    """The host conversation that the command came from."""
    inside_turn: bool = False
    """Whether turnkeep itself started the caller, as a host or as a check."""
    program: tuple[str, ...] = ("turnkeep",)
    store: str | None = None
    """The store as a command should name it, when it is not the default."""
    is_agent: bool = False
    """Whether it came by a way that only agents use, which is never a person's approval."""
    moved_file: str | None = None
    """The goal file of a project that has moved, which the goal's id alone would not find."""

    def command(self, *words: str) -> str:
        """A command for a person, who needs no agent's name."""
        return self.goalless_command(*words, "--goal", self.moved_file or self.goal)

    def goalless_command(self, *words: str) -> str:
        store = () if self.store is None else ("--store", self.store)
        return join((*self.program, *words, *store))

    def agent_command(self, *words: str) -> str:
        return self.command(*words, f"--agent={self.agent}")

    def completed(self, text: str) -> str:
        """Text from where the caller is not known, with its commands made to work anywhere."""
        mention = r"`turnkeep (apply|doctor|log|status|todo list --all)`"
        return re.sub(mention, lambda found: f"`{self.command(*found[1].split())}`", text)
