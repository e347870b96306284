"""Taking a checkpoint. Each working tree has an index in the store, so only changes are read."""

import hashlib
import json
import os
import stat
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import Thread
from typing import TypedDict, TypeVar

from turnkeep.adapters.checkpoints.candidates import Candidates, add_nested, candidates, ignored_by
from turnkeep.adapters.checkpoints.objects import (
    ABSENT,
    NOT_HELD,
    USUAL_PERMISSIONS,
    About,
    ObjectStore,
    file_mode,
    identity,
    sides,
)
from turnkeep.adapters.durable import publish
from turnkeep.adapters.tree.contents import LARGE_BYTES
from turnkeep.adapters.tree.git import Git, records, terminated
from turnkeep.adapters.tree.scope import outsiders

T = TypeVar("T")

_WORTH_PACKING = 200
_IN_A_PACK = 10_000
"""Git's time for one pack grows with the square of its files."""
_PACKS_IN_ONE = (2, 37)
"""An older git would write a pack for each file."""


class Memory(TypedDict):
    """What one checkpoint of a working tree leaves for the next."""

    last: str | None
    index: list[int]
    """The identity of the index when it held `last`."""
    withheld: list[str]
    """Files that stopped being ignored during a turn. They stay out until git tracks them."""
    large: dict[str, tuple[list[int], str]]
    """Each large file's identity, and what stands for it."""
    permissions: dict[str, int]


