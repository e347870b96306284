"""The effects of `commit = true`, which the tree's port performs."""

from typing import NamedTuple

from turnkeep.core.base.program import Action, Query
from turnkeep.core.base.value import frozen
from turnkeep.core.model.repository import RepositoryStart, Survey

BRIEFLY = "briefly"
BY_CHECKS = "checks"


class Committed(NamedTuple):
    commit: str | None = None
    """The one with the turn's trailer, made now or before. None if there was nothing to commit."""
    refusal: str | None = None
    """What git or one of its hooks said."""
    read_only: bool = False


@frozen
class SurveyRepository(Query[Survey]):
    """Raises `BadInput` where there is no repository."""

    root: str
    start: RepositoryStart | None = None


@frozen
class Commit(Action[Committed | None]):
    """Commit these paths and no other, with a trailer for each turn. The hooks run.

    If HEAD is the last turn's commit already, and is on no remote, it is amended.
    """

    root: str
    turns: tuple[str, ...]
    message: str
    paths: tuple[str, ...]
    unstage: tuple[str, ...] = ()


@frozen
class TakeBackCommit(Action[None]):
    """Make it uncommitted work again, if it is HEAD and is on no remote."""

    root: str
    commit: str


@frozen
class SetAside(Action[str | None]):
    """Move new files to a folder of this name that is no part of the tree. It is the answer.

    Only for a worker's worktree: nothing is ever moved in a person's tree.
    """

    root: str
    paths: tuple[str, ...]
    name: str = BRIEFLY


@frozen
class PutBack(Action[bool | None]):
    """Bring back what was set aside briefly. The answer is whether there was anything.

    A file whose place has been taken is kept where it is.
    """

    root: str
