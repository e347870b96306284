"""Git's index: how it differs from HEAD and from the disk, and changing it."""

import errno
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from turnkeep.adapters.tree.git import Git, records, terminated
from turnkeep.adapters.tree.names import shell_word
from turnkeep.core.base.problem import BadInput

LOCK_SECONDS = 60
"""An `index.lock` is waited for until it is this old."""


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


def staged(
    git: Git, index: Path | None = None, tree: str | None = None
) -> dict[str, tuple[str, str]]:
    """Where the index differs from HEAD, or from `tree`: that entry, and the index's."""
    options = ("--cached", "-z", "--no-renames", "--ignore-submodules=none")
    fields = records(git.run("diff-index", *options, tree or head_tree(git), "--", index=index))
    found = {}
    for about, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, mode, old_blob, blob, _ = about.removeprefix(":").split()
        found[path] = f"{old_mode} {old_blob}", f"{mode} {blob}"
    return found


class Differing(NamedTuple):
    chosen: int
    others: int


def unstage(
    git: Git, index: Path | None, chosen: Callable[[str], bool], tree: str | None = None
) -> Differing:
    """Make the index agree with HEAD, or with `tree`, on the chosen paths."""
    differing = staged(git, index, tree)
    before = [f"{old}\t{path}" for path, (old, _) in differing.items() if chosen(path)]
    if before:
        git.run("update-index", "-z", "--index-info", stdin=terminated(before), index=index)
    return Differing(len(before), len(differing) - len(before))


def head_tree(git: Git) -> str:
    return git.commit_at("HEAD") or git.line("hash-object", "-t", "tree", "--stdin")


def patiently(directory: Path, change_index: Callable[[], object]) -> None:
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


def is_writable(directory: Path) -> bool:
    """Only trying shows it: a sandbox's rules are not in a folder's permissions."""
    try:
        tempfile.TemporaryFile(dir=directory).close()
    except OSError as error:
        return error.errno not in (errno.EROFS, errno.EACCES, errno.EPERM)
    return True
