"""Working trees as dictionaries from paths to text."""

from collections.abc import Mapping
from hashlib import sha256
from typing import TypeAlias

import orjson

from turnkeep.adapters.tree.patterns import Glob, matching
from turnkeep.core.model.goal import GOAL_FILE
from turnkeep.core.ports.tree import Breach, Seal

Files: TypeAlias = dict[str, str]


class FakeTree:
    def __init__(self, roots: dict[str, Files]) -> None:
        self.roots = roots
        self.committed: Files = {}
        self.commits: dict[str, list[str]] = {}
        """The paths in each commit."""
        self.heads: dict[str, Files] = {}
        """For each worker's worktree, what `committed` is for the person's tree."""
        self.ancestry: dict[str, list[str]] = {}
        """The commits that each worktree's HEAD holds."""

    def fingerprint(self, root: str) -> str:
        return sha256(orjson.dumps(sorted(self._tree(root).items()))).hexdigest()[:16]

    def files(self, root: str) -> list[str]:
        return sorted(self._tree(root))

    def seal(self, root: str, globs: tuple[str, ...]) -> Seal:
        content = orjson.dumps([globs, sorted(self._matching(root, globs).items())])
        unmatched = tuple(glob for glob in globs if not self._matching(root, (glob,)))
        return Seal(content, unmatched, tuple(self._matching(root, globs)))

    def keep_originals(self, root: str, seal: bytes) -> None:
        pass  # The seal holds them.

    def breaches(self, root: str, seal: bytes) -> list[Breach]:
        globs, sealed = orjson.loads(seal)
        before, now = dict(sealed), self._matching(root, globs)
        return [
            Breach(
                path,
                "added" if path not in before else "changed" if path in now else "deleted",
                f"restore {path}",
            )
            for path in _differing(before, now)
        ]

    def uncommitted(self, root: str) -> Mapping[str, str]:
        files = self._tree(root)
        return {path: files.get(path, "deleted") for path in _differing(self._head(root), files)}

    def commit(self, root: str, turn: str, message: str, spared: tuple[str, ...]) -> str | None:
        name, files = f"commit-{turn}", self._tree(root)
        paths = [path for path in self.uncommitted(root) if path not in spared]
        head, ancestry = self._head(root), self.ancestry.setdefault(root, [])
        if paths and name not in ancestry:
            ancestry.append(name)
            self.commits[name] = paths
            head.update({path: files.get(path, "") for path in paths})
            for path in set(paths) - set(files):
                del head[path]
        return name if name in ancestry else None

    def diff(self, root: str, commit: str, max_bytes: int) -> str | None:
        return "\n".join(self.commits[commit])[:max_bytes] if commit in self.commits else None

    def _head(self, root: str) -> Files:
        return self.heads.get(root, self.committed)

    def _tree(self, root: str) -> Files:
        return {path: text for path, text in self.roots[root].items() if path != GOAL_FILE}

    def _matching(self, root: str, globs: tuple[str, ...]) -> Files:
        files = self._tree(root)
        chosen = matching(list(map(Glob.parse, globs)), files)
        return {path: text for path, text in files.items() if path in chosen}


def _differing(one: Files, other: Files) -> list[str]:
    return sorted(path for path in {*one, *other} if one.get(path) != other.get(path))
