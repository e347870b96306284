"""The folders in which a goal's hosts and checks leave their output."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from turnkeep.adapters.home import Home
from turnkeep.adapters.stores.failures import on_disk
from turnkeep.core.ports.storage import Amount


class LocalLogs:
    def __init__(self, home: Home) -> None:
        self._home = home

    def owners(self, goal: str) -> list[str]:
        folder = self._home.logs(goal, "")
        with on_disk(folder), suppress(FileNotFoundError), os.scandir(folder) as entries:
            return [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
        return []

    def measure(self, goal: str, owners: Sequence[str], before: float | None) -> Amount:
        amount = Amount()
        with on_disk(self._home.path):
            for _, size in self._files(goal, owners, before):
                amount = amount.plus(Amount(1, size))
        return amount

    def remove(self, goal: str, owners: Sequence[str], before: float | None) -> None:
        with on_disk(self._home.path):
            if before is not None:
                for path, _ in self._files(goal, owners, before):
                    path.unlink(missing_ok=True)
                return
            for owner in owners:
                with suppress(FileNotFoundError):
                    shutil.rmtree(self._home.logs(goal, owner))

    def _files(
        self, goal: str, owners: Sequence[str], before: float | None
    ) -> Iterator[tuple[Path, int]]:
        for owner in owners:
            for path in self._home.logs(goal, owner).glob("*" if before is None else "*.log"):
                with suppress(FileNotFoundError):
                    status = path.lstat()
                    if before is None or status.st_mtime <= before:
                        yield path, status.st_size
