"""Which repository a folder is in, found without starting git."""

import os
from pathlib import Path


def is_top(folder: Path) -> bool:
    """Whether `folder` is the top of a working tree. Sandboxes leave empty `.git` stand-ins."""
    return (directory := git_dir(folder)) is not None and os.path.exists(directory / "HEAD")


def find_top(folder: Path) -> Path | None:
    """The top of the nearest working tree that holds `folder`, which has no symlinks in it."""
    return next((place for place in (folder, *folder.parents) if is_top(place)), None)


def git_dir(top: Path) -> Path | None:
    """Where git keeps one working tree's HEAD and index."""
    marker = top / ".git"
    return marker if os.path.isdir(marker) else _follow(marker, "gitdir: ")


def common_dir(top: Path) -> Path | None:
    """Where git keeps what all of a repository's working trees share."""
    directory = git_dir(top)
    return directory and (_follow(directory / "commondir") or directory)


def prefix_of(folder: Path, top: Path) -> str:
    """What goes before a path in `folder` to make it relative to `top`."""
    return "".join(f"{part}/" for part in folder.relative_to(top).parts)


def main_root(folder: Path) -> Path | None:
    """For a folder in a linked worktree, the same folder in the main working tree."""
    folder = folder.resolve()
    top = find_top(folder)
    if top is None:
        return None
    common = common_dir(top)
    if common is None or common == git_dir(top) or common.name != ".git":
        return None
    return common.parent / folder.relative_to(top)


def _follow(pointer: Path, label: str = "") -> Path | None:
    try:
        text = os.fsdecode(pointer.read_bytes()).rstrip("\r\n")
    except OSError:
        return None
    if not text or not text.startswith(label):
        return None
    return (pointer.parent / text.removeprefix(label)).resolve()
