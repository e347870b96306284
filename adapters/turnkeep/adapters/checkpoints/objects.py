"""One goal's git objects: a bare repository that no one's git settings, hooks or attributes reach.

It has no refs. An empty file `kept/OWNER/ID` keeps a checkpoint, so never run `git gc` in it.
"""

import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from turnkeep.adapters.durable import publish
from turnkeep.adapters.home import make_private_folder
from turnkeep.adapters.tree import locks
from turnkeep.adapters.tree.contents import EXECUTABLE, FILE
from turnkeep.adapters.tree.git import Git, records, terminated
from turnkeep.core.base.problem import BadInput, Damaged

USUAL_PERMISSIONS = (0o644, 0o664, 0o755, 0o775)
NOT_HELD = "\0turnkeep holds only this file's size and hash\0"
"""How the blob starts that stands for a file which is too large, or cannot be read."""
ABSENT = f"000000 {'0' * 40}"
SCRATCH = "scratch-"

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
        self.git = Git(folder, inherited | _NO_SETTINGS, has_hooks=False)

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

    def differences(self, before: str, after: str) -> dict[str, tuple[str | None, str | None]]:
        fields = records(self.run("diff-tree", "-r", "-z", "--no-renames", before, after))
        return dict(zip(fields[1::2], map(sides, fields[::2]), strict=True))

    def sizes(self, objects: Iterable[str]) -> dict[str, int]:
        """Of those that are here."""
        asked = "".join(f"{name}\n" for name in objects)
        lines = map(str.split, self.run("cat-file", "--batch-check", stdin=asked).splitlines())
        return {line[0]: int(line[2]) for line in lines if line[1] != "missing"}

    def not_held(self, entries: Collection[str]) -> set[str]:
        """Those that stand for a file whose content was left out."""
        sizes = self.sizes({entry[7:] for entry in entries})
        short = [blob for blob, size in sizes.items() if 0 < size - len(NOT_HELD) < 100]
        shown = self.run("cat-file", "--batch", stdin="".join(f"{blob}\n" for blob in short))
        found = set(re.findall(rf"([0-9a-f]{{40}}) blob \d+\n{NOT_HELD}", shown))
        return {entry for entry in entries if entry[7:] in found}

    def write_files(
        self, checkpoint: str, folder: Path, paths: Collection[str] | None = None
    ) -> list[str]:
        """Write a checkpoint's files, or those of `paths`, over whatever `folder` has there.

        The answer is those that were passed over, because their content is not held.
        """
        entries = self.entries(checkpoint)
        if paths is not None:
            entries = {path: entries[path] for path in paths if path in entries}
        absent = self.not_held(entries.values())
        written = {path for path, entry in entries.items() if entry not in absent}
        with self.explained(), self.index_of(checkpoint) as index:
            folder.mkdir(parents=True, exist_ok=True)
            command = ("checkout-index", "--force", "-z", "--stdin")
            self.run(*command, stdin=terminated(sorted(written)), index=index, root=folder)
            for path, permissions in self.about(checkpoint).permissions.items():
                if path in written and entries[path][:6] == file_mode(permissions):
                    (folder / path).chmod(permissions & 0o777)
        return sorted(entries.keys() - written)

    @contextmanager
    def index_of(self, checkpoint: str) -> Iterator[Path]:
        with self.scratch() as folder:
            self.run("read-tree", checkpoint, index=folder / "index")
            yield folder / "index"

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A private folder on the store's own disk."""
        from tempfile import TemporaryDirectory

        with TemporaryDirectory(prefix=SCRATCH, dir=self.folder) as name:
            yield Path(name)

    def with_entries(self, checkpoint: str, entries: Mapping[str, str | None]) -> str:
        """A tree like the checkpoint's, but for these entries. None removes a path."""
        lines = sorted(f"{entry or ABSENT}\t{path}" for path, entry in entries.items())
        with self.index_of(checkpoint) as index:
            update = ("update-index", "-z", "--replace", "--index-info")
            self.run(*update, stdin=terminated(lines), index=index)
            return self.run("write-tree", index=index).strip()

    def add_blob(self, content: str) -> str:
        return self.run("hash-object", "-w", "--no-filters", "--stdin", stdin=content).strip()

    def borrow_from(self, other: "ObjectStore") -> None:
        """Make this store, so that it reads the other's objects too."""
        with self.writing():
            (self.folder / "objects/info/alternates").write_bytes(
                os.fsencode(other.folder / "objects")
            )

    def keep(self, checkpoint: str, owner: str) -> None:
        make_private_folder(self.folder / "kept" / owner)
        (self.folder / "kept" / owner / checkpoint).touch(0o600)

    def kept(self) -> dict[str, dict[str, float]]:
        """Each owner's checkpoints, with the time at which each was last kept."""
        kept: dict[str, dict[str, float]] = {}
        for mark in sorted(self.folder.glob("kept/*/" + "[0-9a-f]" * 40)):
            with suppress(FileNotFoundError):
                kept.setdefault(mark.parent.name, {})[mark.name] = mark.stat().st_mtime
        return kept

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


def sides(raw: str) -> tuple[str | None, str | None]:
    """The two entries in git's ":MODE MODE ID ID STATUS"."""
    old, new = f"{raw[1:7]} {raw[15:55]}", f"{raw[8:14]} {raw[56:96]}"
    return None if old == ABSENT else old, None if new == ABSENT else new


def is_inside(path: str) -> bool:
    """Whether a checkpoint can hold this path."""
    return {"", ".", "..", ".git"}.isdisjoint(path.lower().split("/"))


def file_mode(permissions: int) -> str:
    return EXECUTABLE if permissions & 0o100 else FILE


def lacks_git(problem: BadInput) -> bool:
    return problem.code == "git_unavailable"


def identity(status: os.stat_result) -> list[int]:
    """It differs once a file has been written to."""
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
