"""The ignored files that a worktree gets from the person's tree, and keeping them out of git."""

import json
import os
import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from turnkeep.adapters.durable import publish
from turnkeep.adapters.tree.git import Git, records, terminated
from turnkeep.adapters.tree.index import status, unstage
from turnkeep.adapters.tree.names import shown
from turnkeep.adapters.tree.patterns import Glob, matching
from turnkeep.adapters.tree.places import git_dir, prefix_of
from turnkeep.adapters.tree.scope import COPIED, TOOL_CACHES, copied_files, is_cache
from turnkeep.core.base.problem import BadInput
from turnkeep.core.model.ids import branch_name

IGNORED = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard")
_ORIGINALS = "turnkeep-originals.json"
"""The size and time of each original when it was copied."""


def choose(source: Git, top: Path, texts: Sequence[str], home: Path) -> tuple[set[str], list[str]]:
    """The hooks' ignored files and those that the globs match, and the globs that match none."""
    globs, root = [Glob.parse(text) for text in texts], source.folder
    state = prefix_of(home, root) if root in home.parents else "/"
    ignored = records(source.run(*IGNORED)) if globs else []
    # A nested repository is listed as a folder.
    files = [path for path in ignored if not (path.endswith("/") or path.startswith(state))]
    # `.env` does not mean the one that some package in node_modules has.
    caches = TOOL_CACHES.difference(part for text in texts for part in text.split("/"))
    chosen = {path for path in matching(globs, files) if _first_cache(path) not in caches}
    for path in chosen:
        _require_inside(root, top, path, globs)
    unmatched = [
        text
        for text, glob in zip(texts, globs, strict=True)
        if glob.includes and not any(glob.among(chosen))
    ]
    return {prefix_of(root, top) + path for path in chosen} | _hooks(source.at(top)), unmatched


def _first_cache(path: str) -> str | None:
    return next((name for name in path.split("/")[:-1] if name in TOOL_CACHES), None)


def _require_inside(root: Path, top: Path, path: str, globs: Sequence[Glob]) -> None:
    """A link within a copied folder, such as an environment's python, may lead anywhere."""
    if not (root / path).is_symlink() or matching(globs, [f"{os.path.dirname(path)}/"]):
        return
    if not Path(os.path.realpath(root / path)).is_relative_to(top):
        raise BadInput(
            "copy_outside_project",
            f"`copy` matches {shown(path)}, which is a link to outside the project.",
            "Take it out of `copy`, make the link in `setup`, and apply that.",
        )


def _hooks(git: Git) -> set[str]:
    """Husky's are ignored, and without them a worktree's commits would skip every hook."""
    folder = os.path.normpath(git.ask("config", "--path", "core.hooksPath") or "/")
    if folder.startswith(("/", "..")) or folder == ".":
        return set()
    return set(records(git.run(*IGNORED, "--", f":(literal){folder}")))


def bring(git: Git, goal: str, source: Path, paths: set[str]) -> None:
    """Copy what is missing or has a changed original, and remove what is no longer asked for."""
    top, directory = git.folder, git_dir(git.folder) or git.folder
    if not (before := withdraw(git, goal)) and not paths:
        return
    tracked = set(records(git.run("ls-tree", "-z", "-r", "--name-only", "HEAD")))
    paths, before = paths - tracked, before - tracked  # The branch may have gained one since.
    memory = directory / _ORIGINALS
    known = json.loads(memory.read_bytes()) if memory.exists() else {}
    _list(directory, before | paths)  # First, so that no crash leaves a copy unlisted.
    originals = {}
    for path in sorted(paths):
        about = (source / path).stat(follow_symlinks=(source / path).is_file())
        originals[path] = [about.st_size, about.st_mtime_ns]
        fresh = known.get(path) == originals[path] and os.path.lexists(top / path)
        if not fresh and _is_own(top, path):
            _copy(source, top, path, paths)
    for path in before - paths:
        if _is_own(top, path):
            (top / path).unlink(missing_ok=True)
    publish(memory, json.dumps(originals).encode(), replace=True)
    _list(directory, paths)


def _list(directory: Path, paths: Iterable[str]) -> None:
    publish(directory / COPIED, os.fsencode(terminated(sorted(paths))), replace=True)


def _is_own(top: Path, path: str) -> bool:
    """A linked folder may be the person's."""
    return not any((top / above).is_symlink() for above in PurePosixPath(path).parents)


def _copy(source: Path, top: Path, path: str, paths: set[str]) -> None:
    """No link leads back to the person's tree."""
    original, place = source / path, top / path
    place.parent.mkdir(parents=True, exist_ok=True)
    place.unlink(missing_ok=True)
    if not original.is_symlink():
        shutil.copy2(original, place)
        return
    target = Path(os.path.normpath(original.parent / os.readlink(original)))
    if not target.is_relative_to(source):
        place.symlink_to(target)
        return
    inner = target.relative_to(source)
    if target.is_file() and str(inner) not in paths and not (top / inner).exists():
        shutil.copy2(original, place)
    else:
        place.symlink_to(os.path.relpath(top / inner, place.parent))


def withdraw(git: Git, goal: str) -> set[str]:
    """Take the copied files, which are the answer, out of the index and the agent's commits.

    Such commits become changes again.
    """
    if not (copied := set(copied_files(git.folder))):
        return copied
    branch = f"refs/heads/{branch_name(goal)}"
    options = ("-z", "-m", "--format=", "--name-only", "--no-renames", "--no-show-signature")
    if not copied.isdisjoint(records(git.run("log", *options, "HEAD", f"^{branch}", "--"))):
        base = git.ask("merge-base", "HEAD", branch) or branch
        git.run("update-ref", "--no-deref", "-m", "turnkeep", "HEAD", base)
    unstage(git, None, copied.__contains__)
    return copied


def unignored(git: Git) -> list[str]:
    """A pattern for each copied file that the worktree's own rules would not spare."""
    copied = [path for path in copied_files(git.folder) if not is_cache(path)]
    visible = status(git) if copied else {}
    return ["/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", path) for path in copied if path in visible]
