"""Listing a folder without git."""

import os
from pathlib import Path
from typing import NamedTuple

from turnkeep.adapters.tree.patterns import Ignoring, read_rules
from turnkeep.adapters.tree.scope import TOOL_CACHES


class Walked(NamedTuple):
    files: list[str]
    rules: list[str]
    """Those given, then those of the .gitignore files on the way."""


def walk(root: Path, rules: list[str], prefix: str = "", *, learning: bool = True) -> Walked:
    """The files and symlinks under `root`, which `rules` know as the folder `prefix`."""
    walked = Walked([], list(rules))
    pending = [("", Ignoring(rules))]
    while pending:
        folder, ignoring = pending.pop()
        entries = _entries(root / folder)
        if learning and any(e.name == ".gitignore" and not e.is_symlink() for e in entries):
            learnt = read_rules(root / folder / ".gitignore", prefix + folder)
            walked.rules.extend(learnt)
            ignoring = Ignoring(learnt, ignoring)
        for entry in entries:
            path, is_folder = folder + entry.name, entry.is_dir(follow_symlinks=False)
            if ignoring.ignores(prefix + path, is_folder):
                continue
            if is_folder:
                pending.append((f"{path}/", ignoring))
            elif entry.is_symlink() or entry.is_file():
                walked.files.append(path)
    return walked


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            kept = [e for e in entries if e.name != ".git" and e.name not in TOOL_CACHES]
    except OSError:  # Like git, pass over a folder that has just gone or may not be read.
        return []
    return sorted(kept, key=lambda entry: entry.name)
