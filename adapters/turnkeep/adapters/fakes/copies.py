"""Copies of fake trees, which are further fake trees."""

from hashlib import sha256

import orjson

from turnkeep.adapters.fakes.checkpoints import FakeCheckpoints
from turnkeep.adapters.fakes.tree import FakeTree, Files
from turnkeep.core.base.problem import Damaged
from turnkeep.core.ports.copies import Copy, KeepFiles, LayOver, MakeCopy, UnpackCheckpoint


class FakeCopies:
    def __init__(self, tree: FakeTree, checkpoints: FakeCheckpoints) -> None:
        self._roots = tree.roots
        self._kept = checkpoints.contents
        self._owners = checkpoints.owners

    def keep_files(self, goal: str, files: KeepFiles) -> str | None:
        name, kept = self._chosen(files)
        self._kept[name] = kept
        self._owners.setdefault(files.owner, {})[name] = 0.0
        return name

    def preview_files(self, goal: str, files: KeepFiles) -> str | None:
        return self._chosen(files)[0]

    def make(self, goal: str, copy: MakeCopy) -> Copy:
        beyond = self._roots[copy.root] if copy.linked else {}
        self._roots.setdefault(root := f"/copies/{copy.name}", beyond | self._kept[copy.checkpoint])
        return Copy(root)

    def lay_over(self, goal: str, layer: LayOver) -> None:
        _lay_over(self._folder(layer.copy), self._kept[layer.checkpoint], layer.paths)

    def remove(self, copy: str) -> None:
        self._roots.pop(copy, None)

    def has(self, goal: str, checkpoint: str) -> bool:
        return checkpoint in self._kept

    def pack(self, goal: str, checkpoint: str) -> bytes:
        return orjson.dumps(self._kept[checkpoint])

    def unpack(self, goal: str, packed: UnpackCheckpoint) -> None:
        self._kept[packed.checkpoint] = orjson.loads(packed.pack)

    def _folder(self, root: str) -> Files:
        if root not in self._roots:  # The same command, typed twice, may have removed its copy.
            raise Damaged("copy_unwritable", f"{root} is gone.", "Run the same command again.")
        return self._roots[root]

    def _chosen(self, files: KeepFiles) -> tuple[str, Files]:
        kept = dict(self._kept[files.base]) if files.base else {}
        _lay_over(kept, self._folder(files.folder), files.paths)
        return sha256(orjson.dumps(sorted(kept.items()))).hexdigest()[:16], kept


def _lay_over(files: Files, layer: Files, paths: tuple[str, ...] | None) -> None:
    for path in layer if paths is None else paths:
        files.pop(path, None)
        if path in layer:
            files[path] = layer[path]
