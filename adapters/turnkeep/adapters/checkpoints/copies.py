"""The `Copies` port on git.

A copy lies in `copies/GOAL/NAME`, beside its record. That folder comes and goes by a rename.
"""

import hashlib
import json
import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from turnkeep.adapters.checkpoints import keeping
from turnkeep.adapters.checkpoints.copy_dependencies import replace_links
from turnkeep.adapters.checkpoints.copy_environment import environment_for
from turnkeep.adapters.checkpoints.copy_files import delete, lay, link_the_rest, write_tree
from turnkeep.adapters.checkpoints.copy_repository import make_repository
from turnkeep.adapters.checkpoints.objects import ObjectStore, lacks_git
from turnkeep.adapters.home import Home, make_private_folder
from turnkeep.adapters.tree import locks
from turnkeep.adapters.tree.listing import is_disowned
from turnkeep.adapters.tree.local import git_in
from turnkeep.adapters.tree.names import shown, unshown
from turnkeep.adapters.tree.places import find_top, prefix_of
from turnkeep.core.base.problem import BadInput, Damaged
from turnkeep.core.ports.copies import Copy, KeepFiles, LayOver, MakeCopy, UnpackCheckpoint

ABANDONED_SECONDS = 7 * 24 * 3600
_RECORD = ".turnkeep-copy.json"


class GitCopies:
    def __init__(self, home: Home, environment: Mapping[str, str]) -> None:
        self._home = Home(home.path.resolve())
        self._environment = environment
        self._copies = (self._home.path / "copies").resolve()

    def keep_files(self, goal: str, files: KeepFiles) -> str | None:
        return self._keep(self._store(goal), files)

    def preview_files(self, goal: str, files: KeepFiles) -> str | None:
        with TemporaryDirectory(prefix="turnkeep-") as folder:
            store = ObjectStore(Path(folder), self._environment)
            store.borrow_from(self._store(goal))
            return self._keep(store, files)

    def _keep(self, store: ObjectStore, files: KeepFiles) -> str | None:
        folder = git_in(files.folder, self._environment).folder
        paths = None if files.paths is None else list(map(unshown, files.paths))
        try:
            with store.writing():
                checkpoint = keeping.keep_files(store, folder, paths, files.base)
                store.keep(checkpoint, files.owner)
        except BadInput as problem:
            if lacks_git(problem):
                return None
            raise
        return checkpoint

    def make(self, goal: str, copy: MakeCopy) -> Copy:
        holder = self._copies / goal / _folder_name(copy.name)
        with _explained(holder):
            with suppress(FileNotFoundError):
                os.utime(holder)
            self._clear_abandoned()
            if not holder.exists():
                make_private_folder(holder.parent)
                partial = Path(mkdtemp(prefix=".partial-", dir=holder.parent))
                try:
                    self._build(self._holding(goal, copy.checkpoint), copy, partial, holder)
                    partial.rename(holder)
                except OSError:
                    if not holder.exists():  # Otherwise another command was quicker.
                        raise
                finally:
                    delete(partial)
            return _recorded(holder)

    def lay_over(self, goal: str, layer: LayOver) -> None:
        store, root = self._holding(goal, layer.checkpoint), Path(layer.copy)
        paths = None if layer.paths is None else list(map(unshown, layer.paths))
        with _explained(root):
            if (holder := self._holder_of(root)) is None or root.resolve() != root:
                raise OSError("it is gone, or is not a copy that turnkeep made")
            with locks.writing(store.git, holder):
                staged = Path(mkdtemp(prefix=".layer-", dir=holder))
                try:
                    lay(store, layer.checkpoint, paths, staged, root)
                finally:
                    delete(staged)

    def remove(self, copy: str) -> None:
        if holder := self._holder_of(Path(copy)):
            _discard(holder)

    def has(self, goal: str, checkpoint: str) -> bool:
        try:
            return keeping.is_whole(self._store(goal), checkpoint)
        except BadInput:  # There is no git to read it with.
            return False

    def pack(self, goal: str, checkpoint: str) -> bytes:
        return keeping.pack(self._holding(goal, checkpoint), checkpoint)

    def unpack(self, goal: str, packed: UnpackCheckpoint) -> None:
        with (store := self._store(goal)).writing():
            keeping.unpack(store, packed.checkpoint, packed.pack)
            store.keep(packed.checkpoint, packed.owner)

    def _store(self, goal: str) -> ObjectStore:
        return ObjectStore(self._home.checkpoints(goal), self._environment)

    def _holding(self, goal: str, checkpoint: str) -> ObjectStore:
        if not self.has(goal, checkpoint):
            raise Damaged(
                "checkpoint_missing",
                f"Checkpoint {checkpoint} is not kept on this machine.",
                "Run the same command again, on the machine that took it if that was another.",
            )
        return self._store(goal)

    def _build(self, store: ObjectStore, copy: MakeCopy, partial: Path, holder: Path) -> None:
        """In `partial`, which is to become `holder`."""
        project = git_in(copy.root, self._environment)
        root, repository = project.folder, find_top(project.folder)
        if repository and is_disowned(project, repository):
            repository = None
        top = repository or root
        name, prefix = top.name or "project", prefix_of(root, top)
        built = partial / name
        write_tree(store, copy.checkpoint, root, built / prefix)
        links = link_the_rest(top, built, self._home.path) if copy.linked else []
        if copy.for_host:
            replace_links(top, built, links, holder / name)
        if repository:
            own = store.git.at(built)
            make_repository(
                project.at(top), own, prefix, links, linked=copy.linked, history=copy.history
            )
        variables = {}
        if copy.linked:
            places = [top / link for link in links]
            variables = environment_for(
                self._environment, root, top, places, holder / name, partial
            )
        record = [str(holder / name / prefix), sorted(variables.items())]
        (partial / _RECORD).write_text(json.dumps(record))

    def _holder_of(self, root: Path) -> Path | None:
        with suppress(OSError, ValueError):
            holder = self._copies.joinpath(*root.relative_to(self._copies).parts[:2])
            if holder.resolve() == holder and _recorded(holder).root == str(root):
                return holder
        return None

    def _clear_abandoned(self) -> None:
        for holder in list(self._copies.glob("*/*")):
            with suppress(OSError):
                old = time.time() - holder.lstat().st_mtime > ABANDONED_SECONDS
                if old and holder.resolve() == holder:
                    _discard(holder)


def _recorded(holder: Path) -> Copy:
    try:
        root, variables = json.loads((holder / _RECORD).read_bytes())
        return Copy(root, tuple((name, value) for name, value in variables))
    except (ValueError, TypeError) as error:
        raise OSError("its record is damaged, so delete that folder") from error


def _discard(holder: Path) -> None:
    """It loses its name first, so that half a copy is never taken for a whole one."""
    with suppress(OSError):
        delete(holder.rename(holder.with_name(f".removed-{os.urandom(6).hex()}")))


def _folder_name(name: str) -> str:
    plain = re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,99}", name)
    return name if plain else hashlib.sha256(os.fsencode(name)).hexdigest()[:32]


@contextmanager
def _explained(copy: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Damaged(
            "copy_unwritable",
            f"The copy at {shown(str(copy))} cannot be written: {error}.",
            "Check that place's free space and permissions, then run the same command again.",
        ) from error
