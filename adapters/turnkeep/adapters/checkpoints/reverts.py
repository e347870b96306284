"""Commits that take a turn back. Like `git revert`, they run no pre-commit or commit-msg hook."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from turnkeep.adapters.spelling import aliases
from turnkeep.adapters.tree.git import Git, records, terminated
from turnkeep.adapters.tree.locks import writing
from turnkeep.adapters.tree.names import shown
from turnkeep.adapters.tree.places import find_top, git_dir, prefix_of
from turnkeep.adapters.tree.refs import RECENT
from turnkeep.core.base.problem import BadInput
from turnkeep.core.model.ids import branch_name
from turnkeep.core.ports.tree import TURN_TRAILER

if TYPE_CHECKING:
    from turnkeep.core.ports.restoring import Reverted

_UNDO_TRAILER = "Turnkeep-Undo"


def commit_undo(git: Git, turn: str, message: str, paths: Sequence[str]) -> str | None:
    if (top := find_top(git.folder)) is None or git.commit_at("HEAD") is None:
        return None
    directory, prefix = git_dir(top) or top, prefix_of(git.folder, top)
    with writing(git.at(top), directory) as git:
        if made := _with_trailer(git, _UNDO_TRAILER, turn):
            return made[0]
        _require_nothing_unfinished(directory)
        index = directory / "turnkeep-undo-index"
        Path(f"{index}.lock").unlink(missing_ok=True)
        try:
            git.run("read-tree", "HEAD", index=index)
            tracked = set(records(git.run("ls-files", "-z", index=index)))
            ours = [prefix + path for path in paths]
            ours = [path for path in ours if path in tracked or _was_tracked(git, path)]
            # Deletions go first, since a file may give way to a folder. The real index comes
            # before the commit, so that it agrees with it wherever a crash falls.
            gone = {path for path in ours if not _is_file(top, path)} | aliases(top, ours)
            for each in index, None:
                update = ("update-index", "-z", "--add", "--replace")
                git.run(*update, "--force-remove", "--stdin", stdin=terminated(gone), index=each)
                git.run(*update, "--stdin", stdin=terminated({*ours} - gone), index=each)
            return _commit(git, turn, message, index)
        finally:
            index.unlink(missing_ok=True)


def revert(git: Git, turn: str, commit: str, message: str) -> "Reverted":
    from turnkeep.core.ports.restoring import Reverted

    top = find_top(git.folder) or git.folder
    with writing(git.at(top), git_dir(top) or top) as git:
        if made := _with_trailer(git, _UNDO_TRAILER, turn):
            return Reverted(made[0], [], is_new=False)
        commits = _with_trailer(git, TURN_TRAILER, turn) or [commit]
        answer = git.attempt("-c", "rerere.enabled=false", "revert", "--no-commit", *commits)
        unmerged = records(git.run("ls-files", "-z", "--unmerged"))
        git.run("revert", "--quit")
        if answer.status == 0:
            return Reverted(_commit(git, turn, message, None), [])
        git.run("reset", "--quiet", "--hard", "--no-recurse-submodules")
        if not unmerged:
            raise git.refusal(answer)
        return Reverted(None, sorted({shown(each.partition("\t")[2]) for each in unmerged}))


def reverted(git: Git, goal: str, commits: Sequence[str]) -> list[str]:
    if find_top(git.folder) is None:
        return []
    tips, found = ("HEAD", f"refs/heads/{branch_name(goal)}"), []
    for commit in commits:
        said = _log(git, "%b", *tips, f"^{commit}")
        if any(f"This reverts commit {commit}" in body for body in said):
            found.append(commit)
    return found


def _commit(git: Git, turn: str, message: str, index: Path | None) -> str | None:
    if not git.run("diff-index", "--cached", "--name-only", "HEAD", "--", index=index):
        return None
    options = ("--quiet", "--no-verify", "--cleanup=whitespace", "--file=-")
    git.run("commit", *options, stdin=f"{message}\n\n{_UNDO_TRAILER}: {turn}\n", index=index)
    return git.commit_at("HEAD")


def _with_trailer(git: Git, trailer: str, turn: str) -> list[str]:
    """Newest first. A turn that joined in two parts has a `+` and more after its id."""
    logged = (
        each.split() for each in _log(git, f"%H%n%(trailers:key={trailer},valueonly)", "HEAD")
    )
    return [commit for commit, *turns in logged if turn in (t.partition("+")[0] for t in turns)]


def _log(git: Git, layout: str, *revisions: str) -> list[str]:
    options = ("-z", "--no-show-signature", "--ignore-missing", RECENT, f"--format={layout}")
    return records(git.run("log", *options, *revisions, "--"))


def _was_tracked(git: Git, path: str) -> bool:
    """As a file: the history of a folder of that name does not count."""
    options = ("-z", "-1", "--format=", "--name-only", "--no-renames", "--no-show-signature")
    listed = git.run("log", *options, "--diff-filter=D", "HEAD", "--", f":(literal){path}")
    return path in records(listed)


def _is_file(top: Path, path: str) -> bool:
    place = top / path
    return place.parent.resolve() == place.parent and (place.is_symlink() or place.is_file())


def _require_nothing_unfinished(directory: Path) -> None:
    from turnkeep.adapters.tree.commits import unfinished

    if command := unfinished(directory):
        raise BadInput(
            "git_operation_unfinished",
            f"The undo cannot be committed while a git {command} is under way.",
            "Finish or abort that, as `git status` says; then run the same command again.",
        )
