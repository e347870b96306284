"""Which files a tree holds, with the entries that git's index can vouch for."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeAlias

from turnkeep.adapters.tree.contents import SUBMODULE, SYMLINK, mode_of
from turnkeep.adapters.tree.git import Git, records
from turnkeep.adapters.tree.patterns import read_rules
from turnkeep.adapters.tree.places import common_dir, is_top, prefix_of
from turnkeep.adapters.tree.scope import TOOL_CACHES
from turnkeep.adapters.tree.walk import walk

Listing: TypeAlias = dict[str, str]
"""Each path with its entry, or with "" where the file has to be read to know."""

# Settings under which git would call a file unchanged without having looked properly.
_WARY = (
    *("-c", "core.fileMode=true", "-c", "core.fsmonitor=false"),
    *("-c", "core.trustctime=true", "-c", "core.checkStat=default"),
)


class IgnoreRules(NamedTuple):
    """A tree's ignore rules at one moment."""

    rules: list[str]
    prefix: str
    """The tree's place in its repository, whose top the rules are anchored at."""


def listing(git: Git) -> Listing:
    """The files in git's folder, under the ignore rules that are there now."""
    top = git.top()
    if top is not None:
        files = _from_git(git, ["--exclude-standard"], lambda path: listing(_inside(git, path)))
        if files or not is_disowned(git, top):
            return files
    return dict.fromkeys(walk(git.folder, []).files, "")


def listing_under(git: Git, ignored: IgnoreRules) -> Listing:
    """The files in git's folder, under `ignored` alone."""

    def walked(path: str) -> Listing:
        found = walk(git.folder / path, ignored.rules, ignored.prefix + path, learning=False)
        return dict.fromkeys(found.files, "")

    top = git.top()
    if top is None or prefix_of(git.folder, top) != ignored.prefix:
        return walked("")
    return _from_git(git, [f"--exclude={rule}" for rule in ignored.rules], walked)


def ignore_rules(git: Git) -> IgnoreRules:
    top = git.top()
    if top is None or is_disowned(git, top):
        return IgnoreRules(walk(git.folder, []).rules, "")
    rules, prefix = inherited_rules(git, top)
    return IgnoreRules(walk(git.folder, rules, prefix).rules, prefix)


def inherited_rules(git: Git, top: Path) -> IgnoreRules:
    """Those that come from outside git's folder."""
    rules = outer_rules(git, top)
    for above in reversed(git.folder.relative_to(top).parents):
        rules += read_rules(top / above / ".gitignore", prefix_of(top / above, top))
    return IgnoreRules(rules, prefix_of(git.folder, top))


def outer_rules(git: Git, top: Path) -> list[str]:
    """Those that no .gitignore holds."""
    return read_rules(top / _personal_ignore_file(git), "") + clone_rules(top, "")


def clone_rules(top: Path, prefix: str) -> list[str]:
    return read_rules((common_dir(top) or top) / "info" / "exclude", prefix)


def is_disowned(git: Git, top: Path) -> bool:
    """Whether the repository around git's folder ignores all of it, which makes it a plain one."""
    if git.folder == top:
        return False
    place = f"./{git.folder.relative_to(top)}"
    return git.at(top).ask("check-ignore", "-q", place) is not None


def _inside(git: Git, path: str) -> Git:
    return git.at(git.folder / path)


def _personal_ignore_file(git: Git) -> str:
    settings = git.environment.get("XDG_CONFIG_HOME") or f"{git.environment.get('HOME')}/.config"
    return git.ask("config", "--path", "core.excludesFile") or f"{settings}/git/ignore"


def _from_git(git: Git, exclusions: list[str], nested: Callable[[str], Listing]) -> Listing:
    caches = (f"--exclude={name}" for name in TOOL_CACHES)
    arguments = ("ls-files", "-z", "-v", "--stage", "--modified", "--others", *exclusions, *caches)
    files: Listing = {}
    doubtful = set()
    for record in records(git.run(*_WARY, *arguments)):
        # "? PATH" is untracked; the rest are "TAG MODE ID STAGE\tPATH". Every tag but H means
        # modified, in conflict, or marked so that git does not look.
        if record[0] == "?":
            doubtful.add(record[2:].removesuffix("/"))
            continue
        about, _, path = record.partition("\t")
        if about[0] == "H" and about[2:8] != SUBMODULE:
            files[path] = about[2:-2]
        else:
            doubtful.add(path)
    _look_at(git, doubtful, files, nested)
    return files


def _look_at(git: Git, paths: set[str], files: Listing, nested: Callable[[str], Listing]) -> None:
    links = []
    for path in paths:
        place = f"{git.folder}/{path}"
        files.pop(path, None)
        if mode := mode_of(place):
            files[path] = ""
            if mode == SYMLINK and os.path.isdir(place):
                links.append(f"{path}/")
        elif is_top(Path(place)):
            files.update({f"{path}/{inner}": entry for inner, entry in nested(f"{path}/").items()})
    # Git looks through a symlink that has taken a tracked folder's place.
    if beyond := tuple(links):
        for path in [path for path in files if path.startswith(beyond)]:
            del files[path]
