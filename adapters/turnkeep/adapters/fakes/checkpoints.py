"""Checkpoints as copies of the fake trees. An entry is a file's text."""

from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from difflib import unified_diff
from hashlib import sha256

import orjson

from turnkeep.adapters.fakes.tree import FakeTree, Files
from turnkeep.core.model.changes import FileChange
from turnkeep.core.ports.changes import Entry, Patch
from turnkeep.core.ports.restoring import Reverted
from turnkeep.core.ports.storage import Amount


class FakeCheckpoints:
    def __init__(self, tree: FakeTree) -> None:
        self._tree = tree
        self.contents: dict[str, Files] = {}
        self.owners: dict[str, dict[str, float]] = {}
        self.reverted_by_hand: set[str] = set()
        self.written_at: dict[str, float] = {}
        self._packed = b""

    def take(self, goal: str, root: str, owner: str, since: str | None) -> str | None:
        files = {path: self._tree.roots[root][path] for path in self._tree.files(root)}
        if since is not None:
            self.owners.setdefault(owner, {})[since] = 0.0
        return self._keep(files, owner)

    def compare(self, goal: str, before: str, after: str) -> list[FileChange]:
        return [
            FileChange(
                path=path,
                change="added" if old is None else "deleted" if new is None else "changed",
            )
            for path, (old, new) in self.differences(goal, before, after).items()
        ]

    def preview(self) -> "FakeCheckpoints":
        copy = FakeCheckpoints(self._tree)
        copy.contents, copy.owners = dict(self.contents), deepcopy(self.owners)
        return copy

    def kept(self, goal: str) -> dict[str, dict[str, float]]:
        return {owner: dict(kept) for owner, kept in self.owners.items() if kept}

    def missing(self, goal: str, checkpoints: Sequence[str]) -> set[str]:
        return set(checkpoints).difference(self.contents)

    def patch(
        self, goal: str, before: str, after: str, max_bytes: int, paths: Sequence[str] = ()
    ) -> Patch:
        text = "".join(
            f"{line}\n"
            for path, (old, new) in self.differences(goal, before, after).items()
            if path in paths or not paths
            for line in unified_diff(
                (old or "").splitlines(), (new or "").splitlines(), path, path, lineterm=""
            )
        )
        return Patch(text[:max_bytes], len(text) > max_bytes)

    def differences(self, goal: str, before: str, after: str) -> dict[str, tuple[Entry, Entry]]:
        old, new = self.contents[before], self.contents[after]
        paths = [path for path in sorted({*old, *new}) if old.get(path) != new.get(path)]
        return {path: (old.get(path), new.get(path)) for path in paths}

    def merge(self, goal: str, base: str, ours: str, theirs: str) -> str | None:
        """Line by line, so only where no line was added or removed."""
        versions = [text.split("\n") for text in (base, ours, theirs)]
        lines = list(zip(*versions, strict=False))
        if len(set(map(len, versions))) > 1 or any(len(set(line)) == 3 for line in lines):
            return None
        return "\n".join(other if one == old else one for old, one, other in lines)

    def amend(self, goal: str, checkpoint: str, entries: Mapping[str, Entry], owner: str) -> str:
        files = {**self.contents[checkpoint], **entries}
        return self._keep({path: text for path, text in files.items() if text is not None}, owner)

    def read(self, goal: str, root: str, paths: Sequence[str]) -> dict[str, Entry]:
        return {path: self._tree.roots[root].get(path) for path in paths}

    def not_held(self, goal: str, entries: Sequence[str]) -> set[str]:
        return set()

    def older(self, root: str, paths: Sequence[str], than: float) -> set[str]:
        return {path for path in paths if self.written_at.get(path, than) < than}

    def obstacles(self, goal: str, root: str, before: str, after: str) -> list[str]:
        changes = self.differences(goal, before, after)
        return [path for path in changes if self._tree.roots[root].get(path) not in changes[path]]

    def restore(self, goal: str, root: str, before: str, after: str) -> list[str]:
        if not (obstacles := self.obstacles(goal, root, before, after)):
            _copy(
                self.differences(goal, before, after), self.contents[after], self._tree.roots[root]
            )
        return obstacles

    def restore_index(self, root: str, entries: Mapping[str, str | None]) -> None:
        pass  # A fake tree has no index.

    def commit_undo(self, root: str, turn: str, message: str, paths: Sequence[str]) -> str | None:
        self._tree.commits[f"undo-{turn}"] = list(paths)
        _copy(paths, self._tree.roots[root], self._tree.heads.get(root, self._tree.committed))
        return f"undo-{turn}"

    def revert(self, root: str, turn: str, commit: str, message: str) -> Reverted:
        """From the turn's first checkpoint. A file that has changed since is a conflict."""
        name, ancestry = f"undo-{turn}", self._tree.ancestry[root]
        if name in ancestry:
            return Reverted(name, [], is_new=False)
        first, *_, last = (self.contents[each] for each in self.owners[turn])
        paths, files = self._tree.commits[commit], self._tree.roots[root]
        if conflicts := [path for path in paths if files.get(path) != last.get(path)]:
            return Reverted(None, conflicts)
        _copy(paths, first, files)
        ancestry.append(name)
        return Reverted(self.commit_undo(root, turn, message, paths), [])

    def reverted(self, goal: str, root: str, commits: Sequence[str]) -> list[str]:
        return [commit for commit in commits if commit in self.reverted_by_hand]

    def measure(self, goal: str, checkpoints: Sequence[str]) -> Amount:
        contents = [self.contents.get(name) for name in checkpoints]
        return Amount(len(checkpoints), len(orjson.dumps(contents)))

    def remove(self, goal: str, checkpoints: Mapping[str, float]) -> None:
        for name in checkpoints:
            self.contents.pop(name, None)
            for kept in self.owners.values():
                kept.pop(name, None)

    def pack(self, goal: str, start: int) -> bytes:
        return orjson.dumps([self.contents, self.owners])[start:][:4096] if self.contents else b""

    def unpack(self, goal: str, start: int, piece: bytes) -> None:
        self._packed = self._packed[:start] + piece
        if not piece:
            contents, owners = orjson.loads(self._packed)
            self.contents, self.owners = self.contents | contents, self.owners | owners

    def _keep(self, files: Files, owner: str) -> str:
        name = sha256(orjson.dumps(sorted(files.items()))).hexdigest()[:16]
        self.contents[name] = files
        self.owners.setdefault(owner, {})[name] = 0.0
        return name


def _copy(paths: Iterable[str], source: Files, target: Files) -> None:
    for path in paths:
        target.pop(path, None)
        if path in source:
            target[path] = source[path]
