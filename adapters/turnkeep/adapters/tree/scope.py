"""What is never part of a tree, whatever its ignore rules say."""

import os
from collections.abc import Collection
from pathlib import Path

from turnkeep.adapters.tree.places import find_top, git_dir, prefix_of
from turnkeep.core.model.goal import GOAL_FILE

ASIDE = ".turnkeep-aside"
"""Where files that are left out of a commit are moved to, in a tree's root."""

COPIED = "turnkeep-copied"
"""In a worktree's git directory: the files that came from the person's tree, from the top."""

TOOL_CACHES = frozenset(
    {
        *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis"),
        *(".import_linter_cache", ".ipynb_checkpoints", ".coverage", ".tox", ".nox", ".venv"),
        *("node_modules", ".eslintcache", ".nyc_output", ".parcel-cache", ".turbo", ".gradle"),
        *(".DS_Store", ASIDE),
    }
)
DEPENDENCIES = frozenset({".venv", "node_modules"})
"""The tool folders that running a check does not rewrite."""


def is_dependency(path: str) -> bool:
    tools = TOOL_CACHES.intersection(path.split("/"))
    return bool(tools) and tools <= DEPENDENCIES


def is_cache(path: str) -> bool:
    return not TOOL_CACHES.isdisjoint(path.split("/"))


def copied_files(top: Path) -> list[str]:
    try:
        return os.fsdecode(((git_dir(top) or top) / COPIED).read_bytes()).split("\0")[:-1]
    except FileNotFoundError:
        return []


def outsiders(paths: Collection[str], root: Path, home: Path) -> set[str]:
    """Those of `paths` that are tool caches, the goal file, turnkeep's own state or copied in."""
    found = {GOAL_FILE} if GOAL_FILE in paths else set()
    # Searching all the names at once spares most trees a look at each.
    names = "\0".join(paths)
    if any(cache in names for cache in TOOL_CACHES):
        found.update(path for path in paths if is_cache(path))
    if root in home.parents:
        state = prefix_of(home, root)
        found.update(path for path in paths if path.startswith(state))
    if paths and (top := find_top(root)) and (copied := set(copied_files(top))):
        prefix = prefix_of(root, top)
        found.update(path for path in paths if prefix + path in copied)
    return found
