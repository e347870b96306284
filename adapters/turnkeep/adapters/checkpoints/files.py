"""Single files: reading them from a working tree, merging them, and putting them back."""

import os
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from turnkeep.adapters.checkpoints.objects import ObjectStore, file_mode
from turnkeep.adapters.checkpoints.taking import can_be_held, stand_in
from turnkeep.adapters.durable import sync
from turnkeep.adapters.tree.contents import SYMLINK, mode_of
from turnkeep.adapters.tree.names import c_quoted, shown
from turnkeep.core.base.problem import BadInput

_PARTIAL = ".turnkeep-partial"
"""Always the same, so that a repeat clears away what a kill left."""


def read_entries(
    store: ObjectStore, root: Path, paths: Sequence[str], *, whole: bool = False
) -> dict[str, str | None]:
    """With `whole`, even a large file's content is held."""
    entries: dict[str, str | None] = dict.fromkeys(paths)
    small = {}
    for path in paths:
        place = root / path
        if (mode := mode_of(place)) is None or any(_not_folders(root, path)):
            continue
        if mode == SYMLINK:
            entries[path] = f"{mode} {store.add_blob(os.readlink(place))}"
        elif can_be_held(place, status := place.lstat()) or whole:
            small[path] = mode
        else:
            entries[path] = f"{mode} {store.add_blob(stand_in(place, status))}"
    names = "".join(f"{c_quoted(str(root / path))}\n" for path in small)
    blobs = store.run("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=names).split()
    return entries | {
        path: f"{small[path]} {blob}" for path, blob in zip(small, blobs, strict=True)
    }


def merge(store: ObjectStore, base: str, ours: str, theirs: str) -> str | None:
    mode = _whichever_changed(base[:6], ours[:6], theirs[:6])
    if mode and (blob := _whichever_changed(base[7:], ours[7:], theirs[7:])):
        return (
            f"{mode} {blob}" if _same_kind(base, ours, theirs) or base in (ours, theirs) else None
        )
    if any(entry.startswith(SYMLINK) for entry in (base, ours, theirs)):
        return None
    with store.scratch() as folder:
        for name, entry in ("ours", ours), ("base", base), ("theirs", theirs):
            (folder / name).write_bytes(os.fsencode(store.run("cat-file", "blob", entry[7:])))
        # It refuses binary files, and so also those whose content is not held.
        command = (f"--git-dir={store.folder}", "merge-file", "--stdout", "ours", "base", "theirs")
        answer = store.git.at(folder).attempt(*command)
    return None if answer.status else f"{mode} {store.add_blob(answer.output)}"


def _whichever_changed(base: str, ours: str, theirs: str) -> str | None:
    return theirs if ours in (base, theirs) else ours if theirs == base else None


def _same_kind(*entries: str) -> bool:
    return len({entry.startswith(SYMLINK) for entry in entries}) == 1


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
        found.update(path for path in changes if {"..", ".git", ""} & {*path.lower().split("/")})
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
        if above := list(_not_folders(self._root, path)):
            found = above[:1]
        elif place.is_dir() and not place.is_symlink():
            inside = [each for each in place.rglob("*") if each.is_symlink() or not each.is_dir()]
            found = [str(each.relative_to(self._root)) for each in inside]
        else:
            found = [path] if os.path.lexists(place) and mode_of(place) is None else []
        return (each for each in found if each not in self._doomed)

    def _remove_empty_folders(self, path: str) -> None:
        if not any(_not_folders(self._root, path)):
            for folder in PurePosixPath(path).parents[:-1]:
                with suppress(OSError):
                    (self._root / folder).rmdir()

    def _put(self, staged: Path, path: str, before: dict[str, int], after: dict[str, int]) -> None:
        place = self._root / path
        if place.is_dir() and not place.is_symlink():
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


def _not_folders(root: Path, path: str) -> Iterator[str]:
    """What stands where one of the path's folders should be, a symlink included."""
    for folder in reversed(PurePosixPath(path).parents[:-1]):
        place = root / folder
        if place.is_symlink() or (place.exists() and not place.is_dir()):
            yield str(folder)
