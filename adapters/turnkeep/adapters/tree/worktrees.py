"""Making a worker's worktree, giving it what the person's tree has, and finding it again."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from turnkeep.adapters.durable import publish
from turnkeep.adapters.home import make_private_folder
from turnkeep.adapters.tree import copied, environments, submodules
from turnkeep.adapters.tree.commits import require_repository
from turnkeep.adapters.tree.git import Git, records
from turnkeep.adapters.tree.names import shown
from turnkeep.adapters.tree.places import common_dir, git_dir, is_top
from turnkeep.adapters.tree.scope import is_cache, is_dependency
from turnkeep.core.base.problem import Refused
from turnkeep.core.model.goal import GOAL_FILE
from turnkeep.core.ports.worktrees import Comparison, Prepared

# Files in the worktree's own git directory.
COMPLETE = "turnkeep-complete"
PREPARED = "turnkeep-prepared"
_SPARSE_PATTERNS = "info/sparse-checkout"

_SPARSE = "core.sparseCheckout"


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


def fill(git: Git, goal: str, source: Git, globs: Sequence[str], home: Path) -> list[str]:
    top = require_repository(source)
    # Git hands the person's sparse checkout on, and would then commit nothing outside it.
    if is_marked(git.folder, _SPARSE_PATTERNS) and git.ask("config", "--bool", _SPARSE) == "true":
        git.run("sparse-checkout", "disable")
    submodules.clone(git, top)
    paths, unmatched = copied.choose(source, top, globs, home)
    copied.bring(git, goal, top, paths)
    return unmatched


def compare(root: Path, source: Git) -> Comparison:
    def own(*listing: str) -> list[str]:
        found = records(source.run(*listing, "--directory", "--no-empty-directory"))
        paths = (path.removesuffix("/") for path in found if path != GOAL_FILE)
        return [path for path in paths if is_dependency(path) or not is_cache(path)]

    def lacking(paths: list[str]) -> list[str]:
        return [shown(path) for path in paths if not os.path.lexists(root / path)]

    ignored, others = own(*copied.IGNORED), own("ls-files", "-z", "--others", "--exclude-standard")
    loading = environments.leading_to(require_repository(source), root, source.environment)
    return Comparison(
        not (ignored or others),
        lacking([*ignored, *filter(is_dependency, others)]),
        lacking([path for path in others if not is_dependency(path)]),
        [shown(str(place).removeprefix(f"{root}/")) for place in loading],
    )


def read_prepared(place: Path) -> Prepared:
    content = (
        ((git_dir(place) or place) / PREPARED).read_bytes() if is_marked(place, PREPARED) else b""
    )
    return Prepared(*json.loads(content or "[]"))


def is_marked(place: Path, name: str) -> bool:
    return (directory := git_dir(place)) is not None and (directory / name).exists()


def mark(place: Path, name: str, content: str = "") -> None:
    publish((git_dir(place) or place) / name, content.encode(), replace=True)
