"""What `doctor` asks of a working tree before a run."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from turnkeep.core.base.program import Query
from turnkeep.core.base.value import frozen


class GitFacts(NamedTuple):
    version: tuple[int, ...] | None
    """None on a machine with no git."""
    in_repository: bool = False
    identity: bool = False
    hooks: Mapping[str, bool] = {}
    """The file of each that a commit would run, and whether it is executable."""
    submodules: Mapping[str, bool] = {}
    """Whether each is set up."""
    sparse: bool = False
    locked: str | None = None
    """The index's lock file, if there is one."""


@frozen
class InspectGit(Query[GitFacts]):
    root: str


@frozen
class FindMissingPrograms(Query[Sequence[str]]):
    """Those that a shell in `root` would not find."""

    root: str
    programs: tuple[str, ...]
