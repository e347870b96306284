"""An agent's tool calls, which it describes piece by piece, in the terms of the policy."""

import os
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from turnkeep.adapters.hosts.acp.report import TOOL_NAME
from turnkeep.core.rules.hosts.permissions import ToolRequest

_PATH_KEYS = (
    *("path", "file_path", "filePath", "filepath", "movePath", "notebook_path"),
    *("cwd", "workdir", "directory", "dir_path"),
)


class ToolCall:
    def __init__(self) -> None:
        self.kind = "other"
        self.title = ""
        self.is_report = False
        self.shown = False
        self._command: str | None = None
        self._paths: dict[str, None] = {}

    def update(self, fields: Mapping[str, Any]) -> None:
        """Paths add up: a request may leave out the folder that an earlier update named."""
        if isinstance(kind := fields.get("kind"), str) and kind != "other":
            self.kind = kind
        if isinstance(title := fields.get("title"), str):
            self.title = title
        match fields.get("rawInput"):
            case {"command": str(command)}:
                self._command = command
            case {"command": list(words)}:
                self._command = _command_of(list(map(str, words)))
        self._paths |= dict.fromkeys(_paths(fields))
        meta = fields.get("_meta")
        names = [title, fields.get("toolCallId"), isinstance(meta, dict) and meta.get("toolName")]
        named = any(TOOL_NAME.match(name) for name in names if isinstance(name, str))
        self.is_report = self.kind == "other" and (self.is_report or named)

    def asked(self, root: str, *, title_is_command: bool) -> ToolRequest:
        """A title may be the model's own words, so it is a command only where that is known."""
        command = self.title if self._command is None and title_is_command else self._command
        paths = tuple(resolved(root, path) for path in self._paths)
        return ToolRequest(self.kind, self.title, command, paths)


def resolved(root: str, path: str) -> str:
    try:
        return os.path.realpath(os.path.join(root, os.path.expanduser(path)))
    except (OSError, ValueError):
        return ascii(path)  # No file has it, and it is inside no folder.


def _command_of(words: list[str]) -> str:
    match words:
        case ["sh" | "bash" | "/bin/sh" | "/bin/bash" | "/bin/zsh", "-c" | "-lc", script]:
            return script
    return shlex.join(words)


def _paths(fields: Mapping[str, Any]) -> Iterator[str]:
    arguments = fields.get("rawInput")
    files = arguments.get("files") if isinstance(arguments, dict) else None
    for holders in (fields.get("locations"), fields.get("content"), [arguments], files):
        for holder in holders if isinstance(holders, list) else ():
            if isinstance(holder, dict):
                paths = map(holder.get, _PATH_KEYS)
                yield from (path for path in paths if path and isinstance(path, str))
