"""The caller: who gave a command, and from where."""

from typing import NamedTuple

from turnkeep.core.base.commands import Command, OptionValue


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
    is_agent: bool = False
    """Whether it came by a way that only agents use, which is never a person's approval."""
    moved_file: str | None = None
    """The goal file of a project that has moved, which the goal's id alone would not find."""
    is_run: bool = False
    """Whether it is a `run`, whose turn is interrupted once its process is gone."""
    parallel_checks: int | None = None
    """In the place of the goal's."""
    wants_review: bool = False
    """Whether it asks for a review now, whatever else there is to do."""

    @property
    def goal_reference(self) -> str:
        """What names its goal from any folder."""
        return self.moved_file or self.goal

    def command(self, name: str, /, *arguments: str, **options: OptionValue) -> Command:
        """A command for a person, who needs no agent's name."""
        return Command(name, arguments, options, self.goal_reference)

    def agent_command(self, name: str, /, *arguments: str, **options: OptionValue) -> Command:
        return Command(name, arguments, options, self.goal_reference, self.agent)
