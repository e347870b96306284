"""The `Shipping` port on git and `gh`."""

from collections.abc import Mapping

from turnkeep.adapters.home import Home
from turnkeep.adapters.tree.local import git_in
from turnkeep.adapters.tree.places import find_top


class GitShipping:
    def __init__(self, home: Home, environment: Mapping[str, str]) -> None:
        self._home = Home(home.path.resolve())
        self._environment = environment

    def remotes(self, root: str) -> list[str] | None:
        git = git_in(root, self._environment)
        return git.run("remote").splitlines() if find_top(git.folder) else None
