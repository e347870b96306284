"""The goal's branch, which only ever moves forward, here and on a remote."""

from pathlib import Path
from typing import NamedTuple

from turnkeep.adapters.tree.git import Answer, Git
from turnkeep.adapters.tree.refs import clear_stale_lock, descends, set_ref
from turnkeep.core.base.problem import BadInput
from turnkeep.core.model.ids import branch_name
from turnkeep.core.ports.branches import Remote


class GoalBranch(NamedTuple):
    git: Git
    """At the top of the main working tree, with the repository's lock held."""
    goal: str
    remote: Remote | None
    origin: str
    """The working tree at whose HEAD a new branch starts."""

    @property
    def _ref(self) -> str:
        return f"refs/heads/{branch_name(self.goal)}"

    def tip(self) -> str:
        local = self.git.commit_at(self._ref)
        tip = self._agree(self.remote, local) if self.remote else local or self._head()
        if tip != local:
            self._move(local, tip)
        return tip

    def advance(self, tip: str, commit: str) -> bool:
        if not descends(self.git, commit, tip):
            raise ValueError(f"{commit} does not descend from {tip}")
        local = self.git.commit_at(self._ref)
        if local != tip:
            return descends(self.git, self.tip(), commit)
        if self.remote and (pushed := self._push(self.remote, commit)).status != 0:
            # The push may have lost a race, or have landed though its reply was lost.
            now = self.tip()
            if now == tip:
                raise _remote_problem(self.remote, pushed)
            return descends(self.git, now, commit)
        self._move(tip, commit)
        return True

    def fence(self, tip: str) -> None:
        if self.tip() == tip:
            message = "Take over from a worker that stopped while merging"
            self.advance(
                tip, self.git.line("commit-tree", "-p", tip, "-m", message, f"{tip}^{{tree}}")
            )

    def _agree(self, remote: Remote, local: str | None) -> str:
        """The remote's tip, once it holds all that has joined here."""
        shared = self._fetch(remote)
        if shared and (local is None or descends(self.git, shared, local)):
            return shared
        ours = local or self._head()
        if shared and not descends(self.git, ours, shared):
            raise BadInput(
                "branch_diverged",
                f"{branch_name(self.goal)} and {remote.branch} on the remote have diverged.",
                "Merge one into the other, then run the same command again.",
            )
        pushed = self._push(remote, ours)
        if pushed.status == 0:
            return ours
        if self._fetch(remote) == shared:
            raise _remote_problem(remote, pushed)
        return self._agree(remote, local)

    def _fetch(self, remote: Remote) -> str | None:
        theirs, copy = f"refs/heads/{remote.branch}", f"refs/turnkeep/fetched/{self.goal}"
        if self.git.attempt("check-ref-format", theirs).status != 0:
            raise BadInput(
                "bad_branch", f"{remote.branch!r} cannot name a git branch.", "Choose another name."
            )
        clear_stale_lock(self.git, copy)
        options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
        fetch = ("fetch", *options, "--no-auto-gc", "--", remote.name, f"+{theirs}:{copy}")
        if self.git.attempt(*fetch).status != 0:
            if self.git.attempt("ls-remote", "--exit-code", "--", remote.name, theirs).status == 2:
                return None
            # The branch may have been created between the two.
            if (fetched := self.git.attempt(*fetch)).status != 0:
                raise _remote_problem(remote, fetched)
        return self.git.commit_at(copy)

    def _push(self, remote: Remote, commit: str) -> Answer:
        refspec = f"{commit}:refs/heads/{remote.branch}"
        return self.git.attempt("push", "--quiet", "--no-follow-tags", "--", remote.name, refspec)

    def _head(self) -> str:
        head = self.git.at(Path(self.origin)).commit_at("HEAD")
        if head is None:
            raise BadInput(
                "no_commit",
                "Workers start from a commit, and this repository has none.",
                "Commit the project, then run the same command again.",
            )
        return head

    def _move(self, old: str | None, new: str) -> None:
        # Moving a branch under a working tree would show there as changes that undo the work.
        if place := self.git.line("for-each-ref", "--format=%(worktreepath)", self._ref):
            raise BadInput(
                "branch_checked_out",
                f"{branch_name(self.goal)} cannot move while it is checked out in {place!r}.",
                "Run `git switch --detach` there, then run the same command again.",
            )
        set_ref(self.git, self._ref, new, old or "")


def _remote_problem(remote: Remote, answer: Answer) -> BadInput:
    return BadInput(
        "remote_failed",
        f"The branch {remote.branch} on the remote cannot be read or written: {answer.reason}",
        "No work is lost. Put right what git reports, then run the same command again.",
    )
