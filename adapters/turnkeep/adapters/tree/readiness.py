"""Facts about git and a tree's programs, for `doctor`."""

import os
import shutil
from collections.abc import Iterable

from turnkeep.adapters.tree.commits import has_identity
from turnkeep.adapters.tree.contents import SUBMODULE
from turnkeep.adapters.tree.git import Git, records
from turnkeep.adapters.tree.listing import is_disowned
from turnkeep.adapters.tree.names import shown
from turnkeep.adapters.tree.places import git_dir, is_top
from turnkeep.core.ports.readiness import GitFacts

_HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit")


def inspect(git: Git) -> GitFacts:
    if not git.installed:
        return GitFacts(None)
    version = git.version()
    if (top := git.top()) is None or is_disowned(git, top):
        return GitFacts(version)
    folder = top / git.at(top).line("rev-parse", "--git-path", "hooks")
    hooks = [folder / name for name in _HOOKS if (folder / name).is_file()]
    entries = (each.partition("\t") for each in records(git.run("ls-files", "-z", "--stage")))
    links = [path for about, _, path in entries if about.startswith(SUBMODULE)]
    lock = (git_dir(top) or top) / "index.lock"
    return GitFacts(
        version,
        in_repository=True,
        identity=has_identity(git),
        hooks={shown(str(hook)): os.access(hook, os.X_OK) for hook in hooks},
        submodules={shown(path): is_top(git.folder / path) for path in links},
        sparse=git.ask("config", "--bool", "core.sparseCheckout") == "true",
        locked=shown(str(lock)) if lock.exists() else None,
    )


def missing_programs(git: Git, programs: Iterable[str]) -> list[str]:
    path = os.pathsep.join(str(git.folder / each) for each in os.get_exec_path(git.environment))
    return [
        name
        for name in programs
        if not shutil.which(str(git.folder / name) if "/" in name else name, path=path)
    ]
