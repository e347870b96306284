"""One goal's git objects: a bare repository that no one's git settings, hooks or attributes reach.

It has no refs. An empty file `kept/OWNER/ID` keeps a checkpoint, so never run `git gc` in it.
"""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from turnkeep.adapters.durable import publish
from turnkeep.adapters.home import make_private_folder
from turnkeep.adapters.tree import locks
from turnkeep.adapters.tree.git import Git, records
from turnkeep.core.base.problem import BadInput, Damaged

LARGE_BYTES = 10 * 1024 * 1024
NOT_HELD = "\0turnkeep holds only this file's size and hash\0"
"""How the blob starts that stands for a file which is too large, or cannot be read."""

_SETTINGS = b"""[core]
bare = true
fsync = loose-object
fsyncMethod = batch
protectNTFS = false
quotePath = false
[index]
version = 4
[gc]
auto = 0
[pack]
threads = 1
windowMemory = 32m
"""
_NO_CONVERSION = b"* -text -filter -ident -working-tree-encoding !eol !diff\n"
_NO_SETTINGS = {"GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1", "LC_ALL": "C"}


class About(NamedTuple):
    """What a git tree cannot say of a checkpoint."""

    rules: list[str]
    """The ignore rules, anchored at the top of the repository."""
    prefix: str
    permissions: dict[str, int]
    """Of the files that have unusual ones, such as a private file."""


class ObjectStore:
    def __init__(self, folder: Path, environment: Mapping[str, str]) -> None:
        self.folder = folder
        inherited = {
            name: value
            for name, value in environment.items()
            if not name.startswith("GIT_") and name not in ("HOME", "XDG_CONFIG_HOME")
        }
        self.git = Git(folder, inherited | _NO_SETTINGS)

    def run(
        self, *arguments: str, stdin: str = "", index: Path | None = None, root: Path | None = None
    ) -> str:
        """Git's output. `root` is the working tree, for a command that needs one."""
        place = [f"--git-dir={self.folder}", *([f"--work-tree={root}"] if root else [])]
        git = self.git.at(root or self.folder)
        answer = git.attempt(*place, *arguments, stdin=stdin, index=index)
        if answer.status != 0:
            raise self.failure(answer.reason)
        return answer.output

    def entries(self, checkpoint: str) -> dict[str, str]:
        """Each path with its "MODE ID"."""
        listed = (each.partition("\t") for each in records(self.run("ls-tree", "-rz", checkpoint)))
        return {path: f"{about[:6]} {about[-40:]}" for about, _, path in listed}

    def add_blob(self, content: str) -> str:
        return self.run("hash-object", "-w", "--no-filters", "--stdin", stdin=content).strip()

    def keep(self, checkpoint: str, owner: str) -> None:
        make_private_folder(self.folder / "kept" / owner)
        (self.folder / "kept" / owner / checkpoint).touch(0o600)

    def about(self, checkpoint: str) -> About:
        with suppress(FileNotFoundError, ValueError, TypeError):
            return About(*json.loads((self.folder / "about" / checkpoint).read_bytes()))
        return About([], "", {})

    def describe(self, checkpoint: str, about: About) -> None:
        if about != self.about(checkpoint):
            publish(self.folder / "about" / checkpoint, json.dumps(about).encode(), replace=True)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Make the store if need be, and hold its lock."""
        unlocked = self.git
        with self.explained():
            make_private_folder(self.folder)
            with locks.writing(unlocked, self.folder) as self.git:
                try:
                    if not (self.folder / "HEAD").exists():
                        self._create()
                    yield
                finally:
                    self.git = unlocked

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise self.failure(f"{error}.") from error

    def failure(self, reason: str) -> Damaged:
        return Damaged(
            "checkpoints_unusable",
            f"The checkpoints in {self.folder} cannot be read or written: {reason}",
            "Check that place's free space and permissions, then run the same command again.",
        )

    def _create(self) -> None:
        for name in "objects/info", "objects/pack", "refs", "info", "kept", "about", "trees":
            make_private_folder(self.folder / name)
        publish(self.folder / "config", _SETTINGS, replace=True)
        publish(self.folder / "info" / "attributes", _NO_CONVERSION, replace=True)
        publish(self.folder / "HEAD", b"ref: refs/heads/none\n")


def lacks_git(problem: BadInput) -> bool:
    return problem.code == "git_unavailable"


def identity(status: os.stat_result) -> list[int]:
    """It differs once a file has been written to."""
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
