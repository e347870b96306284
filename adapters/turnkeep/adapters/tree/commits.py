"""One commit for a turn, which leaves the person's own changes where they are."""

import errno
import json
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Collection, Mapping, Sequence, Set
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from turnkeep.adapters.tree.git import Git, records, terminated
from turnkeep.adapters.tree.listing import is_disowned
from turnkeep.adapters.tree.locks import writing
from turnkeep.adapters.tree.names import shell_word, shown, unshown
from turnkeep.adapters.tree.places import common_dir, find_top, git_dir, prefix_of
from turnkeep.adapters.tree.refs import is_published
from turnkeep.adapters.tree.scope import copied_files, outsiders
from turnkeep.core.base.problem import BadInput
from turnkeep.core.ports.commits import Committed
from turnkeep.core.ports.tree import TURN_TRAILER

RECENT_COMMITS = 2000
"""How far back a turn's commit is looked for, so that the cost does not grow with history."""

LOCK_SECONDS = 60
"""An `index.lock` is waited for until it is this old."""
MERGE_JOURNAL = "turnkeep-merge.json"

_UNFINISHED = {
    "rebase-apply/applying": "am",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}


def require_repository(git: Git) -> Path:
    """The top of the working tree."""
    top = find_top(git.folder)
    if top is None or is_disowned(git, top):
        raise BadInput(
            "not_a_repository",
            f"`commit = true` needs git, and {shown(str(git.folder))} is not in a repository.",
            "Run `git init` there, or set `commit = false` and apply the goal again.",
        )
    return top


def has_identity(git: Git) -> bool:
    return not any(git.attempt("var", f"GIT_{who}_IDENT").status for who in ("AUTHOR", "COMMITTER"))


def require_identity(git: Git) -> None:
    if not has_identity(git):
        raise BadInput(
            "git_identity_missing",
            f"git has no name and email to commit with in {shown(str(git.folder))}.",
            "Set them with `git config user.name NAME` and `git config user.email ADDRESS`.",
        )


def status(git: Git) -> dict[str, str]:
    """Each path in git's folder that differs from HEAD, with its status letter for the disk.

    The paths are relative to the top of the working tree.
    """
    options = ("--porcelain", "-z", "-uall", "--no-renames", "--ignore-submodules=dirty")
    return {
        record[3:]: record[1]
        for record in records(git.run("status", *options, "--", "."))
        if not record.endswith("/")  # A nested repository has commits of its own.
    }


def stage(git: Git, letters: dict[str, str]) -> None:
    if deleted := terminated(path for path in letters if letters[path] == "D"):
        git.run("update-index", "--force-remove", "-z", "--stdin", stdin=deleted)
    if written := terminated(path for path in letters if letters[path] not in "D "):
        git.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=written)


def changes(git: Git, top: Path, home: Path) -> dict[str, str]:
    """The status of the tree's own files, relative to git's folder."""
    prefix = prefix_of(git.folder, top)
    found = {path.removeprefix(prefix): letter for path, letter in status(git).items()}
    for path in outsiders(found, git.folder, home):
        del found[path]
    return found


def find_turn(git: Git, turn: str, tip: str) -> str | None:
    """The commit with the turn's trailer, among those that lead to `tip`."""
    layout = f"--format=%H%n%(trailers:key={TURN_TRAILER},valueonly)"
    options = ("-z", "--no-show-signature", "--ignore-missing", f"-{RECENT_COMMITS}", layout)
    for record in records(git.run("log", *options, tip, "--")):
        commit, *turns = record.split("\n")
        if turn in turns:
            return commit
    return None


def unfinished(directory: Path) -> str | None:
    """The git command that is under way, unless it is a merge of turnkeep's own that crashed."""
    found = next((name for mark, name in _UNFINISHED.items() if (directory / mark).exists()), None)
    with suppress(OSError):
        if found and json.loads((directory / MERGE_JOURNAL).read_bytes())[0]:
            return None
    return found


def commit_turns(
    git: Git, turns: Sequence[str], message: str, paths: Collection[str], unstage: Collection[str]
) -> Committed:
    top = require_repository(git)
    directory, prefix = git_dir(top) or top, prefix_of(git.folder, top)
    with writing(git.at(top), directory) as git:
        made, found = find_turn(git, turns[-1], "HEAD"), status(git)
        # A path that git does not list is ignored, and has been allowed.
        ours = {path: found.get(path, "?") for path in (prefix + unshown(each) for each in paths)}
        left_out = {prefix + unshown(each) for each in unstage}
        left_out = {path for path in left_out if found.get(path, "?") != "?"}
        if not (ours or left_out):
            return Committed(made)
        if not (_is_writable(directory) and _is_writable(common_dir(top) or top)):
            return Committed(made, read_only=bool(ours))
        require_identity(git)
        trailers = "".join(f"{TURN_TRAILER}: {turn}\n" for turn in turns)
        text = f"{message.replace(chr(0), '').strip() or turns[-1]}\n\n{trailers}"
        amend = made is not None and _is_private_head(git, made)
        try:
            _patiently(directory, lambda: _unstage(git, None, left_out.__contains__))
            # Staging comes first, so that the index agrees with the commit wherever a crash falls.
            _patiently(directory, lambda: stage(git, ours))
            try:
                others = {*found, *copied_files(top)} - ours.keys()
                changed = _commit(git, directory, ours, others, text, amend)
            finally:  # A hook may have reformatted what was staged, or refused it.
                _patiently(directory, lambda: _unstage(git, None, ours.__contains__))
        except BadInput as refusal:
            return Committed(refusal=refusal.message)
        return Committed(git.commit_at("HEAD") if changed else made)