class CheckpointTaker:
    """Takes one checkpoint, under the store's lock."""

    def __init__(self, store: ObjectStore, project: Git, home: Path) -> None:
        self._store = store
        self._project = project
        self._home = home
        self._root = project.folder
        name = hashlib.sha256(os.fsencode(self._root)).hexdigest()[:16]
        self._index = store.folder / "trees" / f"{name}.index"
        self._memory = Memory(last=None, index=[], withheld=[], large={}, permissions={})
        self._remembered = b""
        self._names = cache(self._names_in)

    def take(self, since: str | None) -> str:
        self._recall(since)
        listing = _meanwhile(lambda: candidates(self._project))
        try:
            fields = records(self._run("diff-files", "-z", "--raw", "--no-renames"))
            held = set(records(self._run("ls-files", "-z")))
        finally:
            found = listing()
        touched = {
            path: sides(raw)[0] or ABSENT
            for raw, path in zip(fields[::2], fields[1::2], strict=True)
        }
        add_nested(self._project, found, (found.paths - held).union(touched))
        new = self._admitted(found, found.paths - held, since)
        unlisted = held - found.paths
        gone = {path for path in unlisted if since is None or not self._exists(path)}
        checkpoint = self._update(dict.fromkeys(new - gone, ABSENT) | touched, gone)
        self._store.describe(
            checkpoint, About(found.rules, found.prefix, self._memory["permissions"])
        )
        self._memory |= {"last": checkpoint, "index": self._index_identity()}
        if (memory := json.dumps(self._memory).encode()) != self._remembered:
            publish(self._index.with_suffix(".json"), memory, replace=True)
        return checkpoint

    def _recall(self, since: str | None) -> None:
        """Leave the index holding `since`, if that is given."""
        with suppress(FileNotFoundError, ValueError):
            self._remembered = self._index.with_suffix(".json").read_bytes()
            self._memory = json.loads(self._remembered)
        Path(f"{self._index}.lock").unlink(missing_ok=True)
        if self._memory["index"] != self._index_identity():  # A crash may have torn it.
            self._index.unlink(missing_ok=True)
        if not self._index.exists():
            self._memory["last"] = None
        if since not in (None, self._memory["last"]):
            self._run("read-tree", "--reset", "-i", str(since))
            self._memory["last"] = since

    def _admitted(self, found: Candidates, new: set[str], since: str | None) -> set[str]:
        new -= outsiders(new, self._root, self._home)
        withheld = set(self._memory["withheld"])
        if since is None:
            withheld -= found.paths - found.untracked if withheld else set()
        else:
            then = self._store.about(since)
            doubtful = new - found.untracked if then.rules == found.rules else new
            withheld |= ignored_by(then.rules, then.prefix, doubtful)
        self._memory["withheld"] = sorted(withheld)
        return new - withheld

    def _update(self, doubtful: dict[str, str], gone: set[str]) -> str:
        """`doubtful` has the entry that the index holds for each path that may differ from it."""
        read, stand_ins = [], []
        permissions, large = self._memory["permissions"], self._memory["large"]
        for path in sorted(doubtful.keys() - gone):
            permissions.pop(path, None)
            if (status := self._status(path)) is None:
                gone.update([path] if doubtful[path] != ABSENT else [])
                continue
            regular = stat.S_ISREG(status.st_mode)
            if regular and stat.S_IMODE(status.st_mode) not in USUAL_PERMISSIONS:
                permissions[path] = stat.S_IMODE(status.st_mode)
            if not regular or can_be_held(self._root / path, status):
                read.append(path)
            elif entry := self._stand_in(path, status, doubtful[path]):
                stand_ins.append(f"{entry}\t{path}")
        for path in gone:
            permissions.pop(path, None)
            large.pop(path, None)
        if given := [f"{ABSENT}\t{path}" for path in gone] + stand_ins:
            self._run("update-index", "-z", "--replace", "--index-info", stdin=given)
        self._read(read)
        unchanged = None if given or read else self._memory["last"]
        return unchanged or self._run("write-tree").strip()

    def _read(self, paths: list[str]) -> None:
        """Many go straight into packs, which is far quicker and smaller than a file for each."""
        packing = len(paths) >= _WORTH_PACKING and self._store.git.version() >= _PACKS_IN_ONE
        settings = ("-c", "core.bigFileThreshold=1") if packing else ()
        command = ("update-index", "-z", "--add", "--remove", "--replace", "--stdin")
        for start in range(0, len(paths), _IN_A_PACK):
            self._run(*settings, *command, stdin=paths[start : start + _IN_A_PACK])

    def _stand_in(self, path: str, status: os.stat_result, held: str) -> str | None:
        """The entry of a file whose content is left out, unless the index has it already."""
        known, text = self._memory["large"].get(path, ([], ""))
        if known != identity(status):
            # A write within the same tick of the file system's clock would not show.
            tick = 20_000_000 if status.st_ctime_ns % 1_000_000_000 else 2_000_000_000
            settled = time.time_ns() - status.st_ctime_ns > tick
            text = stand_in(self._root / path, status)
            self._memory["large"][path] = (identity(status) if settled else [], text)
        mode = file_mode(status.st_mode)
        blob = hashlib.sha1(f"blob {len(text)}\0{text}".encode(), usedforsecurity=False)
        if held == f"{mode} {blob.hexdigest()}":
            return None
        return f"{mode} {self._store.add_blob(text)}"

    def _status(self, path: str) -> os.stat_result | None:
        """Only of a file or a symlink."""
        with suppress(OSError):
            status = os.lstat(f"{self._root}/{path}")
            if self._exists(path) and stat.S_IFMT(status.st_mode) in (stat.S_IFREG, stat.S_IFLNK):
                return status
        return None

    def _exists(self, path: str) -> bool:
        """Under this very name, where case is ignored, and not beyond a symlink."""
        folder, _, name = path.rpartition("/")
        names = self._names(folder)
        return name in names or (bool(names) and not name.isascii())  # It may be decomposed.

    def _names_in(self, folder: str) -> frozenset[str]:
        place = self._root / folder
        with suppress(OSError):
            if not folder or (self._exists(folder) and not place.is_symlink()):
                return frozenset(os.listdir(place))
        return frozenset()

    def _index_identity(self) -> list[int]:
        return identity(self._index.stat()) if self._index.exists() else []

    def _run(self, *arguments: str, stdin: Iterable[str] = ()) -> str:
        durable = ("-c", "core.fsync=loose-object,index")
        given = terminated(stdin)
        return self._store.run(
            *durable, *arguments, stdin=given, index=self._index, root=self._root
        )


def can_be_held(file: Path, status: os.stat_result) -> bool:
    return status.st_size <= LARGE_BYTES and os.access(file, os.R_OK)


def stand_in(file: Path, status: os.stat_result) -> str:
    digest = "unreadable"
    with suppress(OSError), file.open("rb") as content:
        digest = f"sha256:{hashlib.file_digest(content, 'sha256').hexdigest()}"
    return f"{NOT_HELD}{status.st_size} {digest}\n"


def _meanwhile(work: Callable[[], T]) -> Callable[[], T]:
    """Start `work`, and return what waits for it. Importing concurrent.futures would cost more."""
    results: list[T] = []
    errors: list[Exception] = []

    def attempt() -> None:
        try:
            results.append(work())
        except Exception as error:
            errors.append(error)

    thread = Thread(target=attempt, daemon=True)
    thread.start()

    def result() -> T:
        thread.join()
        if errors:
            raise errors[0]
        return results[0]

    return result
