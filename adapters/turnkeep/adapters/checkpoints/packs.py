"""Checkpoints in bulk: removing some, and all of them as bytes for an export.

Those bytes are a JSON line for each checkpoint, an empty line, and a git pack.
"""

import json
import re
import shutil
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from tempfile import TemporaryFile
from typing import IO

from turnkeep.adapters.checkpoints.objects import SCRATCH, About, ObjectStore
from turnkeep.adapters.durable import sync
from turnkeep.adapters.tree import locks
from turnkeep.core.base.problem import BadInput
from turnkeep.core.ports.storage import Amount

_ID = re.compile(r"[0-9a-f]{40}")
_OWNER = re.compile(r"\w[\w.-]{0,199}")


def measure(store: ObjectStore, doomed: Sequence[str]) -> Amount:
    here = store.sizes(_owners(store))
    going = here.keys() & doomed
    asked = _lines([*going, *(f"^{name}" for name in here.keys() - going)])
    size = store.run("rev-list", "--objects", "--disk-usage", "--stdin", stdin=asked)
    return Amount(len(doomed), int(size))


def remove(store: ObjectStore, doomed: Mapping[str, float]) -> None:
    """The marks go last, so that after a kill the same checkpoints are removed again."""
    owners = _owners(store)
    going = {name for name in doomed if max(owners.get(name, {"": 0}).values()) <= doomed[name]}
    staying = store.sizes(owners.keys() - going)
    for memory in store.folder.glob("trees/*.json"):
        state = json.loads(memory.read_bytes())
        index = memory.with_suffix(".index")
        if state["last"] not in staying:  # It would vouch for objects that are about to go.
            index.unlink(missing_ok=True)
    packs = store.folder / "objects" / "pack"
    made = store.run("pack-objects", "-q", "--revs", str(packs / "pack"), stdin=_lines(staying))
    for file in sorted(packs.iterdir()):  # An index sorts before its pack.
        if file.stem.removeprefix("pack-") not in made.split():
            file.unlink()
    for folder in [*store.folder.glob("objects/??"), *store.folder.glob("objects/tmp_*")]:
        shutil.rmtree(folder)
    for folder in store.folder.glob(f"{SCRATCH}*"):
        if folder.stat().st_mtime < max(doomed.values()):  # A kill left it.
            shutil.rmtree(folder, ignore_errors=True)
    for name in going:
        (store.folder / "about" / name).unlink(missing_ok=True)
        for owner in owners.get(name, ()):
            (store.folder / "kept" / owner / name).unlink()
            with suppress(OSError):
                (store.folder / "kept" / owner).rmdir()


def pack(store: ObjectStore) -> IO[bytes] | None:
    """A temporary file. None if there are no checkpoints."""
    if not _owners(store):
        return None
    with store.explained(), locks.writing(store.git, store.folder):
        owners, packed = _owners(store), TemporaryFile()  # noqa: SIM115
        here = sorted(store.sizes(owners))
        for name in here:
            packed.write(json.dumps([name, list(owners[name]), store.about(name)]).encode() + b"\n")
        packed.write(b"\n")
        with store.scratch() as made:
            store.run("pack-objects", "-q", "--revs", str(made / "all"), stdin=_lines(here))
            with next(made.glob("*.pack")).open("rb") as objects:
                shutil.copyfileobj(objects, packed)
        packed.flush()
    return packed


def unpack(store: ObjectStore, packed: IO[bytes]) -> None:
    packed.seek(0)
    while packed.readline().strip():
        pass
    with store.scratch() as folder:
        with (folder / "all.pack").open("wb") as objects:
            shutil.copyfileobj(packed, objects)
        name = store.run("index-pack", str(folder / "all.pack")).strip()
        for suffix in "pack", "idx":
            sync(folder / f"all.{suffix}")
            (folder / f"all.{suffix}").replace(store.folder / f"objects/pack/pack-{name}.{suffix}")
    packed.seek(0)
    while line := packed.readline().strip():
        checkpoint, owners, about = _checkpoint(line)
        store.describe(checkpoint, about)
        for owner in owners:
            store.keep(checkpoint, owner)


def _checkpoint(line: bytes) -> tuple[str, list[str], About]:
    with suppress(ValueError, TypeError):
        name, owners, about = json.loads(line)
        if _ID.fullmatch(name) and all(map(_OWNER.fullmatch, owners)):
            return name, owners, About(*about)
    raise BadInput(
        "bad_export",
        "The export's list of checkpoints cannot be read.",
        "Nothing was imported. Export the goal again.",
    )


def _owners(store: ObjectStore) -> dict[str, dict[str, float]]:
    """Each checkpoint's owners."""
    owners: dict[str, dict[str, float]] = defaultdict(dict)
    for owner, checkpoints in store.kept().items():
        for name, at in checkpoints.items():
            owners[name][owner] = at
    return dict(owners)


def _lines(names: Iterable[str]) -> str:
    return "".join(f"{name}\n" for name in names)
