"""The effects on the working tree, its repository and the goal's branch."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from turnkeep.interpreter.ledger import LedgerInterpreter

if TYPE_CHECKING:
    from turnkeep.core.model.repository import Survey
    from turnkeep.core.ports import branches, commits, readiness, tree, worktrees


class RepositoryInterpreter(LedgerInterpreter):
    # The working tree

    def fingerprint(self, effect: tree.Fingerprint) -> str:
        return self.ports.tree.fingerprint(effect.root)

    def list_files(self, effect: tree.ListFiles) -> list[str]:
        return self.ports.tree.files(effect.root)

    def make_seal(self, effect: tree.MakeSeal) -> tree.Seal:
        return self.ports.tree.seal(effect.root, effect.globs, effect.ignoring_as)

    def keep_originals(self, effect: tree.KeepOriginals) -> None:
        self.ports.tree.keep_originals(effect.root, effect.seal)

    def find_breaches(self, effect: tree.FindBreaches) -> list[tree.Breach]:
        return self.ports.tree.breaches(effect.root, effect.seal)

    def uncommitted(self, effect: tree.Uncommitted) -> Mapping[str, str]:
        return self.ports.tree.uncommitted(effect.root)

    def read_diff(self, effect: tree.ReadDiff) -> str | None:
        return self.ports.tree.diff(effect.root, effect.commit, effect.max_bytes)

    def inspect_git(self, effect: readiness.InspectGit) -> readiness.GitFacts:
        return self.ports.tree.inspect(effect.root)

    def find_missing_programs(self, effect: readiness.FindMissingPrograms) -> list[str]:
        return self.ports.tree.missing_programs(effect.root, effect.programs)

    # Commits

    def survey_repository(self, effect: commits.SurveyRepository) -> Survey:
        return self.ports.tree.survey(effect.root, effect.start)

    def commit(self, effect: commits.Commit) -> commits.Committed:
        return self.ports.tree.commit(
            effect.root, effect.turns, effect.message, effect.paths, effect.unstage
        )

    def take_back_commit(self, effect: commits.TakeBackCommit) -> None:
        self.ports.tree.take_back(effect.root, effect.commit)

    def set_aside(self, effect: commits.SetAside) -> str:
        return self.ports.tree.set_aside(effect.root, effect.paths, effect.name)

    def put_back(self, effect: commits.PutBack) -> bool:
        return self.ports.tree.put_back(effect.root)

    # Workers' worktrees

    def fill_worktree(self, effect: worktrees.FillWorktree) -> Sequence[str]:
        return self.ports.branches.fill(self.goal, effect.root, effect.source, effect.globs)

    def mark_prepared(self, effect: worktrees.MarkPrepared) -> None:
        self.ports.branches.mark_prepared(effect.root, effect.prepared)

    def compare_worktree(self, effect: worktrees.CompareWorktree) -> worktrees.Comparison:
        return self.ports.branches.compare_worktree(effect.root, effect.source)

    def keep_work(self, effect: worktrees.KeepWork) -> str | None:
        return self.ports.branches.keep_work(self.goal, effect.root, effect.paths)

    def take_up_work(self, effect: worktrees.TakeUpWork) -> bool:
        return self.ports.branches.take_up_work(self.goal, effect.root, effect.ref)

    def find_remains(self, effect: worktrees.FindRemains) -> worktrees.Remains:
        return self.ports.branches.find_remains(self.goal, effect.root, effect.tip)

    def remove_remains(self, effect: worktrees.RemoveRemains) -> None:
        self.ports.branches.remove_remains(effect.root, effect.worktrees, effect.refs)

    # The goal's branch

    def read_tip(self, effect: branches.ReadTip) -> str:
        return self.ports.branches.tip(self.goal, effect.project)

    def advance_branch(self, effect: branches.AdvanceBranch) -> bool:
        return self.ports.branches.advance(self.goal, effect.project, effect.tip, effect.commit)

    def fence_branch(self, effect: branches.FenceBranch) -> None:
        self.ports.branches.fence(self.goal, effect.project, effect.tip)

    def find_joined(self, effect: branches.FindJoined) -> str | None:
        return self.ports.branches.joined(effect.root, effect.tip, effect.turn)

    def compare_head(self, effect: branches.CompareHead) -> branches.Position:
        return self.ports.branches.compare_head(self.goal, effect.root, effect.commit)

    def open_worktree(self, effect: branches.OpenWorktree) -> branches.Worktree:
        return self.ports.branches.open_worktree(
            self.goal, effect.project, effect.agent, effect.tip
        )

    def catch_up(self, effect: branches.CatchUp) -> tuple[str, ...]:
        return self.ports.branches.catch_up(
            self.goal, effect.root, effect.tip, effect.attempt, effect.ahead
        )

    def start_afresh(self, effect: branches.StartAfresh) -> str | None:
        return self.ports.branches.start_afresh(self.goal, effect.root, effect.tip)

    def share_work(self, effect: branches.ShareWork) -> branches.SharedWork:
        return self.ports.branches.share_work(effect.root, effect.beyond)

    def tree_of(self, effect: branches.TreeOf) -> str:
        return self.ports.branches.tree_of(effect.root, effect.commit)

    def take_lock(self, effect: branches.TakeLock) -> bool:
        return self.ports.branches.take_lock(self.goal, effect.name, effect.seconds)

    def release_lock(self, _: branches.ReleaseLock) -> None:
        self.ports.branches.release_lock()
