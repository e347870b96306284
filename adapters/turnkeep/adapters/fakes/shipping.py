"""A remote and its pull requests, in memory."""

from turnkeep.adapters.fakes.branches import FakeBranches
from turnkeep.adapters.fakes.checkpoints import FakeCheckpoints
from turnkeep.adapters.fakes.tree import FakeTree


class FakeShipping:
    def __init__(
        self, tree: FakeTree, checkpoints: FakeCheckpoints, branches: FakeBranches
    ) -> None:
        self.names = ["origin"]

    def remotes(self, root: str) -> list[str] | None:
        return self.names
