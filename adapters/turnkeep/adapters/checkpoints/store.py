"""The `Checkpoints` port on git."""

from collections.abc import Mapping

from turnkeep.adapters.home import Home
from turnkeep.core.model.changes import FileChange


class GitCheckpoints:
    def __init__(self, home: Home, environment: Mapping[str, str]) -> None:
        self._home = home
        self._environment = environment

    def take(self, goal: str, root: str, owner: str, since: str | None) -> str | None:
        return None

    def compare(self, goal: str, before: str, after: str) -> list[FileChange]:
        return []
