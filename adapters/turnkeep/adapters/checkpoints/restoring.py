"""Putting a checkpoint's files back in a working tree, where that loses nothing."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from turnkeep.adapters.checkpoints.files import read_entries
from turnkeep.adapters.checkpoints.objects import ObjectStore, file_mode, is_inside
from turnkeep.adapters.durable import sync
from turnkeep.adapters.tree.contents import is_folder, mode_of, obstacle
from turnkeep.adapters.tree.names import shown
from turnkeep.core.base.problem import BadInput

_PARTIAL = ".turnkeep-partial"
"""Always the same, so that a repeat clears away what a kill left."""


class Restoring:
    """From one checkpoint to another in a working tree, which may be part of the way there."""

    def __init__(self, store: ObjectStore, root: Path, before: str, after: str) -> None:
        self._store, self._root, self._before, self._after = store, root, before, after
        changes = store.differences(before, after)
        now = read_entries(store, root, list(changes))
        left = {path: sides for path, sides in changes.items() if now[path] != sides[1]}
        self._deleted = {path for path, (_, wanted) in changes.items() if wanted is None}
        self._doomed = self._deleted & left.keys()
        self._written = sorted(left.keys() - self._deleted)
        absent = store.not_held([entry for sides in left.values() for entry in sides if entry])
        found = {path for path in left if now[path] != left[path][0] or absent & {*left[path]}}
        found.update(other for path in self._written for other in self._in_the_way(path))
        found.update(path for path in changes if not is_inside(path))
        self.obstacles = sorted(found)

    def write(self) -> None:
        with self._store.scratch() as staged:
            self._store.write_files(self._after, staged, self._written)
            unusual = [self._store.about(each).permissions for each in (self._before, self._after)]
            try:
                for path in self._doomed:
                    (self._root / path).unlink()
                for path in self._deleted:
                    self._remove_empty_folders(path)
                for path in self._written:
                    self._put(staged / path, path, *unusual)
            except OSError as error:
                raise BadInput(
                    "tree_unwritable",
                    f"{shown(path)} cannot be put back: {error.strerror}.",
                    "Check its permissions and the free space, then run the same command again.",
                ) from error

    def _in_the_way(self, path: str) -> Iterator[str]:
        """What is neither in a checkpoint nor a folder, where a file or its folder has to go."""
        place = self._root / path
        if above := obstacle(self._root, path):
            found = [str(above.relative_to(self._root))]
        elif is_folder(place):
            inside = [each for each in place.rglob("*") if not is_folder(each)]
            found = [str(each.relative_to(self._root)) for each in inside]
        else:
            found = [path] if os.path.lexists(place) and mode_of(place) is None else []
        return (each for each in found if each not in self._doomed)

    def _remove_empty_folders(self, path: str) -> None:
        if not obstacle(self._root, path):
            for folder in PurePosixPath(path).parents[:-1]:
                with suppress(OSError):
                    (self._root / folder).rmdir()

    def _put(self, staged: Path, path: str, before: dict[str, int], after: dict[str, int]) -> None:
        place = self._root / path
        if is_folder(place):
            for folder, _, _ in os.walk(place, topdown=False):
                os.rmdir(folder)
        place.parent.mkdir(parents=True, exist_ok=True)
        partial = place.with_name(_PARTIAL)
        partial.unlink(missing_ok=True)
        if staged.is_symlink():
            partial.symlink_to(os.readlink(staged))
        else:
            permissions = stat.S_IMODE(staged.stat().st_mode)
            if path not in after and mode_of(place) == file_mode(permissions):
                # Permissions that the turn did not set are a person's, and stay.
                current = stat.S_IMODE(place.stat().st_mode)
                permissions = permissions if current == before.get(path) else current
            partial.touch(0o600)
            shutil.copyfile(staged, partial)
            sync(partial)
            partial.chmod(permissions)
        partial.replace(place)
