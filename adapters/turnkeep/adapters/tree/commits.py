"""One commit for a turn, which leaves the person's own changes where they are."""

import shutil
from collections.abc import Callable, Collection
from pathlib import Path

from turnkeep.adapters.tree.git import Git, records, terminated
from turnkeep.adapters.tree.listing import is_disowned
from turnkeep.adapters.tree.locks import writing
from turnkeep.adapters.tree.names import shown
from turnkeep.adapters.tree.places import find_top, git_dir, prefix_of
from turnkeep.adapters.tree.scope import outsiders
from turnkeep.core.base.problem import BadInput
from turnkeep.core.ports.tree import TURN_TRAILER

RECENT_COMMITS = 2000
"""How far back a turn's commit is looked for, so that the cost does not grow with history."""

_UNFINISHED = {
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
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


def require_identity(git: Git) -> None:
    if any(git.attempt("var", f"GIT_{role}_IDENT").status for role in ("AUTHOR", "COMMITTER")):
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


def commit_turn(
    git: Git, home: Path, turn: str, message: str, spared: Collection[str]
) -> str | None:
    top = require_repository(git)
    directory = git_dir(top) or top
    with writing(git, directory) as git:
        if made := find_turn(git, turn, "HEAD"):
            return made
        prefix = prefix_of(git.folder, top)
        found = changes(git, top, home)
        ours = {prefix + path: found[path] for path in found if shown(path) not in spared}
        if not ours:
            return None
        require_identity(git)
        _require_nothing_unfinished(git, directory)
        text = f"{message.replace(chr(0), '').strip() or turn}\n\n{TURN_TRAILER}: {turn}\n"
        return _commit(git.at(top), directory, ours, text)


def _commit(git: Git, directory: Path, ours: dict[str, str], message: str) -> str | None:
    # Staging comes first, so that the real index agrees with the commit wherever a crash falls.
    stage(git, ours)
    index = directory / "turnkeep-index"
    index.with_suffix(".lock").unlink(missing_ok=True)
    shutil.copy2(directory / "index", index)
    try:
        if not _unstage(git, index, lambda path: path not in ours):
            return None
        options = ("--quiet", "--cleanup=whitespace", "--file=-")
        answer = git.attempt("commit", *options, stdin=message, index=index)
    finally:
        index.unlink(missing_ok=True)
    if answer.status != 0:
        raise BadInput(
            "commit_refused",
            f"git or one of its hooks refused the commit: {answer.reason}",
            "The work is still in the tree. Put that right, then run the same command again.",
        )
    _unstage(git, None, ours.__contains__)  # A hook may have reformatted what was staged.
    return git.commit_at("HEAD")


def _unstage(git: Git, index: Path | None, chosen: Callable[[str], bool]) -> bool:
    """Make the index agree with HEAD on the chosen paths. Says whether others still differ."""
    head = git.commit_at("HEAD") or git.line("hash-object", "-t", "tree", "--stdin")
    options = ("--cached", "-z", "--no-renames", "--ignore-submodules=none")
    fields = records(git.run("diff-index", *options, head, "--", index=index))
    before = []
    for about, path in zip(fields[::2], fields[1::2], strict=True):
        mode, _, blob, *_ = about.removeprefix(":").split()
        if chosen(path):
            before.append(f"{mode} {blob}\t{path}")
    if before:
        git.run("update-index", "-z", "--index-info", stdin=terminated(before), index=index)
    return len(before) < len(fields) // 2


def _require_nothing_unfinished(git: Git, directory: Path) -> None:
    for marker, operation in _UNFINISHED.items():
        if (directory / marker).exists():
            raise BadInput(
                "git_operation_unfinished",
                f"A git {operation} is under way in {shown(str(git.folder))}.",
                f"Finish it, or run `git {operation} --abort`; then run the same command again.",
            )
