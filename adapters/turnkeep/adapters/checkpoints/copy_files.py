"""The files and links of a copy. Nothing here writes or deletes through a link."""

import filecmp
import os
import shutil
import stat
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path, PurePosixPath

from turnkeep.adapters.checkpoints.objects import ObjectStore, is_inside
from turnkeep.adapters.tree.contents import SYMLINK, is_folder
from turnkeep.adapters.tree.names import shown
from turnkeep.adapters.tree.scope import DEPENDENCIES, TOOL_CACHES

_NEVER_LINKED = (TOOL_CACHES - DEPENDENCIES) | {".git", ".testmondata"}
_ALWAYS_LINKED = DEPENDENCIES | {".git", "pyvenv.cfg"}
_MOST_FILES_COPIED = 1000
"""Of one folder."""
_MOST_BYTES_COPIED = 64 * 1024 * 1024
_ALWAYS_COPIED_BYTES = 256 * 1024


def write_tree(store: ObjectStore, checkpoint: str, original: Path, root: Path) -> None:
    """All of a checkpoint, in a new folder."""
    entries = store.entries(checkpoint)
    for path in store.write_files(checkpoint, root):
        if (original / path).is_file() and os.access(original / path, os.R_OK):
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(original / path, root / path)
    for link in (root / path for path, entry in entries.items() if entry.startswith(SYMLINK)):
        # As it is, an absolute link into the project would lead a check back to the original.
        target = Path(os.readlink(link))
        if target.is_absolute():
            target = Path(os.path.realpath(target.parent), target.name)
            if target.is_relative_to(original):
                link.unlink()
                link.symlink_to(os.path.relpath(root / target.relative_to(original), link.parent))


def link_the_rest(original: Path, copy: Path, home: Path) -> list[str]:
    """Bring in each top-most entry that the copy lacks, and list those.

    What is small is copied: through a link, a held-out check's report would reach the agent's tree.
    """
    links, pending, room = [], [""], _MOST_BYTES_COPIED
    while pending:
        folder = pending.pop()
        for name in os.listdir(original / folder):
            source, place = original / folder / name, copy / folder / name
            if source == home or not _may_be_linked(source):
                continue
            if not os.path.lexists(place):
                if source not in home.parents:
                    room -= _copy_or_link(source, place, max(room, _ALWAYS_COPIED_BYTES))
                    links.append(folder + name)
                    continue
                place.mkdir()
            if is_folder(place) and is_folder(source):
                pending.append(f"{folder}{name}/")
    return links


def _copy_or_link(source: Path, place: Path, room: int) -> int:
    """The answer is the bytes copied."""
    try:
        if (size := _plain_size(source)) is not None and size <= room:
            if source.is_dir():
                shutil.copytree(source, place, ignore=_caches_among)
            else:
                shutil.copy2(source, place)
            return size
    except OSError:  # Some of it cannot be read, or has just gone.
        delete(place)
        place.unlink(missing_ok=True)
    place.symlink_to(source)
    return 0


def _plain_size(source: Path) -> int | None:
    """None for many files, and for what may not work in another place, such as dependencies."""
    found, size = [source], 0
    for place in found:
        status = place.lstat()
        if place.name in _ALWAYS_LINKED or len(found) > _MOST_FILES_COPIED:
            return None
        if stat.S_ISDIR(status.st_mode):
            found += place.iterdir()
        elif stat.S_ISREG(status.st_mode):
            size += status.st_size
        else:
            return None
    return size


def _caches_among(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if not _may_be_linked(Path(folder, name))]


def lay(
    store: ObjectStore, checkpoint: str, paths: Collection[str] | None, staged: Path, root: Path
) -> None:
    """`staged` is an empty folder on the copy's disk."""
    held = store.entries(checkpoint)
    named = sorted(held if paths is None else set(paths))
    if outside := [path for path in named if not is_inside(path)]:
        raise OSError(f"{shown(outside[0])} is not a path in it")
    laid = (held.keys() & named).difference(store.write_files(checkpoint, staged, named))
    folders = {str(above) for path in held for above in PurePosixPath(path).parents}
    for path in named:
        if path not in laid and os.path.lexists(root / path):
            _open_folders(root, path)
            if not (path in folders and is_folder(root / path)):
                _remove(root, path)
    for path in sorted(laid):
        _open_folders(root, path)
        if is_folder(root / path):
            delete(root / path)
        # A command that joins a running check lays the same files again.
        if not _same(staged / path, root / path):
            (staged / path).replace(root / path)


def delete(folder: Path) -> None:
    """As much of a folder as can be deleted, read-only folders included."""
    pending = [folder]
    while pending:
        with suppress(OSError):
            if is_folder(place := pending.pop()):
                place.chmod(0o700)
                with os.scandir(place) as entries:
                    pending += [Path(e) for e in entries if e.is_dir(follow_symlinks=False)]
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)


def _open_folders(root: Path, path: str) -> None:
    """Make each folder of a path the copy's own. A linked one keeps its entries, as links."""
    for above in reversed(PurePosixPath(path).parents):
        place = root / above
        if not is_folder(place):
            target = Path(os.path.realpath(place))
            inside = list(target.iterdir()) if os.path.isdir(target) else []
            place.unlink(missing_ok=True)
            place.mkdir()
            for source in filter(_may_be_linked, inside):
                (place / source.name).symlink_to(source)
        elif (mode := place.stat().st_mode) & 0o700 != 0o700:
            place.chmod(mode | 0o700)


def _remove(root: Path, path: str) -> None:
    if is_folder(root / path):
        delete(root / path)
    (root / path).unlink(missing_ok=True)
    with suppress(OSError):
        for above in PurePosixPath(path).parents[:-1]:
            (root / above).rmdir()


def _may_be_linked(source: Path) -> bool:
    """Not a cache, which would bring stale code in, or take held-out tests' names back."""
    if source.name == "target" and os.path.exists(source.with_name("Cargo.toml")):
        return False
    return source.name not in _NEVER_LINKED and source.suffix not in (".pyc", ".tsbuildinfo")


def _same(new: Path, old: Path) -> bool:
    if not os.path.lexists(old) or new.lstat().st_mode != old.lstat().st_mode:
        return False
    if new.is_symlink():
        return os.readlink(new) == os.readlink(old)
    return filecmp.cmp(new, old, shallow=False)
