"""The `Branches` port on git."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from turnkeep.adapters.home import Home, make_private_folder
from turnkeep.adapters.tree import locks, worktrees
from turnkeep.adapters.tree.commits import find_turn, require_identity, require_repository
from turnkeep.adapters.tree.git import Git
from turnkeep.adapters.tree.goal_branch import GoalBranch
from turnkeep.adapters.tree.local import git_in
from turnkeep.adapters.tree.merging import Workspace, aside_refs
from turnkeep.adapters.tree.names import shown
from turnkeep.adapters.tree.places import common_dir
from turnkeep.core.problem import Damaged
from turnkeep.core.work.branch import Project, Worktree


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
        self._merge_lock: int | None = None

    def tip(self, goal: str, project: Project) -> str:
        with self._repository(project) as git:
            return GoalBranch(git, goal, project.remote).tip()

    def advance(self, goal: str, project: Project, tip: str, commit: str) -> bool:
        with self._repository(project) as git:
            return GoalBranch(git, goal, project.remote).advance(tip, commit)

    def joined(self, project: Project, tip: str, turn: str) -> str | None:
        return find_turn(self._git(project.root), turn, tip)

    def open_worktree(self, goal: str, project: Project, agent: str, tip: str) -> Worktree:
        place = self._home.worktrees(goal) / quote(agent, safe="@").replace(".", "%2E")
        with self._repository(project) as git:
            require_identity(git)
            worktrees.ensure(git, place, tip)
            root = place / Path(project.root).resolve().relative_to(git.folder)
            root.mkdir(parents=True, exist_ok=True)
            return Worktree(str(place), str(root), worktrees.is_marked(place, worktrees.PREPARED))

    @_explained()
    def mark_prepared(self, worktree: Worktree) -> None:
        worktrees.mark(Path(worktree.top), worktrees.PREPARED)

    def catch_up(self, goal: str, worktree: Worktree, tip: str, attempt: str) -> tuple[str, ...]:
        with self._workspace(goal, worktree) as workspace:
            return tuple(map(shown, workspace.catch_up(tip, attempt)))

    def start_afresh(self, goal: str, worktree: Worktree, tip: str) -> str | None:
        with self._workspace(goal, worktree) as workspace:
            return workspace.start_afresh(tip)

    def set_aside(self, goal: str, project: Project) -> list[str]:
        git = self._git(project.root)
        return git.run("for-each-ref", "--format=%(refname)", aside_refs(goal)).split()

    @_explained()
    def take_merge_lock(self, goal: str, seconds: float) -> bool:
        if self._merge_lock is None:
            make_private_folder(self._home.locks)
            descriptor = os.open(self._home.locks / f"{goal}.merge", os.O_RDWR | os.O_CREAT, 0o600)
            if locks.take(descriptor, seconds):
                self._merge_lock = descriptor
            else:
                os.close(descriptor)
        return self._merge_lock is not None

    def release_merge_lock(self) -> None:
        if self._merge_lock is not None:
            os.close(self._merge_lock)
            self._merge_lock = None

    def _git(self, folder: str) -> Git:
        return git_in(folder, self._environment)

    @contextmanager
    def _repository(self, project: Project) -> Iterator[Git]:
        git = self._git(project.root)
        top = require_repository(git)
        with _explained(), locks.writing(git.at(top), common_dir(top) or top) as locked:
            yield locked

    @contextmanager
    def _workspace(self, goal: str, worktree: Worktree) -> Iterator[Workspace]:
        with _explained(), Workspace.held(self._git(worktree.top), goal) as workspace:
            yield workspace
            os.makedirs(worktree.root, exist_ok=True)  # Git keeps no empty folder.
