"""Making a worker's worktree, and finding it again."""

import os
from pathlib import Path

from turnkeep.adapters.durable import publish
from turnkeep.adapters.home import make_private_folder
from turnkeep.adapters.tree.git import Git
from turnkeep.adapters.tree.names import shown
from turnkeep.adapters.tree.places import common_dir, git_dir, is_top
from turnkeep.core.base.problem import Refused

# Files in the worktree's own git directory.
COMPLETE = "turnkeep-complete"
PREPARED = "turnkeep-prepared"


def ensure(git: Git, place: Path, tip: str) -> None:
    if place.exists() and not is_top(place):
        git.attempt("worktree", "repair", str(place))  # The project may have moved.
    if is_top(place) and common_dir(place) != common_dir(git.folder):
        raise Refused(
            "worktree_taken",
            f"{shown(str(place))} belongs to a worker of the same name in another clone.",
            "Give this clone's workers another name with --agent.",
        )
    if is_marked(place, COMPLETE):
        return
    if place.exists():  # Half made, or cut off from its repository. It might hold work.
        place.rename(place.with_name(f"{place.name}.left-{os.urandom(4).hex()}"))
    make_private_folder(place.parent)
    # Forcing twice takes over git's record of a worktree that was here.
    git.run("worktree", "add", "--quiet", "--force", "--force", "--detach", str(place), tip)
    mark(place, COMPLETE)


def is_marked(place: Path, name: str) -> bool:
    return (directory := git_dir(place)) is not None and (directory / name).exists()


def mark(place: Path, name: str) -> None:
    publish((git_dir(place) or place) / name, b"", replace=True)
