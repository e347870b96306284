"""What an agent that asks for permission may do, with no person there to answer."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

_CHANGES = ("edit", "delete", "move")
_LOOKS = ("read", "search")

# All that we follow of the shell. Any other syntax may run a command or write a file.
_WORD = r"""(?:'[^']*+'|"(?:[^"\\$`]|\\[^\n])*+"|\\[^\n]|[^\s'"\\$`;&|<>(){}#])++"""
_TOKEN = re.compile(
    r"[ \t]*+(?:(?:2>&1|[12]?> ?/dev/null)(?![^ \t\n;&|])"
    rf"|(?P<joint>&&|\|\||[;|\n])|(?P<word>{_WORD}))"
)


class ToolRequest(NamedTuple):
    """One tool call."""

    kind: str
    """`execute`, `edit`, `delete`, `move`, `read`, `search`, or any other word."""
    title: str = ""
    command: str | None = None
    paths: tuple[str, ...] = ()
    """Absolute, with links resolved. For a command, the folder that it runs in."""


class Policy(NamedTuple):
    root: str
    """With links resolved, as is `capture`."""
    capture: str = ""
    checks: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()
    """The names of files and folders through which an agent could widen its own permissions."""


def refusal(policy: Policy, asked: ToolRequest) -> str | None:
    """What is denied, in words that would allow it as an entry of `allow`. None if nothing is."""
    if asked.kind == "execute" and asked.command is not None:
        if not _may_run(policy, asked.command.strip()):
            return asked.command
        subjects = [path for path in asked.paths if not _inside(policy, path)]
    elif asked.kind in _CHANGES and asked.paths:
        subjects = [path for path in asked.paths if not _may_change(policy, path)]
    elif asked.kind in _LOOKS and asked.paths:
        # An agent may name a file's folder along with the file.
        own = {policy.capture, policy.capture.rpartition("/")[0]}
        outside = (path for path in asked.paths if not _inside(policy, path))
        subjects = [
            path for path in outside if path not in own or policy.capture not in asked.paths
        ]
    else:
        subjects = [asked.title]
    entries = [entry for entry in policy.allow if entry.startswith(f"{asked.kind}: ")]
    calls = (f"{asked.kind}: {subject}" for subject in subjects)
    return next((call for call in calls if not any(_fits(call, each) for each in entries)), None)


def _inside(policy: Policy, path: str) -> bool:
    return f"{path}/".startswith(f"{policy.root.rstrip('/')}/")


def _may_change(policy: Policy, path: str) -> bool:
    names = path.removeprefix(policy.root).lower().split("/")
    return _inside(policy, path) and {".git", *policy.settings}.isdisjoint(names)


def _may_run(policy: Policy, command: str) -> bool:
    if "*" in policy.allow or command in map(str.strip, (*policy.checks, *policy.allow)):
        return True
    if (parts := _parts(command)) is None:
        return False
    allowed = [each for each in map(_parts, policy.allow) if each]
    checks = [each for each in map(_parts, policy.checks) if each]
    if parts[:2] == [f"cd {policy.root}", "&&"]:
        parts = parts[2:]
    if parts in checks or any(_all_fit(parts, entry) for entry in allowed):
        return True
    # A part of a longer check is not allowed alone: it may be an `rm` or a `cd`.
    return all(
        any(f"{part} ".startswith(f"{check[0]} ") for check in checks if len(check) == 1)
        or any(_all_fit([part], entry) for entry in allowed)
        for part in parts[::2]
    )


def _parts(command: str) -> list[str] | None:
    """Simple commands, with what joins them in between. None for syntax that we do not follow."""
    command, position = command.strip(), 0
    parts: list[list[str]] = [[]]
    while position < len(command):
        if (token := _TOKEN.match(command, position)) is None:
            return None
        position = token.end()
        if token["joint"]:
            parts += [[token["joint"]], []]
        elif token["word"]:
            parts[-1].append(token["word"])
    return [" ".join(words) for words in parts] if all(parts) else None


def _all_fit(parts: Sequence[str], patterns: Sequence[str]) -> bool:
    return len(parts) == len(patterns) and all(map(_fits, parts, patterns))


def _fits(text: str, pattern: str) -> bool:
    """Only `*` is special. `git status *` also covers `git status`."""
    pattern = re.sub(r"[\[?]", r"[\g<0>]", pattern)
    return fnmatchcase(text, pattern) or fnmatchcase(text, pattern.removesuffix(" *"))
