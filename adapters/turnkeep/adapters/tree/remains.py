"""The worktrees and refs that a goal's workers have left in a clone, and removing them."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from turnkeep.adapters.tree import submodules
from turnkeep.adapters.tree.git import Git, records
from turnkeep.adapters.tree.names import shown, unshown
from turnkeep.adapters.tree.places import common_dir, is_top
from turnkeep.adapters.tree.refs import descends
from turnkeep.adapters.tree.scope import ASIDE, outsiders
from turnkeep.core.ports.commits import BY_CHECKS
from turnkeep.core.ports.worktrees import Remains


def find(git: Git, goal: str, folder: Path, tip: str) -> Remains:
    """Another clone's worktrees may be in `folder` too."""
    ours = [
        place
        for place in sorted(folder.glob("*/"))
        if not is_top(place) or common_dir(place) == common_dir(git.folder)
    ]
    layout, spaces = "--format=%(refname) %(objectname)", ("aside", "fetched")
    listed = git.run("for-each-ref", layout, *(f"refs/turnkeep/{it}/{goal}" for it in spaces))
    known = git.commit_at(tip) is not None
    return Remains(
        {shown(str(place)): _unjoined(git.at(place), tip) for place in ours},
        {shown(str(place)): _size(place) for place in ours},
        {
            ref: None if known and descends(git, tip, commit) else commit
            for ref, commit in map(str.split, listed.splitlines())
        },
    )


def remove(git: Git, worktrees: Sequence[str], refs: Sequence[str]) -> None:
    for place in map(unshown, worktrees):
        if _is_linked(Path(place)):
            git.run("worktree", "remove", "--force", place)
        else:
            shutil.rmtree(place)
    git.run("update-ref", "--stdin", stdin="".join(f"delete {ref}\n" for ref in refs))


def _is_linked(place: Path) -> bool:
    """A folder that was moved out of a new worktree's way has no record of its own in git."""
    return is_top(place) and ".left-" not in place.name


def _unjoined(git: Git, tip: str) -> list[str]:
    top = git.folder
    if not _is_linked(top):
        return sorted(map(shown, os.listdir(top)))
    options = ("-z", "--porcelain", "-uall", "--no-renames")
    changed = {record[3:] for record in records(git.run("status", *options))}
    work = sorted(changed - outsiders(changed, top, top)) + submodules.with_own_work(git)
    left_out = records(git.run("ls-files", "-z", "--others", f":(glob)**/{ASIDE}/*/**"))
    work += [path for path in left_out if f"{ASIDE}/{BY_CHECKS}/" not in path]
    if git.attempt("merge-base", "--is-ancestor", "HEAD", tip).status:
        work.append(f"the commit {git.commit_at('HEAD')}")
    return [shown(each) for each in work]


def _size(place: Path) -> int:
    walked = os.walk(place)
    return sum(
        os.lstat(f"{folder}/{name}").st_size for folder, _, names in walked for name in names
    )
