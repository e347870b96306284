"""What is at a path, as a short text to compare.

An *entry* is git's "MODE ID", so the index can vouch for a file without its being read. It is of
the content as git would store it, after line-ending and other filters.
"""

import hashlib
import os
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from turnkeep.adapters.tree.git import Git
from turnkeep.adapters.tree.names import c_quoted

FILE, EXECUTABLE, SYMLINK, SUBMODULE = "100644", "100755", "120000", "160000"
LARGE_BYTES = 10 * 1024 * 1024
UNREADABLE = "unreadable"


def mode_of(path: str | Path) -> str | None:
    """None for anything but a file or a symlink."""
    try:
        mode = os.lstat(path).st_mode
    except OSError:
        return None
    if stat.S_ISREG(mode):
        return EXECUTABLE if mode & stat.S_IXUSR else FILE
    return SYMLINK if stat.S_ISLNK(mode) else None


def is_folder(path: Path) -> bool:
    """A link to one is not."""
    return os.path.isdir(path) and not os.path.islink(path)


def obstacle(root: Path, path: str) -> Path | None:
    """What stands where one of the path's folders should be, such as a file or a symlink."""
    for folder in reversed(Path(path).parents[:-1]):
        place = root / folder
        if os.path.islink(place) or (os.path.exists(place) and not os.path.isdir(place)):
            return place
    return None


def exact(path: Path) -> str | None:
    """The mode, and the SHA-256 of the very bytes on disk."""
    mode = mode_of(path)
    return mode and f"{mode} {_digest(str(path), mode, 'sha256', as_blob=False)}"


def stamp(path: str | Path) -> str | None:
    """What stands for a large file's content. Every write moves its ctime, which none can set."""
    try:
        about = os.lstat(path)
    except OSError:
        return None
    if about.st_size <= LARGE_BYTES or not stat.S_ISREG(about.st_mode):
        return None
    return f"large {about.st_size} {about.st_mtime_ns} {about.st_ctime_ns}"


def state(path: Path) -> str:
    """A text that changes when the file does, and not when it is moved away and back."""
    large = stamp(path)
    return large.rpartition(" ")[0] if large else exact(path) or "absent"


def entries(git: Git, paths: Iterable[str]) -> dict[str, str]:
    """The entries of those `paths`, relative to git's folder, that still exist."""
    top_of = cache(lambda folder: git.at(git.folder / folder).top())
    groups: dict[Path | None, dict[str, str]] = defaultdict(dict)
    for path in paths:
        if mode := mode_of(f"{git.folder}/{path}"):
            groups[top_of(path.rpartition("/")[0])][path] = mode
    found = {}
    for top, modes in groups.items():
        places = {os.path.join(git.folder, path): mode for path, mode in modes.items()}
        ids = _ids(git.at(top), places) if top else _plain_ids(places, "sha1")
        for (path, mode), place in zip(modes.items(), places, strict=True):
            found[path] = f"{mode} {ids[place]}"
    return found


def _ids(git: Git, modes: dict[str, str]) -> dict[str, str]:
    files = [place for place, mode in modes.items() if mode != SYMLINK]
    ids = dict(zip(files, _filtered_ids(git, files), strict=True))
    if links := {place: mode for place, mode in modes.items() if mode == SYMLINK}:
        ids |= _plain_ids(links, git.line("rev-parse", "--show-object-format"))
    return ids


def _filtered_ids(git: Git, places: list[str]) -> Iterator[str]:
    top = os.path.join(git.folder, "")
    lines = [c_quoted(place.removeprefix(top)) + "\n" for place in places]
    while lines:
        answer = git.attempt("hash-object", "--stdin-paths", stdin="".join(lines))
        ids = answer.output.split()
        if answer.status != 0:  # It stops at the first file that it cannot read.
            stuck = places[len(places) - len(lines) + len(ids)]
            ids.append(_digest(stuck, FILE, "sha1"))
        yield from ids
        del lines[: len(ids)]


def _plain_ids(modes: dict[str, str], algorithm: str) -> dict[str, str]:
    return {place: _digest(place, mode, algorithm) for place, mode in modes.items()}


def _digest(place: str, mode: str, algorithm: str, *, as_blob: bool = True) -> str:
    digest = hashlib.new(algorithm, usedforsecurity=False)
    try:
        if mode == SYMLINK:
            target = os.fsencode(os.readlink(place))
            digest.update(b"blob %d\0%b" % (len(target), target) if as_blob else target)
        else:
            with open(place, "rb", buffering=0) as file:
                if as_blob:
                    digest.update(b"blob %d\0" % os.fstat(file.fileno()).st_size)
                while chunk := file.read(1 << 16):
                    digest.update(chunk)
    except OSError:
        return UNREADABLE
    return digest.hexdigest()
