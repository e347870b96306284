"""One commit for a turn, which leaves the person's own changes where they are."""

import json
import os
import shutil
from collections.abc import Collection, Mapping, Sequence, Set
from contextlib import suppress
from pathlib import Path

from turnkeep.adapters.tree.git import Git, records, terminated
from turnkeep.adapters.tree.index import (
    head_tree,
    is_writable,
    patiently,
    stage,
    staged,
    status,
    unstage,
)
from turnkeep.adapters.tree.listing import is_disowned
from turnkeep.adapters.tree.locks import writing
from turnkeep.adapters.tree.names import shown, unshown
from turnkeep.adapters.tree.places import common_dir, find_top, git_dir, prefix_of
from turnkeep.adapters.tree.refs import RECENT, is_published
from turnkeep.adapters.tree.scope import copied_files, outsiders
from turnkeep.core.base.problem import BadInput
from turnkeep.core.ports.commits import Committed
from turnkeep.core.ports.tree import TURN_TRAILER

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
    options = ("-z", "--no-show-signature", "--ignore-missing", RECENT, layout)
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
    git: Git, turns: Sequence[str], message: str, paths: Collection[str], kept_out: Collection[str]
) -> Committed:
    top = require_repository(git)
    directory, prefix = git_dir(top) or top, prefix_of(git.folder, top)
    with writing(git.at(top), directory) as git:
        made, found = find_turn(git, turns[-1], "HEAD"), status(git)
        # A path that git does not list is ignored, and has been allowed.
        ours = {path: found.get(path, "?") for path in (prefix + unshown(each) for each in paths)}
        left_out = {prefix + unshown(each) for each in kept_out}
        left_out = {path for path in left_out if found.get(path, "?") != "?"}
        if not (ours or left_out):
            return Committed(made)
        if not (is_writable(directory) and is_writable(common_dir(top) or top)):
            return Committed(made, read_only=bool(ours))
        require_identity(git)
        trailers = "".join(f"{TURN_TRAILER}: {turn}\n" for turn in turns)
        text = f"{message.replace(chr(0), '').strip() or turns[-1]}\n\n{trailers}"
        amend = made is not None and _is_private_head(git, made)
        try:
            if left_out:
                patiently(directory, lambda: unstage(git, None, left_out.__contains__))
            # Staging comes first, so that the index agrees with the commit wherever a crash falls.
            patiently(directory, lambda: stage(git, ours))
            try:
                others = {*found, *copied_files(top)} - ours.keys()
                changed = _commit(git, directory, ours, others, text, amend)
            finally:  # A hook may have reformatted what was staged, or refused it.
                patiently(directory, lambda: unstage(git, None, ours.__contains__))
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
    if not ours or not (directory / "index").exists():
        return False
    index, before = directory / "turnkeep-index", head_tree(git)
    index.with_suffix(".lock").unlink(missing_ok=True)
    shutil.copy2(directory / "index", index)
    try:
        if not unstage(git, index, lambda path: path not in ours, before).others:
            return False
        again = ("--amend", "--allow-empty")
        options = ("--quiet", "--cleanup=whitespace", "--file=-", *(again if amend else ()))
        answer = git.attempt("commit", *options, stdin=message, index=index)
        if answer.status != 0:
            raise BadInput("commit_refused", answer.complaint or answer.reason, "")
        # A hook that runs `git add -A` brings in all that was kept out.
        if unstage(git, index, others.__contains__, before).chosen:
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


def restore_index(git: Git, entries: Mapping[str, str | None]) -> None:
    top = require_repository(git)
    directory, prefix = git_dir(top) or top, prefix_of(git.folder, top)
    if not is_writable(directory):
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
        patiently(directory, lambda: git.run(*update, stdin=terminated(lines)))


def _can_be_staged(git: Git, entry: str) -> bool:
    """It is a deletion, or its content has not been pruned."""
    mode, blob = entry.split()
    return not int(mode) or git.attempt("cat-file", "-e", blob).status == 0
