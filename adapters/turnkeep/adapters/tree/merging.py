"""Moving a worker's worktree to a new tip of the branch, without ever losing what it holds."""

import json
import os
import re
from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from turnkeep.adapters.durable import publish
from turnkeep.adapters.tree import copied, submodules
from turnkeep.adapters.tree.commits import MERGE_JOURNAL
from turnkeep.adapters.tree.contents import EXECUTABLE, FILE, mode_of
from turnkeep.adapters.tree.git import Git, records, terminated
from turnkeep.adapters.tree.index import stage, status
from turnkeep.adapters.tree.locks import writing
from turnkeep.adapters.tree.places import git_dir
from turnkeep.adapters.tree.refs import descends, set_ref
from turnkeep.adapters.tree.scope import TOOL_CACHES, is_cache
from turnkeep.core.model.ids import branch_name
from turnkeep.core.ports.branches import SharedWork

_MARKER = re.compile(rb"(<{7,}|>{7,}) ")
_MAX_PACK_BYTES = 4 * 1024 * 1024


class Journal(NamedTuple):
    """What the last merge needs to be remembered across a crash."""

    undo: str | None = None
    """While files are being rewritten: the commit to go back to."""
    attempt: str = ""
    conflicts: tuple[str, ...] = ()
    ahead: str | None = None
    """A tree that is merged in, though the branch does not hold it yet."""
    before: str = ""
    after: str = ""
    """The worker's own commit, and the tree that this merge made of it."""


def tree_of(git: Git, commit: str) -> str:
    return git.line("rev-parse", f"{commit}^{{tree}}")


