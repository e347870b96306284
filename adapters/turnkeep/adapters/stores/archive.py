"""A goal's write-once files, in private folders of the state directory."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from turnkeep.adapters import durable
from turnkeep.adapters.home import Home
from turnkeep.adapters.stores.failures import on_disk
from turnkeep.adapters.stores.names import is_plain, plain
from turnkeep.core.base.commands import command, phrase
from turnkeep.core.base.problem import Damaged
from turnkeep.core.ports.store import FileId, Shelf


def refuse_other_content(file: FileId, stored: bytes | None, content: bytes) -> None:
    if stored != content:
        raise Damaged(
            "file_exists",
            f"{file.name} is among the {file.shelf} already, with other content.",
            phrase("It was left as it is. Run `{}`.", command("doctor")),
        )


class DiskArchive:
    def __init__(self, home: Home) -> None:
        self._home = home

    def publish(self, goal: str, file: FileId, content: bytes) -> None:
        with on_disk(self._home.path):
            path = self._path(goal, file)
            durable.make_lasting_folder(path.parent)
            for folder in (path.parent, path.parent.parent):
                if folder.stat().st_mode & 0o077:
                    folder.chmod(0o700)
            try:
                durable.publish(path, content)
            except FileExistsError:
                refuse_other_content(file, self.read(goal, file), content)
                durable.sync(path.parent)  # Its first publisher may have died before doing so.

    def read(self, goal: str, file: FileId, start: int = 0, size: int = -1) -> bytes | None:
        if (whole := self.size(goal, file)) is None:
            return None
        with (
            on_disk(self._home.path),
            suppress(FileNotFoundError),
            open(os.open(self._path(goal, file), os.O_RDONLY | os.O_NOFOLLOW), "rb") as stream,
        ):
            stream.seek(min(start, whole))
            return stream.read(whole if size < 0 else min(size, whole))
        return None

    def size(self, goal: str, file: FileId) -> int | None:
        with on_disk(self._home.path), suppress(FileNotFoundError):
            path = self._path(goal, file)
            status = path.lstat()
            if not stat.S_ISREG(status.st_mode):
                raise _not_ours(path, "a regular file")
            return status.st_size
        return None

    def locate(self, goal: str, file: FileId) -> str:
        with on_disk(self._home.path):
            return str(self._path(goal, file))

    def names(self, goal: str, shelf: Shelf) -> Iterator[str]:
        """With the `*.partial` files of killed publishers, which no turn owns."""
        with (
            on_disk(self._home.path),
            suppress(FileNotFoundError),
            os.scandir(self._folder(goal, shelf)) as entries,
        ):
            for entry in entries:
                if is_plain(entry.name) and not entry.is_dir(follow_symlinks=False):
                    yield entry.name

    def remove(self, goal: str, file: FileId) -> None:
        with on_disk(self._home.path):
            self._path(goal, file).unlink(missing_ok=True)

    def _path(self, goal: str, file: FileId) -> Path:
        return self._folder(goal, file.shelf) / plain(file.name)

    def _folder(self, goal: str, shelf: Shelf) -> Path:
        """The state directory itself is the person's choice, and may be a link."""
        folder = self._home.shelf(plain(goal), shelf)
        for path in (folder.parent, folder):
            if path.is_symlink():
                raise _not_ours(path, "a folder")
        return folder


def _not_ours(path: Path, expected: str) -> Damaged:
    return Damaged(
        "unsafe_path",
        f"{path} should be {expected}, and turnkeep follows no symbolic link there.",
        "Put the original back, or set TURNKEEP_HOME to keep the whole state directory elsewhere.",
    )
