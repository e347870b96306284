"""Checkpoints as copies of the fake trees."""

from turnkeep.adapters.fakes.tree import FakeTree, Files
from turnkeep.core.model.changes import FileChange


class FakeCheckpoints:
    def __init__(self, tree: FakeTree) -> None:
        self._tree = tree
        self.kept: dict[str, Files] = {}

    def take(self, goal: str, root: str, owner: str, since: str | None) -> str | None:
        name = self._tree.fingerprint(root)
        self.kept[name] = {path: self._tree.roots[root][path] for path in self._tree.files(root)}
        return name

    def compare(self, goal: str, before: str, after: str) -> list[FileChange]:
        old, new = self.kept[before], self.kept[after]
        return [
            FileChange(
                path=path,
                change="added" if path not in old else "changed" if path in new else "deleted",
            )
            for path in sorted({*old, *new})
            if old.get(path) != new.get(path)
        ]