def take_back(git: Git, commit: str) -> None:
    top = require_repository(git)
    with writing(git.at(top), git_dir(top) or top) as git:
        if _is_private_head(git, commit):
            parent = git.commit_at(f"{commit}^")
            git.run(
                "update-ref",
                "-m",
                "turnkeep",
                *(("HEAD", parent) if parent else ("-d", "HEAD")),
                commit,
            )


def _is_private_head(git: Git, commit: str) -> bool:
    return commit == git.commit_at("HEAD") and not is_published(git, commit)


def _commit(
    git: Git, directory: Path, ours: Collection[str], others: Set[str], message: str, amend: bool
) -> bool:
    """Through an index of its own, which lacks what the person has staged."""
    index, before = directory / "turnkeep-index", _head_tree(git)
    index.with_suffix(".lock").unlink(missing_ok=True)
    if not ours or not (directory / "index").exists():
        return False
    shutil.copy2(directory / "index", index)
    try:
        if not _unstage(git, index, lambda path: path not in ours).others:
            return False
        again = ("--amend", "--allow-empty")
        options = ("--quiet", "--cleanup=whitespace", "--file=-", *(again if amend else ()))
        answer = git.attempt("commit", *options, stdin=message, index=index)
        if answer.status != 0:
            raise BadInput("commit_refused", answer.complaint or answer.reason, "")
        # A hook that runs `git add -A` brings in all that was kept out.
        if _unstage(git, index, others.__contains__, before).chosen:
            no_hooks = ("-c", "core.hooksPath=/dev/null")
            git.run(
                *no_hooks,
                "commit",
                "--quiet",
                "--no-edit",
                "--cleanup=whitespace",
                *again,
                index=index,
            )
    finally:
        index.unlink(missing_ok=True)
    return True


class _Differing(NamedTuple):
    chosen: int
    others: int


def _unstage(
    git: Git, index: Path | None, chosen: Callable[[str], bool], tree: str | None = None
) -> _Differing:
    """Make the index agree with HEAD, or with `tree`, on the chosen paths."""
    differing = staged(git, index, tree)
    before = [f"{old}\t{path}" for path, (old, _) in differing.items() if chosen(path)]
    if before:
        git.run("update-index", "-z", "--index-info", stdin=terminated(before), index=index)
    return _Differing(len(before), len(differing) - len(before))


def staged(
    git: Git, index: Path | None = None, tree: str | None = None
) -> dict[str, tuple[str, str]]:
    """Where the index differs from HEAD, or from `tree`: that entry, and the index's."""
    options = ("--cached", "-z", "--no-renames", "--ignore-submodules=none")
    fields = records(git.run("diff-index", *options, tree or _head_tree(git), "--", index=index))
    found = {}
    for about, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, mode, old_blob, blob, _ = about.removeprefix(":").split()
        found[path] = f"{old_mode} {old_blob}", f"{mode} {blob}"
    return found


def restore_index(git: Git, entries: Mapping[str, str | None]) -> None:
    top = require_repository(git)
    directory, prefix = git_dir(top) or top, prefix_of(git.folder, top)
    if not _is_writable(directory):
        return
    with writing(git.at(top), directory) as git:
        now, on_disk, lines = staged(git), status(git), []
        for name, entry in entries.items():
            path = os.path.normpath(prefix + unshown(name))
            if path in now and on_disk.get(path, " ") not in " ?":
                continue
            if entry is None and path in now:
                lines.append(f"{now[path][0]}\t{path}")
            elif entry and _can_be_staged(git, entry):
                lines.append(f"{entry}\t{path}")
        update = ("update-index", "-z", "--index-info")
        _patiently(directory, lambda: git.run(*update, stdin=terminated(lines)))


def _can_be_staged(git: Git, entry: str) -> bool:
    """It is a deletion, or its content has not been pruned."""
    mode, blob = entry.split()
    return not int(mode) or git.attempt("cat-file", "-e", blob).status == 0


def _head_tree(git: Git) -> str:
    return git.commit_at("HEAD") or git.line("hash-object", "-t", "tree", "--stdin")


def _patiently(directory: Path, change_index: Callable[[], object]) -> None:
    """An editor or a prompt that runs git holds the index for a moment."""
    lock, deadline = directory / "index.lock", time.monotonic() + LOCK_SECONDS
    while True:
        try:
            change_index()
        except BadInput as refusal:
            if lock.name not in refusal.message:
                raise
            if time.monotonic() > deadline or _age(lock) > LOCK_SECONDS:
                advice = f"If no git is running there, run:\n  rm {shell_word(lock)}"
                raise BadInput("git_busy", f"git's index stays locked. {advice}", "") from refusal
            time.sleep(0.1)
        else:
            return


def _age(path: Path) -> float:
    try:
        return time.time() - path.stat().st_mtime
    except OSError:
        return 0


def _is_writable(directory: Path) -> bool:
    """Only trying shows it: a sandbox's rules are not in a folder's permissions."""
    try:
        tempfile.TemporaryFile(dir=directory).close()
    except OSError as error:
        return error.errno not in (errno.EROFS, errno.EACCES, errno.EPERM)
    return True
