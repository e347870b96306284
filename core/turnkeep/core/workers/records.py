"""What the ledger knows of a worker."""

from turnkeep.core.ledger.record import Record
from turnkeep.core.value import frozen


@frozen
class Worker(Record):
    """An agent whose turns join the goal's branch, whichever command judges them."""

    table = "workers"

    agent: str
    root: str
    """The project's root in its worktree, on the machine where it last started."""
    remote: list[str] | None
    """The remote, as that machine names it, and the branch there."""

    @property
    def key(self) -> str:
        return self.agent
