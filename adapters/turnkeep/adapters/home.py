"""Where things are in the state directory. Naming a path creates nothing."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from turnkeep.adapters.state_directory import state_directory
from turnkeep.core.base.problem import Damaged


class Home(NamedTuple):
    path: Path

    @classmethod
    def of(cls, environment: Mapping[str, str]) -> "Home":
        return cls(Path(state_directory(environment.get("TURNKEEP_HOME"))))

    @property
    def sqlite_ledger(self) -> Path:
        return self.path / "ledger.sqlite3"

    @property
    def file_ledger(self) -> Path:
        return self.path / "ledger"

    @property
    def originals(self) -> Path:
        """Copies of protected files, named by their hash."""
        return self.path / "originals"

    @property
    def locks(self) -> Path:
        return self.path / "locks"

    @property
    def alert_urls(self) -> Path:
        return self.path / "notify" / "urls"

    def runs(self, goal: str) -> Path:
        return self.path / "runs" / goal

    def worktrees(self, goal: str) -> Path:
        return self.path / "worktrees" / goal

    def checkpoints(self, goal: str) -> Path:
        return self.path / "checkpoints" / goal

    def shelf(self, goal: str, shelf: str) -> Path:
        return self.path / shelf / goal

    def logs(self, goal: str, owner: str) -> Path:
        """The output of a turn's hosts and checks, and what is needed to end or join them."""
        return self.path / "logs" / goal / owner


def make_private_folder(folder: Path) -> None:
    """Create a folder and its missing parents for this user alone."""
    if not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


def state_unwritable(message: str) -> Damaged:
    fix = "Free some space or fix the permissions, then run the same command again."
    return Damaged("state_unwritable", message, fix)
