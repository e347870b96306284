"""The working tree's port. Paths are relative to `root`, with `/`.

The tree is the files under `root` that are not ignored, whether or not it is a git repository.
Tool caches, the goal file and turnkeep's own state are no part of it. A path that is not
printable UTF-8 is given, and taken back, in quotes with octal escapes, as git writes it.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from turnkeep.core.base.program import Action, Query
from turnkeep.core.base.value import frozen

if TYPE_CHECKING:
    from turnkeep.core.model.repository import RepositoryStart, Survey
    from turnkeep.core.ports.commits import Committed
    from turnkeep.core.ports.readiness import GitFacts

TURN_TRAILER = "Turnkeep-Turn"


class Seal(NamedTuple):
    content: bytes
    """The matching files' hashes and the ignore rules, as they are now. Opaque to the core."""
    unmatched: tuple[str, ...]
    """The globs that match no file."""
    paths: tuple[str, ...] = ()
    """The matching files."""


class Breach(NamedTuple):
    path: str
    change: Literal["added", "changed", "deleted"]
    restore: str
    """A shell command that undoes the change, from any directory."""


@frozen
class Fingerprint(Query[str]):
    """A hash of the tree's paths, contents and executable bits. Committing does not change it.

    A file over 10 MiB that git's index lacks is known by its size and times, and is not read.
    """

    root: str


@frozen
class ListFiles(Query[list[str]]):
    root: str


@frozen
class MakeSeal(Query[Seal]):
    root: str
    globs: tuple[str, ...]
    ignoring_as: bytes | None = None
    """An earlier seal, whose ignore rules are taken in place of the tree's."""


@frozen
class KeepOriginals(Action[None]):
    """Keep what is needed to restore the sealed files."""

    root: str
    seal: bytes


@frozen
class FindBreaches(Query[list[Breach]]):
    """How the tree differs from the seal, under the seal's own ignore rules."""

    root: str
    seal: bytes


@frozen
class Uncommitted(Query[Mapping[str, str]]):
    """Each path that differs from HEAD, staged or not, with a hash of what is there now.

    Raises `BadInput` when no commit could be made here: no repository, or no identity.
    """

    root: str


@frozen
class ReadDiff(Query[str | None]):
    """The start of a commit's diff, or None when `root` lacks the commit."""

    root: str
    commit: str
    max_bytes: int


class Tree(Protocol):
    """Raises `BadInput` when `root` is not a folder."""

    def fingerprint(self, root: str) -> str: ...

    def files(self, root: str) -> list[str]: ...

    def seal(self, root: str, globs: tuple[str, ...], ignoring_as: bytes | None = None) -> Seal: ...

    def keep_originals(self, root: str, seal: bytes) -> None: ...

    def breaches(self, root: str, seal: bytes) -> list[Breach]: ...

    def uncommitted(self, root: str) -> Mapping[str, str]: ...

    def survey(self, root: str, start: "RepositoryStart | None") -> "Survey": ...

    def commit(
        self,
        root: str,
        turns: tuple[str, ...],
        message: str,
        paths: tuple[str, ...],
        unstage: tuple[str, ...],
    ) -> "Committed": ...

    def take_back(self, root: str, commit: str) -> None: ...

    def set_aside(self, root: str, paths: tuple[str, ...], name: str) -> str: ...

    def put_back(self, root: str) -> bool: ...

    def inspect(self, root: str) -> "GitFacts": ...

    def missing_programs(self, root: str, programs: tuple[str, ...]) -> list[str]: ...

    def diff(self, root: str, commit: str, max_bytes: int) -> str | None: ...
