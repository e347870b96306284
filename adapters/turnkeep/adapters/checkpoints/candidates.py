"""The names of a tree's files and its ignore rules, without a look at any file.

The fingerprint's listing also asks whether each file has changed, which a checkpoint's own index
answers, and which would double the cost.
"""

import os
from collections.abc import Collection, Iterable
from typing import NamedTuple

from turnkeep.adapters.tree.git import Git, records
from turnkeep.adapters.tree.listing import clone_rules, inherited_rules, is_disowned
from turnkeep.adapters.tree.patterns import Ignoring, read_rules
from turnkeep.adapters.tree.places import find_top, is_top
from turnkeep.adapters.tree.scope import TOOL_CACHES
from turnkeep.adapters.tree.walk import walk

_RULES_FILE = ".gitignore"


class Candidates(NamedTuple):
    paths: set[str]
    """Those that git tracks may be gone, or be submodules."""
    untracked: set[str]
    rules: list[str]
    prefix: str


def candidates(git: Git) -> Candidates:
    top = find_top(git.folder)
    if top is None or is_disowned(git, top):
        walked = walk(git.folder, [])
        return Candidates(set(walked.files), set(walked.files), walked.rules, "")
    found = Candidates(set(), set(), *inherited_rules(git, top))
    _add_repository(git, "", found)
    return found


def add_nested(git: Git, found: Candidates, unknown: Iterable[str]) -> None:
    """Put the files of nested repositories and submodules in the place of their folders."""
    for path in [path for path in unknown if os.path.exists(f"{git.folder}/{path}/.git")]:
        place = git.folder / path
        if is_top(place) and not place.is_symlink():
            found.paths.discard(path)
            found.rules.extend(clone_rules(place, f"{found.prefix}{path}/"))
            add_nested(git, found, _add_repository(git.at(place), f"{path}/", found))


def ignored_by(rules: list[str], prefix: str, paths: Collection[str]) -> set[str]:
    if not rules or not paths:
        return set()
    ignoring, folders = Ignoring(rules), {"": False}

    def is_ignored(path: str, *, is_folder: bool) -> bool:
        if (parent := path.rpartition("/")[0]) not in folders:
            folders[parent] = is_ignored(parent, is_folder=True)
        return folders[parent] or ignoring.ignores(prefix + path, is_folder)

    return {path for path in paths if is_ignored(path, is_folder=False)}


def _add_repository(git: Git, within: str, found: Candidates) -> list[str]:
    # A .gitignore that ignores itself is listed too, for its rules.
    exclusions = (f"--exclude={rule}" for rule in (*TOOL_CACHES, f"!{_RULES_FILE}"))
    options = ("-z", "-t", "--cached", "--others", "--exclude-standard", *exclusions)
    listed = records(git.run("-c", "core.fsmonitor=false", "ls-files", *options))
    paths = [within + record[2:] for record in listed]
    others = next((at for at, record in enumerate(listed) if record[0] != "?"), len(listed))
    paths[:others] = untracked = [path.removesuffix("/") for path in paths[:others]]
    named = {path for path in paths if path.endswith(_RULES_FILE)}
    rule_files = [path for path in named if path.rpartition("/")[2] == _RULES_FILE]
    for path in sorted(rule_files, key=lambda path: (len(path), path)):
        folder = found.prefix + path.removesuffix(_RULES_FILE)
        found.rules.extend(read_rules(git.folder / path.removeprefix(within), folder))
    found.paths.update(paths)
    found.untracked.update(untracked)
    doubtful = found.untracked.intersection(rule_files)
    found.paths.difference_update(ignored_by(found.rules, found.prefix, doubtful))
    return paths
