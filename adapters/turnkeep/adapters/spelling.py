"""Names on a file system that ignores their case and how their accents are encoded, as a Mac's."""

import os
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from unicodedata import normalize


def ignores_case(folder: Path) -> bool:
    names = set(_names(folder))
    other = next((it.swapcase() for it in names if it.isascii() and it.swapcase() not in names), "")
    return bool(other) and os.path.lexists(folder / other)


def real_path(path: str) -> str:
    """With no links, and each name as the disk has it, so that one folder has one path."""
    real = Path(os.path.realpath(path))
    found = Path(real.anchor)
    for name in real.parts[1:]:
        if os.path.lexists(found / name.swapcase()) and name not in (names := _names(found)):
            name = _by_folded(names).get(_folded(name), name)
        found /= name
    return str(found)


def respelt(root: Path, paths: Iterable[str]) -> dict[str, Path]:
    """Each path that opens only because case is ignored, and its part that has been renamed."""
    renamed = {}
    listed = cache(lambda folder: _by_folded(_names(folder)))
    for path in paths:
        place = root
        for name in path.split("/"):
            now, place = listed(place).get(_folded(name), name), place / name
            if normalize("NFC", now) != normalize("NFC", name):
                renamed[path] = place
                break
    return renamed


def aliases(root: Path, paths: Collection[str]) -> set[str]:
    """Of paths that open the same file, as the two sides of a rename can, the misspelt ones."""
    spellings = Counter(map(_folded, paths))
    shared = [path for path in paths if spellings[_folded(path)] > 1]
    return set(respelt(root, shared)) if shared and ignores_case(root) else set()


def _names(folder: Path) -> list[str]:
    with suppress(OSError):
        return os.listdir(folder)
    return []


def _by_folded(names: Iterable[str]) -> dict[str, str]:
    return {_folded(name): name for name in names}


def _folded(name: str) -> str:
    return normalize("NFC", name).casefold()
