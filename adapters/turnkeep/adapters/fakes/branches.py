"""The goal's branch as snapshots of fake trees. Changes to one file on both sides conflict."""

from collections.abc import Mapping, Sequence
from hashlib import sha256

from turnkeep.adapters.fakes.tree import FakeTree, Files
from turnkeep.core.model.goal import GOAL_FILE
from turnkeep.core.ports.branches import Position, Project, SharedWork, Worktree
from turnkeep.core.ports.worktrees import Comparison, Prepared, Remains

MARKER = "<<<<<<< "


class FakeBranches:
    """Shared by all workers. Its locks are always free, as between machines."""

    def __init__(self, tree: FakeTree) -> None:
        self._tree = tree
        self.history: list[str] = []
        """The branch's commits, oldest first."""
        self.snapshots: dict[str, Files] = {}
        self.aside: list[Files] = []
        self.merged: set[str] = set()
        """The commits that the person's HEAD holds."""
        self._trees: dict[str, Files] = {}
        self._ahead: dict[str, tuple[Files, Files, Files]] = {}
        """By worktree, while turns ahead are merged in: its files before and after, and HEAD's."""
        self.comparison = Comparison()
        self._prepared: dict[str, Prepared] = {}
        self._kept: dict[str, tuple[Files, Files]] = {}
        """By ref: the work, and what it began from."""

    def tip(self, goal: str, project: Project) -> str:
        if not self.history:
            self.history, self.merged = ["start"], {"start"}
            self.snapshots["start"] = self._files(project.root)
        return self.history[-1]

    def advance(self, goal: str, project: Project, tip: str, commit: str) -> bool:
        if self.history[-1] == tip:
            self.history.append(commit)
            self.snapshots[commit] = dict(self._tree.heads[project.root])
        return commit in self.history

    def fence(self, goal: str, project: Project, tip: str) -> None:
        if self.history[-1] == tip:
            self.history.append(f"fence-{tip}")
            self.snapshots[self.history[-1]] = self.snapshots[tip]

    def joined(self, root: str, tip: str, turn: str) -> str | None:
        name = f"commit-{turn}"
        return name if name in self.history[: self.history.index(tip) + 1] else None

    def compare_head(self, goal: str, root: str, commit: str) -> Position:
        return Position(None, commit in self.merged, bool(self.history))

    def open_worktree(self, goal: str, project: Project, agent: str, tip: str) -> Worktree:
        root = f"/worktrees/{agent}"
        if root not in self._tree.roots:
            self._tree.roots[root] = {}
            self._put(root, tip, self.snapshots[tip])
        return Worktree(root, self._prepared.get(root, Prepared()))

    def fill(self, goal: str, root: str, source: str, globs: Sequence[str]) -> Sequence[str]:
        return globs  # A fake tree has no ignored file.

    def mark_prepared(self, root: str, prepared: Prepared) -> None:
        self._prepared[root] = prepared

    def compare_worktree(self, root: str, source: str) -> Comparison:
        return self.comparison

    def keep_work(self, goal: str, root: str, paths: Sequence[str]) -> str | None:
        work = self._ahead[root][0] if root in self._ahead else self._files(root)
        if work == self._base(root):
            return None
        self._kept[ref := f"kept-{len(self._kept)}"] = work, self._base(root)
        return ref

    def take_up_work(self, goal: str, root: str, ref: str) -> bool:
        if ref in self._kept and (files := self._files(root)) == self._base(root):
            work, base = self._kept[ref]
            self._put(root, self._tree.ancestry[root][-1], _merge(base, work, files))
        return ref in self._kept

    def find_remains(self, goal: str, root: str, tip: str) -> Remains:
        return Remains({}, {}, {ref: ref for ref in self._kept})

    def remove_remains(self, root: str, worktrees: Sequence[str], refs: Sequence[str]) -> None:
        self._kept = {ref: kept for ref, kept in self._kept.items() if ref not in refs}

    def catch_up(
        self, goal: str, root: str, tip: str, attempt: str, ahead: SharedWork | None = None
    ) -> tuple[str, ...]:
        theirs = self._trees[ahead.tree] if ahead else self.snapshots[tip]
        if root in self._ahead and theirs == self._tree.heads[root]:
            if ahead is None:
                del self._ahead[root]
                self._put(root, tip, self._files(root))
            return ()
        self._go_back(root)
        ours = self._files(root)
        merged = _merge(self._base(root), ours, theirs)
        conflicts = tuple(path for path, text in merged.items() if text.startswith(MARKER))
        if ahead is None:
            self._put(root, tip, merged)
        elif not conflicts:
            self._ahead[root] = ours, merged, self._tree.heads[root]
            self._replace(root, merged, theirs)
        return conflicts

    def share_work(self, root: str, beyond: str | None) -> SharedWork:
        return SharedWork(self._name(self._files(root)), beyond and "pack")

    def tree_of(self, root: str, commit: str) -> str:
        return self._name(self.snapshots[commit])

    def start_afresh(self, goal: str, root: str, tip: str) -> str | None:
        self._go_back(root)
        work = self._files(root)
        unmerged = work != self._base(root)
        self._put(root, tip, self.snapshots[tip])
        if not unmerged:
            return None
        self.aside.append(work)
        return f"aside-{len(self.aside)}"

    def take_lock(self, goal: str, name: str, seconds: float) -> bool:
        return True

    def release_lock(self) -> None:
        pass

    def _name(self, files: Files) -> str:
        name = sha256(repr(sorted(files.items())).encode()).hexdigest()[:16]
        self._trees[name] = files
        return name

    def _go_back(self, root: str) -> None:
        if root in self._ahead:
            before, after, head = self._ahead.pop(root)
            self._replace(root, _merge(after, self._files(root), before, ours_win=True), head)

    def _files(self, root: str) -> Files:
        return {path: text for path, text in self._tree.roots[root].items() if path != GOAL_FILE}

    def _base(self, root: str) -> Files:
        """The latest commit of the branch that the worktree's HEAD holds."""
        ancestry = self._tree.ancestry[root]
        return self.snapshots[next(name for name in reversed(self.history) if name in ancestry)]

    def _put(self, root: str, tip: str, files: Mapping[str, str]) -> None:
        self._replace(root, files, self.snapshots[tip])
        self._tree.ancestry[root] = self.history[: self.history.index(tip) + 1]

    def _replace(self, root: str, files: Mapping[str, str], head: Files) -> None:
        self._tree.roots[root].clear()
        self._tree.roots[root].update(files)
        self._tree.heads[root] = dict(head)


def _merge(base: Files, ours: Files, theirs: Files, *, ours_win: bool = False) -> Files:
    merged = {}
    for path in sorted({*ours, *theirs, *base}):
        mine, other, before = ours.get(path), theirs.get(path), base.get(path)
        if mine == before or other in (before, mine) or ours_win:
            text = other if mine == before else mine
        else:
            text = f"{MARKER}{mine} {other}"
        if text is not None:
            merged[path] = text
    return merged
