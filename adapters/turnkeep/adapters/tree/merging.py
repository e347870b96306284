"""Moving a worker's worktree to a new tip of the branch, without ever losing what it holds."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from turnkeep.adapters.durable import publish
from turnkeep.adapters.tree.commits import MERGE_JOURNAL, stage, status
from turnkeep.adapters.tree.contents import EXECUTABLE, FILE, mode_of
from turnkeep.adapters.tree.git import Git, records
from turnkeep.adapters.tree.locks import writing
from turnkeep.adapters.tree.places import git_dir
from turnkeep.adapters.tree.refs import descends, set_ref
from turnkeep.adapters.tree.scope import TOOL_CACHES, is_cache

_MARKER = re.compile(rb"(<{7,}|>{7,}) ")


class Journal(NamedTuple):
    """What the last merge needs to be remembered across a crash."""

    undo: str | None = None
    """While files are being rewritten: the commit to go back to."""
    attempt: str = ""
    conflicts: tuple[str, ...] = ()


class Workspace:
    """A worker's worktree, while its agent is not running."""

    def __init__(self, git: Git, directory: Path, goal: str) -> None:
        self._git, self._directory, self._goal = git, directory, goal

    @classmethod
    @contextmanager
    def held(cls, git: Git, goal: str) -> Iterator["Workspace"]:
        directory = git_dir(git.folder)
        assert directory is not None
        with writing(git, directory) as locked:
            for stale in directory.glob("*.lock"):  # No other git works here now.
                stale.unlink()
            yield cls(locked, directory, goal)

    def catch_up(self, tip: str, attempt: str) -> tuple[str, ...]:
        journal = self._read_journal()
        if journal.undo:
            self._replace_with(journal.undo)
        elif journal.conflicts:
            repeated = journal.attempt == attempt
            if left := [path for path in journal.conflicts if repeated or self._has_markers(path)]:
                self._write_journal(Journal(None, attempt, tuple(left)))
                return tuple(left)
            self._write_journal(Journal())
        work = self._snapshot()
        if descends(self._git, work, tip):
            self._point_at(tip)
            return ()
        self._write_journal(Journal(undo=work))
        self._point_at(work)
        conflicts = self._merge(tip)
        self._point_at(tip)
        self._write_journal(Journal(None, attempt, conflicts))
        return conflicts

    def start_afresh(self, tip: str) -> str | None:
        if undo := self._read_journal().undo:
            self._replace_with(undo)
        return self._replace_with(tip)

    def _replace_with(self, commit: str) -> str | None:
        work, ref = self._snapshot(), None
        if not descends(self._git, commit, work):
            # Named by content, so that a repeat makes no second ref.
            tree = self._git.line("rev-parse", f"{work}^{{tree}}")
            ref = f"refs/turnkeep/aside/{self._goal}/{tree[:16]}"
            set_ref(self._git, ref, work)
        self._write_journal(Journal(undo=commit))
        self._point_at(work)
        self._git.run("reset", "--quiet", "--hard", "--no-recurse-submodules", commit)
        self._git.run("clean", "-fdq", *(f"--exclude={name}" for name in TOOL_CACHES))
        self._write_journal(Journal())
        return ref

    def _snapshot(self) -> str:
        """A commit of all that is here, on top of HEAD. It runs no hook and joins no branch."""
        head = self._git.line("rev-parse", "HEAD")
        found = status(self._git)
        stage(
            self._git,
            {path: found[path] for path in found if found[path] != "?" or not is_cache(path)},
        )
        tree = self._git.line("write-tree")
        if tree == self._git.line("rev-parse", "HEAD^{tree}"):
            return head
        return self._git.line("commit-tree", "-p", head, "-m", "Work that has not joined", tree)

    def _point_at(self, commit: str) -> None:
        """Move HEAD alone, leaving any branch or operation that the agent began."""
        if any((self._directory / name).exists() for name in ("rebase-merge", "rebase-apply")):
            self._git.attempt("rebase", "--quit")
        for name in ("MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "CHERRY_PICK_HEAD", "REVERT_HEAD"):
            (self._directory / name).unlink(missing_ok=True)
        self._git.run("update-ref", "--no-deref", "-m", "turnkeep", "HEAD", commit)

    def _merge(self, tip: str) -> tuple[str, ...]:
        settings = ("-c", "rerere.enabled=false", "-c", "maintenance.auto=false")
        options = ("--quiet", "--no-commit", "--no-ff", "--no-autostash", "--no-verify-signatures")
        answer = self._git.attempt(*settings, "merge", *options, "--allow-unrelated-histories", tip)
        if answer.status == 0:
            return ()
        unmerged = records(self._git.run("ls-files", "-z", "--unmerged"))
        conflicts = sorted({record.partition("\t")[2] for record in unmerged})
        if not conflicts:
            raise self._git.refusal(answer)
        stage(self._git, dict.fromkeys(conflicts, "U"))
        return tuple(conflicts)

    def _has_markers(self, path: str) -> bool:
        place = self._git.folder / path
        if mode_of(place) not in (FILE, EXECUTABLE):
            return False
        with place.open("rb") as file:
            return any(map(_MARKER.match, file))

    def _read_journal(self) -> Journal:
        journal = self._directory / MERGE_JOURNAL
        return Journal(*json.loads(journal.read_bytes())) if journal.exists() else Journal()

    def _write_journal(self, journal: Journal) -> None:
        publish(self._directory / MERGE_JOURNAL, json.dumps(journal).encode(), replace=True)
