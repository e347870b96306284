"""The `Branches` port on git."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from turnkeep.adapters.home import Home
from turnkeep.adapters.tree import locks, remains, worktrees
from turnkeep.adapters.tree.commits import find_turn, require_identity, require_repository
from turnkeep.adapters.tree.git import Git
from turnkeep.adapters.tree.goal_branch import GoalBranch
from turnkeep.adapters.tree.local import git_in
from turnkeep.adapters.tree.merging import Workspace, shared_work, tree_of
from turnkeep.adapters.tree.names import shown, unshown
from turnkeep.adapters.tree.places import common_dir, find_top, main_root
from turnkeep.adapters.tree.refs import descends
from turnkeep.core.base.problem import Damaged
from turnkeep.core.model.ids import branch_name
from turnkeep.core.ports.branches import Position, Project, SharedWork, Worktree
from turnkeep.core.ports.worktrees import Comparison, Prepared, Remains


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Damaged(
            "worktree_unwritable",
            f"A worker's files cannot be read or written: {error}.",
            "Check that place's free space and permissions, then run the same command again.",
        ) from error


class GitBranches:
    def __init__(self, home: Home, environment: Mapping[str, str]) -> None:
        self._home = Home(home.path.resolve())
        self._environment = environment
        self._locks: list[int] = []

    def tip(self, goal: str, project: Project) -> str:
        with self._repository(project) as git:
            return GoalBranch(git, goal, project.remote, project.root).tip()

    def advance(self, goal: str, project: Project, tip: str, commit: str) -> bool:
        with self._repository(project) as git:
            return GoalBranch(git, goal, project.remote, project.root).advance(tip, commit)

    def fence(self, goal: str, project: Project, tip: str) -> None:
        with self._repository(project) as git:
            GoalBranch(git, goal, project.remote, project.root).fence(tip)

    def joined(self, root: str, tip: str, turn: str) -> str | None:
        return find_turn(self._git(root), turn, tip)

    def compare_head(self, goal: str, root: str, commit: str) -> Position:
        git = self._git(root)
        if git.top() is None:
            return Position(None, holds=False, has_branch=False)
        head, known = git.commit_at("HEAD"), git.commit_at(commit) is not None
        holds = known and head is not None and descends(git, head, commit)
        branch = git.commit_at(f"refs/heads/{branch_name(goal)}")
        return Position(head, holds, branch is not None)

    def open_worktree(self, goal: str, project: Project, agent: str, tip: str) -> Worktree:
        place = self._home.worktrees(goal) / quote(agent, safe="@").replace(".", "%2E")
        here = self._git(project.root)
        root = place / here.folder.relative_to(require_repository(here))
        with self._repository(project) as git:
            require_identity(git)
            worktrees.ensure(git, place, tip)
            root.mkdir(parents=True, exist_ok=True)
            return Worktree(str(root), worktrees.read_prepared(place))

    @_explained()
    def fill(self, goal: str, root: str, source: str, globs: Sequence[str]) -> Sequence[str]:
        git = Git(self._worktree(root), self._environment)
        return worktrees.fill(git, goal, self._git(source), globs, self._home.path)

    @_explained()
    def mark_prepared(self, root: str, prepared: Prepared) -> None:
        worktrees.mark(self._worktree(root), worktrees.PREPARED, json.dumps(prepared))

    @_explained()
    def compare_worktree(self, root: str, source: str) -> Comparison:
        return worktrees.compare(Path(root), self._git(source))

    def keep_work(self, goal: str, root: str, paths: Sequence[str]) -> str | None:
        with self._workspace(goal, root) as workspace:
            return workspace.keep([os.path.join(root, unshown(path)) for path in paths])

    def take_up_work(self, goal: str, root: str, ref: str) -> bool:
        with self._workspace(goal, root) as workspace:
            return workspace.take_up(ref)

    @_explained()
    def find_remains(self, goal: str, root: str, tip: str) -> Remains:
        git = self._git(root)
        if (top := git.top()) is None:
            return Remains({}, {}, {})
        return remains.find(git.at(top), goal, self._home.worktrees(goal), tip)

    def remove_remains(self, root: str, worktrees: Sequence[str], refs: Sequence[str]) -> None:
        with self._repository(Project(root)) as git:
            remains.remove(git, worktrees, refs)

    def catch_up(
        self, goal: str, root: str, tip: str, attempt: str, ahead: SharedWork | None = None
    ) -> tuple[str, ...]:
        with self._workspace(goal, root) as workspace:
            return tuple(map(shown, workspace.catch_up(tip, attempt, ahead)))

    def share_work(self, root: str, beyond: str | None) -> SharedWork:
        return shared_work(self._git(root), beyond)

    def tree_of(self, root: str, commit: str) -> str:
        return tree_of(self._git(root), commit)

    def start_afresh(self, goal: str, root: str, tip: str) -> str | None:
        with self._workspace(goal, root) as workspace:
            return workspace.start_afresh(tip)

    @_explained()
    def take_lock(self, goal: str, name: str, seconds: float) -> bool:
        with _explained():
            lock = locks.take_named(self._home, (goal, name), seconds)
        if lock is not None:
            self._locks.append(lock)
        return lock is not None

    def release_lock(self) -> None:
        locks.release(self._locks.pop())

    def close(self) -> None:
        while self._locks:
            self.release_lock()

    def _git(self, folder: str) -> Git:
        return git_in(folder, self._environment)

    def _worktree(self, root: str) -> Path:
        """Only ever one that was made here: any other tree could be the person's."""
        top = find_top(self._git(root).folder)
        if top is None or not worktrees.is_marked(top, worktrees.COMPLETE):
            raise Damaged(
                "worktree_damaged",
                f"The worktree {shown(root)} has lost its link to the repository.",
                "Run the workers again: the folder is kept, and a new one is made.",
            )
        return top

    @contextmanager
    def _repository(self, project: Project) -> Iterator[Git]:
        git = self._git(project.root)
        top = require_repository(git)
        top = main_root(top) or top  # A remote's address may be relative to it.
        with _explained(), locks.writing(git.at(top), common_dir(top) or top) as locked:
            yield locked

    @contextmanager
    def _workspace(self, goal: str, root: str) -> Iterator[Workspace]:
        git = Git(self._worktree(root), self._environment)
        with _explained(), Workspace.held(git, goal) as workspace:
            yield workspace
            os.makedirs(root, exist_ok=True)  # Git keeps no empty folder.
