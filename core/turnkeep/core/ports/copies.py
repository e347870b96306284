"""The port for copies of a tree, in which checks run without touching the person's own."""

from typing import NamedTuple, Protocol

from turnkeep.core.base.program import Action, Query
from turnkeep.core.base.value import frozen


class Copy(NamedTuple):
    root: str
    environment: tuple[tuple[str, str], ...] = ()
    """Variables that keep a check from changing the dependencies that it shares with the tree."""


@frozen
class KeepFiles(Action[str | None]):
    """The checkpoint `base`, or an empty one, with these paths as they now are in `folder`.

    No ignore rule applies, and a path that is not there is left out. Without `paths`, it takes
    every file but for tool caches. The answer is None on a machine with no git.
    """

    folder: str
    paths: tuple[str, ...] | None
    owner: str
    base: str | None = None


@frozen
class MakeCopy(Action[Copy]):
    """A checkpoint of `root` as a folder outside it. To ask for one name again gives the same copy.

    With `linked`, all that `root` has beyond the checkpoint is there too. Dependencies, such as
    `.venv`, and all that is large are links.
    """

    root: str
    checkpoint: str
    name: str
    linked: bool
    history: bool = True
    """Whether git shows the project's commits there."""
    for_host: bool = False
    """A host may install or delete, so dependencies are copied too, unless they are huge."""


@frozen
class LayOver(Action[None]):
    """Give these paths in a copy, or else all of the checkpoint's, the checkpoint's content.

    A path that it lacks is removed. Nothing is ever written through a link.
    """

    copy: str
    checkpoint: str
    paths: tuple[str, ...] | None = None


@frozen
class RemoveCopy(Action[None]):
    copy: str


@frozen
class HasCheckpoint(Query[bool]):
    """Whether every file of it is here. `FindMissing` is quicker, and looks only for its name."""

    checkpoint: str


@frozen
class PackCheckpoint(Query[bytes]):
    checkpoint: str


@frozen
class UnpackCheckpoint(Action[None]):
    checkpoint: str
    pack: bytes
    owner: str


class Copies(Protocol):
    """Raises `Damaged` when a checkpoint is missing, or a copy cannot be written."""

    def keep_files(self, goal: str, files: KeepFiles) -> str | None: ...

    def preview_files(self, goal: str, files: KeepFiles) -> str | None:
        """The answer that `keep_files` would give. Nothing is kept."""

    def make(self, goal: str, copy: MakeCopy) -> Copy: ...

    def lay_over(self, goal: str, layer: LayOver) -> None: ...

    def remove(self, copy: str) -> None: ...

    def has(self, goal: str, checkpoint: str) -> bool: ...

    def pack(self, goal: str, checkpoint: str) -> bytes: ...

    def unpack(self, goal: str, packed: UnpackCheckpoint) -> None: ...
