"""Working trees as dictionaries from paths to text."""

from collections.abc import Callable, Mapping
from hashlib import sha256
from typing import TypeAlias

import orjson

from turnkeep.adapters.tree.patterns import Glob, matching
from turnkeep.core.model.goal import GOAL_FILE
from turnkeep.core.model.repository import Change, RepositoryStart, Survey
from turnkeep.core.ports.commits import BRIEFLY, Committed
from turnkeep.core.ports.readiness import GitFacts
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
        self.messages: dict[str, str] = {}
        self.aside: dict[tuple[str, str], Files] = {}
        """By the root, and the folder's name."""
        self.git = GitFacts((2, 40), in_repository=True, identity=True)
        self.read_only = False
        self.hook: Callable[[Files], str | None] = lambda _: None
        """Runs before each commit. It may change the files, and refuses by saying why."""
        self._before: dict[str, Files] = {}

    def fingerprint(self, root: str) -> str:
        return sha256(orjson.dumps(sorted(self._tree(root).items()))).hexdigest()[:16]

    def files(self, root: str) -> list[str]:
        return sorted(self._tree(root))

    def seal(self, root: str, globs: tuple[str, ...], ignoring_as: bytes | None = None) -> Seal:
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

    def survey(self, root: str, start: RepositoryStart | None) -> Survey:
        head, changes = self._head(root), {}
        for path, text in self.uncommitted(root).items():
            content = text.encode()
            # The name keeps two files of the same short text from looking like one that moved.
            changes[path] = Change(
                f"{path} {text}", "file", path not in head, len(content), content
            )
        return Survey(changes, "main", ignored=[])

    def commit(
        self,
        root: str,
        turns: tuple[str, ...],
        message: str,
        paths: tuple[str, ...],
        unstage: tuple[str, ...],
    ) -> Committed:
        name, head, ancestry = (
            f"commit-{turns[-1]}",
            self._head(root),
            self.ancestry.setdefault(root, []),
        )
        if paths and self.read_only:
            return Committed(read_only=True)
        if paths and (refusal := self.hook(self.roots[root])) is not None:
            return Committed(refusal=refusal)
        if paths:
            if name not in ancestry:
                ancestry.append(name)
                self.commits[name], self._before[name] = [], dict(head)
            self.commits[name] = sorted({*self.commits[name], *paths})
            self.messages[name], files = message, self._tree(root)
            head.update({path: files.get(path, "") for path in paths})
            for path in set(paths) - set(files):
                del head[path]
        return Committed(name if name in ancestry else None)

    def take_back(self, root: str, commit: str) -> None:
        if self.ancestry[root][-1:] == [commit]:
            del self.ancestry[root][-1], self.commits[commit]
            self._head(root).clear()
            self._head(root).update(self._before[commit])

    def set_aside(self, root: str, paths: tuple[str, ...], name: str) -> str:
        files = self.roots[root]
        moved = {path: files.pop(path) for path in paths if path in files}
        self.aside.setdefault((root, name), {}).update(moved)
        return f"{root}/aside/{name}"

    def put_back(self, root: str) -> bool:
        if (moved := self.aside.pop((root, BRIEFLY), None)) is None:
            return False
        self.roots[root].update(moved | self.roots[root])
        return True

    def inspect(self, root: str) -> GitFacts:
        return self.git

    def missing_programs(self, root: str, programs: tuple[str, ...]) -> list[str]:
        return [name for name in programs if "/" in name and name not in self.roots[root]]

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
