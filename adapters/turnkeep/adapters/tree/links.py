"""What a seal must hold beyond its globs, so that no write through a symlink goes unseen."""

import hashlib
import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from turnkeep.adapters.tree import contents
from turnkeep.adapters.tree.listing import Listing
from turnkeep.adapters.tree.patterns import Glob, matching
from turnkeep.adapters.tree.walk import walk

_MOST_LINKS_IN_A_ROW = 8


def reached(globs: Sequence[Glob], links: Mapping[str, str], paths: Collection[str]) -> set[str]:
    """The paths that match, by their own name or by one that leads through `links`."""
    chosen = matching(globs, paths)
    named = [(path, path) for path in paths] if links else []
    for _ in range(_MOST_LINKS_IN_A_ROW):
        named = [
            (link + name[len(target) :], path)
            for link, target in links.items()
            for name, path in named
            if name == target or name.startswith(f"{target}/")
        ]
        matched = matching(globs, [name for name, _ in named]) if named else set()
        chosen.update(path for name, path in named if name in matched)
    return chosen


def links_to_seal(
    root: Path, globs: Sequence[Glob], files: Listing
) -> tuple[dict[str, str], dict[str, list[str]]]:
    """The links that matter, with their targets in the tree, or the state of what is outside it."""
    inside, outside = {}, {}
    for link in sorted(path for path in files if _is_link(root, path, files[path])):
        target = _target(place := root / link)
        if Path(os.path.realpath(target)) in place.parents:
            continue  # It would take in all that is around it.
        if target.is_relative_to(root):
            inside[link] = str(target.relative_to(root))
        else:
            outside[link] = target
    direct, chosen = matching(globs, files), reached(globs, inside, files)
    used = {
        link: target
        for link, target in inside.items()
        if link in chosen
        or any(f"{path}/".startswith(f"{target}/") for path in chosen - direct)
        or matching(globs, [f"{link}/file"])
    }
    return used, {
        link: [_hash(str(target)), _state(target)]
        for link, target in outside.items()
        if link in chosen or (target.is_dir() and matching(globs, [f"{link}/file"]))
    }


def has_changed_outside(link: Path, sealed: Sequence[str]) -> bool:
    """In another checkout a relative link leads elsewhere, and nothing is known of that place."""
    target = _target(link)
    return _hash(str(target)) == sealed[0] and _state(target) != sealed[1]


def _target(link: Path) -> Path:
    """One step, so that a link to another link has both sealed."""
    named = link.parent / os.readlink(link)
    return Path(os.path.normpath(Path(os.path.realpath(named.parent), named.name)))


def _is_link(root: Path, path: str, entry: str) -> bool:
    return entry.startswith(contents.SYMLINK) if entry else os.path.islink(root / path)


def _state(target: Path) -> str:
    target = Path(os.path.realpath(target))
    paths = sorted(walk(target, []).files) if target.is_dir() else ["."]
    return _hash(
        *(f"{p} {contents.stamp(target / p) or contents.exact(target / p)}" for p in paths)
    )


def _hash(*parts: str) -> str:
    return hashlib.sha256(os.fsencode("\0".join(parts))).hexdigest()
