"""The `Checkpoints` port on git. What a turn does not need is imported on use."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING

from turnkeep.adapters.checkpoints.objects import ObjectStore, lacks_git
from turnkeep.adapters.checkpoints.taking import CheckpointTaker
from turnkeep.adapters.home import Home
from turnkeep.adapters.tree.git import records
from turnkeep.adapters.tree.local import git_in
from turnkeep.adapters.tree.names import shown, unshown
from turnkeep.core.base.problem import BadInput
from turnkeep.core.model.changes import FileChange

if TYPE_CHECKING:
    from turnkeep.core.ports.changes import Entry, Patch
    from turnkeep.core.ports.restoring import Reverted
    from turnkeep.core.ports.storage import Amount

_PIECE_BYTES = 192 * 1024


class GitCheckpoints:
    def __init__(self, home: Home, environment: Mapping[str, str]) -> None:
        self._home = Home(home.path.resolve())
        self._environment = environment
        self._packed: IO[bytes] | None = None

    def objects(self, goal: str) -> ObjectStore:
        return ObjectStore(self._home.checkpoints(goal), self._environment)

    def take(self, goal: str, root: str, owner: str, since: str | None) -> str | None:
        store, project = self.objects(goal), git_in(root, self._environment)
        try:
            with store.writing():
                checkpoint = CheckpointTaker(store, project, self._home.path).take(since)
                for kept in {checkpoint, since or checkpoint}:
                    store.keep(kept, owner)
        except BadInput as problem:
            if lacks_git(problem):
                return None
            raise
        return checkpoint

    def compare(self, goal: str, before: str, after: str) -> list[FileChange]:
        listed = self.objects(goal).run(
            "diff-tree", "-r", "-z", "-M", "--name-status", before, after
        )
        fields, changes = iter(records(listed)), []
        for status in fields:
            path = shown(next(fields))
            if status[0] == "R":
                changes.append(
                    FileChange(path=shown(next(fields)), change="renamed", old_path=path)
                )
            elif status in "AD":
                changes.append(
                    FileChange(path=path, change="added" if status == "A" else "deleted")
                )
            else:
                changes.append(FileChange(path=path, change="changed"))
        return changes

    def preview(self) -> GitCheckpoints:
        return _Preview(self._home, self._environment)

    def kept(self, goal: str) -> dict[str, dict[str, float]]:
        return self.objects(goal).kept()

    def missing(self, goal: str, checkpoints: Sequence[str]) -> set[str]:
        store = self.objects(goal)
        here = store.sizes(checkpoints) if (store.folder / "HEAD").exists() else {}
        return set(checkpoints).difference(here)

    def patch(
        self, goal: str, before: str, after: str, max_bytes: int, paths: Sequence[str] = ()
    ) -> Patch:
        from turnkeep.core.ports.changes import Patch

        store = self.objects(goal)
        command = (f"--git-dir={store.folder}", "diff-tree", "-r", "-p", "-M", before, after)
        only = (f":(literal){unshown(path)}" for path in paths)
        start = store.git.start_of(*command, "--", *only, size=max_bytes + 1)
        return Patch(start[:max_bytes].decode(errors="replace"), len(start) > max_bytes)

    def differences(self, goal: str, before: str, after: str) -> dict[str, tuple[Entry, Entry]]:
        found = self.objects(goal).differences(before, after)
        return {shown(path): entries for path, entries in found.items()}

    def merge(self, goal: str, base: str, ours: str, theirs: str) -> str | None:
        from turnkeep.adapters.checkpoints.files import merge

        with (store := self._for_adding(goal)).writing():
            return merge(store, base, ours, theirs)

    def amend(self, goal: str, checkpoint: str, entries: Mapping[str, Entry], owner: str) -> str:
        named = {unshown(path): entry for path, entry in entries.items()}
        with (store := self._for_adding(goal)).writing():
            amended = store.with_entries(checkpoint, named)
            store.keep(amended, owner)
            if not (store.folder / "about" / amended).exists():
                store.describe(amended, store.about(checkpoint))
        return amended

    def read(self, goal: str, root: str, paths: Sequence[str]) -> dict[str, Entry]:
        from turnkeep.adapters.checkpoints.files import read_entries

        with (store := self._for_adding(goal)).writing():
            found = read_entries(store, self._folder(root), list(map(unshown, paths)))
        return {shown(path): entry for path, entry in found.items()}

    def not_held(self, goal: str, entries: Sequence[str]) -> set[str]:
        return self.objects(goal).not_held(entries)

    def older(self, root: str, paths: Sequence[str], than: float) -> set[str]:
        folder = self._folder(root)
        return {path for path in paths if (folder / unshown(path)).lstat().st_mtime < than}

    def obstacles(self, goal: str, root: str, before: str, after: str) -> list[str]:
        from turnkeep.adapters.checkpoints.restoring import Restoring

        with (store := self._for_adding(goal)).writing():
            return list(map(shown, Restoring(store, self._folder(root), before, after).obstacles))

    def restore(self, goal: str, root: str, before: str, after: str) -> list[str]:
        from turnkeep.adapters.checkpoints.restoring import Restoring

        with (store := self.objects(goal)).writing():
            restoring = Restoring(store, self._folder(root), before, after)
            if not restoring.obstacles:
                restoring.write()
        return list(map(shown, restoring.obstacles))

    def restore_index(self, root: str, entries: Mapping[str, str | None]) -> None:
        from turnkeep.adapters.tree.commits import restore_index

        restore_index(git_in(root, self._environment), entries)

    def commit_undo(self, root: str, turn: str, message: str, paths: Sequence[str]) -> str | None:
        from turnkeep.adapters.checkpoints.reverts import commit_undo

        return commit_undo(
            git_in(root, self._environment), turn, message, list(map(unshown, paths))
        )

    def revert(self, root: str, turn: str, commit: str, message: str) -> Reverted:
        from turnkeep.adapters.checkpoints.reverts import revert

        return revert(git_in(root, self._environment), turn, commit, message)

    def reverted(self, goal: str, root: str, commits: Sequence[str]) -> list[str]:
        from turnkeep.adapters.checkpoints.reverts import reverted

        return reverted(git_in(root, self._environment), goal, commits)

    def measure(self, goal: str, checkpoints: Sequence[str]) -> Amount:
        from turnkeep.adapters.checkpoints.packs import measure

        return measure(self.objects(goal), checkpoints)

    def remove(self, goal: str, checkpoints: Mapping[str, float]) -> None:
        from turnkeep.adapters.checkpoints.packs import remove

        with (store := self.objects(goal)).writing():
            remove(store, checkpoints)

    def pack(self, goal: str, start: int) -> bytes:
        from turnkeep.adapters.checkpoints.packs import pack

        if start == 0:
            self._packed = pack(self.objects(goal))
        if self._packed is None:
            return b""
        if not (piece := os.pread(self._packed.fileno(), _PIECE_BYTES, start)):
            self._packed.close()
            self._packed = None
        return piece

    def unpack(self, goal: str, start: int, piece: bytes) -> None:
        from tempfile import TemporaryFile

        from turnkeep.adapters.checkpoints.packs import unpack

        with (store := self.objects(goal)).writing():
            self._packed = self._packed or TemporaryFile(dir=store.folder)  # noqa: SIM115
            self._packed.seek(start)
            self._packed.write(piece)
            if not piece:
                packed, self._packed = self._packed, None
                with packed:
                    unpack(store, packed)

    def _for_adding(self, goal: str) -> ObjectStore:
        return self.objects(goal)

    def _folder(self, root: str) -> Path:
        return git_in(root, self._environment).folder


class _Preview(GitCheckpoints):
    """What is added goes to a temporary store, which borrows the real one's objects."""

    _temporary: ObjectStore | None = None

    def objects(self, goal: str) -> ObjectStore:
        return self._temporary or super().objects(goal)

    def kept(self, goal: str) -> dict[str, dict[str, float]]:
        return super().objects(goal).kept()

    def _for_adding(self, goal: str) -> ObjectStore:
        import shutil
        import tempfile
        import weakref

        if self._temporary is None:
            store = ObjectStore(Path(tempfile.mkdtemp(prefix="turnkeep-")), self._environment)
            weakref.finalize(self, shutil.rmtree, store.folder, ignore_errors=True)
            store.borrow_from(self.objects(goal))
            self._temporary = store
        return self._temporary