def shared_work(git: Git, beyond: str | None) -> SharedWork:
    tree = git.line("write-tree")
    if beyond is None:
        return SharedWork(tree)
    wanted = f"{tree}\n^{beyond}^{{tree}}\n"
    pack = os.fsencode(git.run("pack-objects", "--quiet", "--revs", "--stdout", stdin=wanted))
    return SharedWork(tree, b64encode(pack).decode() if len(pack) <= _MAX_PACK_BYTES else None)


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

    def catch_up(self, tip: str, attempt: str, ahead: SharedWork | None) -> tuple[str, ...]:
        journal = self._read_journal()
        if journal.ahead and journal.ahead == (ahead.tree if ahead else tree_of(self._git, tip)):
            if ahead is None:  # It has joined.
                self._point_at(tip)
                self._write_journal(Journal())
            else:
                self._snapshot()
            return ()
        self._go_back(journal)
        if journal.conflicts:
            repeated = journal.attempt == attempt
            if left := [path for path in journal.conflicts if repeated or self._has_markers(path)]:
                self._write_journal(Journal(None, attempt, tuple(left)))
                return tuple(left)
            self._write_journal(Journal())
        work = self._snapshot()
        if ahead is not None:
            return self._merge_ahead(work, tip, ahead)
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
        self._go_back(self._read_journal())
        return self._replace_with(tip)

    def _merge_ahead(self, work: str, tip: str, ahead: SharedWork) -> tuple[str, ...]:
        if ahead.pack is not None:
            self._git.attempt("unpack-objects", "-q", stdin=os.fsdecode(b64decode(ahead.pack)))
        # On top of the tip, so that the merge is the one that will be due once they have joined.
        made = self._git.attempt("commit-tree", "-p", tip, "-m", "The turns ahead", ahead.tree)
        if made.status != 0:
            return (ahead.tree,)
        self._write_journal(Journal(undo=work))
        self._point_at(work)
        if conflicts := self._merge(base := made.output.strip()):
            self._reset(work)
            return conflicts
        self._point_at(base)
        after = self._git.line("write-tree")
        self._write_journal(Journal(ahead=ahead.tree, before=work, after=after))
        return ()

    def _go_back(self, journal: Journal) -> None:
        """To the worker's own work, with what has been edited since it was merged."""
        if journal.undo:
            self._replace_with(journal.undo)
        elif journal.ahead:
            edited = tree_of(self._git, self._snapshot())
            own = journal.before
            if edited != journal.after:
                own = self._with_edits(own, journal.after, edited)
            self._reset(own)

    def _with_edits(self, own: str, merged: str, edited: str) -> str:
        """A commit on top of `own`. Where an edit overlaps the others' work, the edit wins."""
        base = self._commit(merged, own)
        self._point_at(self._commit(edited, base))
        self._write_journal(Journal(undo=self._commit(edited, own)))
        self._merge(self._commit(f"{own}^{{tree}}", base), "--strategy-option=ours")
        return self._commit(self._git.line("write-tree"), own)

    def _reset(self, commit: str) -> None:
        """Only once the index holds all that is here, and none of it is wanted."""
        self._write_journal(Journal(undo=commit))
        self._point_at(commit)
        self._git.run("reset", "--quiet", "--hard", "--no-recurse-submodules", commit)
        submodules.follow(self._git)
        self._write_journal(Journal())

    def _commit(self, tree: str, parent: str) -> str:
        return self._git.line("commit-tree", "-p", parent, "-m", "Work that has not joined", tree)

    def keep(self, paths: Sequence[str]) -> str | None:
        """As `start_afresh` would, but only these paths, and with no change to a file."""
        if (journal := self._read_journal()).ahead:  # HEAD holds work that may never join.
            return self._set_aside(journal.before)
        index = self._directory / "turnkeep-index"
        self._git.run("read-tree", "HEAD", index=index)
        update, private = ("update-index", "-z"), copied.withdraw(self._git, self._goal)
        self._git.run(*update, "--force-remove", "--stdin", stdin=terminated(private), index=index)
        options = ("--add", "--remove", "--replace", "--stdin")
        self._git.run(*update, *options, stdin=terminated(paths), index=index)
        tree = self._git.run("write-tree", index=index).strip()
        head, before = self._git.run("rev-parse", "HEAD", "HEAD^{tree}").split()
        work = head if tree == before else self._commit(tree, head)
        index.unlink()
        joined = descends(self._git, f"refs/heads/{branch_name(self._goal)}", work)
        return None if joined else self._set_aside(work)

    def take_up(self, ref: str) -> bool:
        if (work := self._git.commit_at(ref)) is None:
            return False
        self._go_back(self._read_journal())
        if (head := self._snapshot()) == self._git.commit_at("HEAD"):
            self._write_journal(Journal(undo=head))
            conflicts = self._merge(work)
            self._point_at(head)
            self._write_journal(Journal(conflicts=conflicts))
        return True

    def _set_aside(self, work: str) -> str:
        # Named by content, so that a repeat makes no second ref.
        tree = tree_of(self._git, work)
        set_ref(self._git, ref := f"refs/turnkeep/aside/{self._goal}/{tree[:16]}", work)
        return ref

    def _replace_with(self, commit: str) -> str | None:
        work = self._snapshot()
        ref = None if descends(self._git, commit, work) else self._set_aside(work)
        self._write_journal(Journal(undo=commit))
        self._point_at(work)
        self._git.run("reset", "--quiet", "--hard", "--no-recurse-submodules", commit)
        spared = (*TOOL_CACHES, *copied.unignored(self._git))
        self._git.run("clean", "-fdq", *(f"--exclude={name}" for name in spared))
        submodules.follow(self._git, stash=True)
        self._write_journal(Journal())
        return ref

    def _snapshot(self) -> str:
        """A commit of all that is here, on top of HEAD. It runs no hook and joins no branch."""
        private = copied.withdraw(self._git, self._goal)
        head, before = self._git.run("rev-parse", "HEAD", "HEAD^{tree}").split()
        found = {path: letter for path, letter in status(self._git).items() if path not in private}
        stage(
            self._git,
            {path: found[path] for path in found if found[path] != "?" or not is_cache(path)},
        )
        tree = self._git.line("write-tree")
        return head if tree == before else self._commit(tree, head)

    def _point_at(self, commit: str) -> None:
        """Move HEAD alone, leaving any branch or operation that the agent began."""
        if any((self._directory / name).exists() for name in ("rebase-merge", "rebase-apply")):
            self._git.attempt("rebase", "--quit")
        for name in ("MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "CHERRY_PICK_HEAD", "REVERT_HEAD"):
            (self._directory / name).unlink(missing_ok=True)
        self._git.run("update-ref", "--no-deref", "-m", "turnkeep", "HEAD", commit)

    def _merge(self, tip: str, *how: str) -> tuple[str, ...]:
        settings = ("-c", "rerere.enabled=false", "-c", "maintenance.auto=false")
        options = ("--quiet", "--no-commit", "--no-ff", "--no-autostash", "--no-verify-signatures")
        answer = self._git.attempt(
            *settings, "merge", *options, *how, "--allow-unrelated-histories", tip
        )
        if answer.status == 0:
            submodules.follow(self._git)
            return ()
        unmerged = records(self._git.run("ls-files", "-z", "--unmerged"))
        conflicts = sorted({record.partition("\t")[2] for record in unmerged})
        if not conflicts:
            raise self._git.refusal(answer)
        stage(self._git, dict.fromkeys(conflicts, "U"))
        submodules.follow(self._git)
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
