"""Single files: reading them from a working tree, and merging them."""

import os
from collections.abc import Sequence
from pathlib import Path

from turnkeep.adapters.checkpoints.objects import ObjectStore
from turnkeep.adapters.checkpoints.taking import can_be_held, stand_in
from turnkeep.adapters.spelling import aliases
from turnkeep.adapters.tree.contents import SYMLINK, mode_of, obstacle
from turnkeep.adapters.tree.names import c_quoted


def read_entries(
    store: ObjectStore, root: Path, paths: Sequence[str], *, whole: bool = False
) -> dict[str, str | None]:
    """With `whole`, even a large file's content is held."""
    entries: dict[str, str | None] = dict.fromkeys(paths)
    small, misspelt = {}, aliases(root, entries)
    for path in paths:
        place = root / path
        if (mode := mode_of(place)) is None or path in misspelt or obstacle(root, path):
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
