"""The port that reads other tools' plans."""

from typing import TYPE_CHECKING, Protocol

from turnkeep.core.base.program import Query
from turnkeep.core.base.value import frozen

if TYPE_CHECKING:
    from turnkeep.core.model.plans import Plan


MAX_PLAN_BYTES = 64 * 1024 * 1024
FORMATS = (
    "ralph-prd",
    "ralph-plan",
    "taskmaster",
    "beads",
    "spec-kit",
    "markdown",
    "loopx-state",
    "loopx-acceptance",
)


@frozen
class ReadPlan(Query["Plan"]):
    path: str
    format: str | None = None
    """One of `FORMATS`. Without it, the content tells."""
    tag: str | None = None
    """Only this one of Task Master's tags."""


@frozen
class FindPlans(Query[list[str]]):
    """The paths of the plans that lie where their tools keep them in a project."""

    folder: str


class Plans(Protocol):
    """Raises `BadInput` for a file that is missing, too large, damaged or of no known format."""

    def read(self, path: str, format: str | None = None, tag: str | None = None) -> "Plan": ...

    def find(self, folder: str) -> list[str]: ...
