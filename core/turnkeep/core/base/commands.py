"""Commands, and sentences that mention them, as values. Each way in has a `Wording` for them."""

from collections.abc import Mapping
from string import Formatter
from typing import Any, NamedTuple, TypeAlias

OptionValue: TypeAlias = str | int | bool | tuple[str, ...] | None
"""True is a switch, a tuple repeats the option, and None or False leaves it out."""


class Command(NamedTuple):
    """Words in capitals are for its reader to fill in."""

    name: str
    arguments: tuple[str, ...]
    options: Mapping[str, OptionValue]
    goal: str | None = None
    """None for the goal that the way in has found. Empty for a command that needs none."""
    agent: str | None = None


class MergeCommand(NamedTuple):
    """Git's command that brings a branch into a working tree."""

    root: str
    branch: str
    remote: str | None


class Phrase(NamedTuple):
    template: str
    parts: tuple[object, ...]


Text: TypeAlias = str | Phrase | Command | MergeCommand


def command(name: str, /, *arguments: str, **options: OptionValue) -> Command:
    return Command(name, arguments, options)


def goalless_command(name: str, /, *arguments: str, **options: OptionValue) -> Command:
    return Command(name, arguments, options, goal="")


def phrase(template: str, /, *parts: object) -> Phrase:
    """Each `{}` takes a part, and `{name}` is the option of that name. Users' text is a part."""
    return Phrase(template, parts)


def option(name: str) -> Phrase:
    return phrase(f"{{{name}}}")


class Wording(Formatter):
    """Names commands and options plainly, for a reader who has no command line."""

    def __call__(self, text: object) -> str:
        match text:
            case Phrase(template, parts):
                return self.vformat(template, list(map(self, parts)), {})
            case Command():
                return self.command(text)
            case MergeCommand():
                return self.merge_command(text)
        return str(text)

    def option(self, name: str) -> str:
        return f"`{name}`"

    def command(self, command: Command) -> str:
        return " ".join(["turnkeep", command.name, *command.arguments])

    def merge_command(self, merge: MergeCommand) -> str:
        return f"git merge {merge.branch}"

    def get_value(self, key: int | str, parts: Any, _: Any) -> Any:
        return parts[key] if isinstance(key, int) else self.option(key)


PLAIN = Wording()
