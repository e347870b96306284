"""The port through which the goal's work leaves: its branch, a remote and a pull request."""

from typing import Protocol

from turnkeep.core.base.program import Query
from turnkeep.core.base.value import frozen


@frozen
class ListRemotes(Query[list[str] | None]):
    """None outside a git repository."""

    root: str


class Shipping(Protocol):
    def remotes(self, root: str) -> list[str] | None: ...
