"""The arguments with which Claude Code lets the agent run a turn's checks."""

import re
from collections.abc import Iterable

import orjson

_SIMPLE_COMMAND = re.compile(r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[<>]&|[^;&|\n])+""", re.DOTALL)
_REDIRECTION = re.compile(r"\s\d?[<>]+&?\s*[\w./-]+\s*$")


def allow_checks(checks: Iterable[str]) -> list[str]:
    """Allow each check, also with more arguments. The host judges a list or pipe part by part."""
    commands: dict[str, None] = {}
    for check in checks:
        parts = map(_without_redirections, _SIMPLE_COMMAND.findall(check))
        for part in filter(None, map(str.strip, [check, *parts])):
            commands |= dict.fromkeys([part, f"{part} *"])
    # The flag would split a command with brackets into other rules. Settings keep it whole, but a
    # person's own `--settings` replaces them, so they carry only what the flag cannot.
    bracketed = [_rule(command) for command in commands if re.search(r"[()]", command)]
    plain = [_rule(command) for command in commands if not re.search(r"[()]", command)]
    settings = orjson.dumps({"permissions": {"allow": bracketed}}).decode()
    return [
        *(["--settings", settings] if bracketed else ()),
        *(["--allowedTools", *plain] if plain else ()),
    ]


def _without_redirections(command: str) -> str:
    while found := _REDIRECTION.search(command):
        command = command[: found.start()]
    return command


def _rule(command: str) -> str:
    escaped = re.sub(r"[\\()]", r"\\\g<0>", command)
    return f"Bash({escaped})"
