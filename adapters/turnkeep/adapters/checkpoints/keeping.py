"""Checkpoints of chosen files, and one checkpoint as bytes for another machine.

Those bytes are a JSON line of the unusual permissions, and a git pack.
"""

import json
import os
import re
import stat
from collections.abc import Collection, Iterator
from pathlib import Path

from turnkeep.adapters.checkpoints.files import read_entries
from turnkeep.adapters.checkpoints.objects import USUAL_PERMISSIONS, ObjectStore, is_inside
from turnkeep.adapters.tree.contents import is_folder
from turnkeep.adapters.tree.names import shown
from turnkeep.adapters.tree.scope import TOOL_CACHES
from turnkeep.core.base.problem import BadInput, Damaged


def keep_files(
    store: ObjectStore, folder: Path, paths: Collection[str] | None, base: str | None
) -> str:
    try:
        named = set(_every_file(folder) if paths is None else filter(is_inside, paths))
        unusual = _unusual_permissions(folder, named)
    except OSError as error:
        raise BadInput(
            "file_unreadable",
            f"{shown(str(error.filename))} cannot be read: {error.strerror}.",
            "Check its permissions, then run the same command again.",
        ) from error
    entries = read_entries(store, folder, sorted(named), whole=paths is None)
    checkpoint = store.with_entries(base or "--empty", entries)
    before = store.about(base).permissions if base else {}
    _describe(store, checkpoint, {p: before[p] for p in before.keys() - named} | unusual)
    return checkpoint


def is_whole(store: ObjectStore, checkpoint: str) -> bool:
    if not re.fullmatch("[0-9a-f]{40}", checkpoint) or not (store.folder / "HEAD").exists():
        return False
    asked = ("rev-list", "--objects", "--quiet", f"{checkpoint}^{{tree}}")
    return store.git.attempt(f"--git-dir={store.folder}", *asked).status == 0


def pack(store: ObjectStore, checkpoint: str) -> bytes:
    # Nothing is reused, so the bytes do not depend on how the store holds the objects.
    options = ("-q", "--revs", "--stdout", "--no-reuse-object", "--window=0")
    objects = store.run("pack-objects", *options, stdin=f"{checkpoint}\n")
    permissions = json.dumps(store.about(checkpoint).permissions, sort_keys=True)
    return os.fsencode(f"{permissions}\n{objects}")


def unpack(store: ObjectStore, checkpoint: str, packed: bytes) -> None:
    line, _, objects = packed.partition(b"\n")
    damaged = Damaged(
        "bad_pack",
        f"The stored files of checkpoint {checkpoint} are damaged.",
        "Approve the exam again, on a machine that has its files.",
    )
    try:
        permissions = {path: int(bits) for path, bits in json.loads(line).items()}
    except (ValueError, TypeError, AttributeError) as error:
        raise damaged from error
    store.run("unpack-objects", "-q", stdin=os.fsdecode(objects))
    if not is_whole(store, checkpoint):
        raise damaged
    _describe(store, checkpoint, permissions)


def _describe(store: ObjectStore, checkpoint: str, permissions: dict[str, int]) -> None:
    """A turn may have a checkpoint with the same files, whose ignore rules must stay."""
    store.describe(checkpoint, store.about(checkpoint)._replace(permissions=permissions))


def _every_file(folder: Path, within: str = "") -> Iterator[str]:
    """A folder that cannot be read is an error, since its tests would silently not run."""
    for name in os.listdir(folder / within):
        place = folder / within / name
        if name in TOOL_CACHES or not is_inside(name):
            continue
        if is_folder(place):
            yield from _every_file(folder, f"{within}{name}/")
        else:
            yield within + name


def _unusual_permissions(folder: Path, paths: Collection[str]) -> dict[str, int]:
    unusual = {}
    for path in paths:
        if not (place := folder / path).is_symlink() and place.is_file():
            place.open("rb").close()  # An exam that cannot be read is an error, which names it.
            if (permissions := stat.S_IMODE(place.stat().st_mode)) not in USUAL_PERMISSIONS:
                unusual[path] = permissions
    return unusual
