"""The port through which the goal's work leaves: its branch, a remote and a pull request.

Paths are from the goal's root, so one outside it starts with `../`. A "raw" entry is a
checkpoint's, and any other is as the repository has it, after git's filters. Every effect may be
repeated after a crash. None touches the person's working tree, index or stash.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol, TypeAlias

from turnkeep.core.base.program import Action, Query
from turnkeep.core.base.value import frozen
from turnkeep.core.ports.changes import Entry
from turnkeep.core.rules.commits.left_out import NewFile

Version: TypeAlias = tuple[str, str]
"""A path and an entry."""

IN_SUBMODULE = "in a submodule"
"""What `ReadCommitted` answers for a submodule, and for any path that lies in one."""


class Checkout(NamedTuple):
    head: str | None
    branch: str | None
    """The one that HEAD is on."""
    tip: str | None
    """Of the goal's branch."""
    remotes: list[str]


class RemoteState(NamedTuple):
    tips: dict[str, str]
    default: str | None
    repository: str | None
    """As `gh` names it. None for an address that cannot be GitHub's, such as a folder."""
    has_gh: bool


class PastCommit(NamedTuple):
    id: str
    subject: str
    at: float
    made_for: list[str]
    """The turns, or the goal, that turnkeep's trailers name."""
    changes: dict[str, tuple[Entry, Entry]]
    parent: str | None
    merges_unpublished: bool = False
    """Whether it brings commits of its own, which `changes` shows only the sum of."""


class PullRequest(NamedTuple):
    url: str
    is_draft: bool
    body: str


@frozen
class ReadCheckout(Query[Checkout | None]):
    """None outside a git repository."""

    root: str


@frozen
class ReadRemote(Query[RemoteState]):
    root: str
    remote: str


@frozen
class ReadHistory(Query[list[PastCommit]]):
    """The latest of `commit`'s first parents that none of `without` holds, newest first."""

    root: str
    commit: str
    without: Sequence[str]


@frozen
class HoldsCommit(Query[bool]):
    root: str
    commit: str
    ancestor: str


@frozen
class ReadCommitted(Query[dict[str, Entry]]):
    root: str
    commit: str
    paths: Sequence[str]


@frozen
class CleanVersions(Query[dict[Version, str]]):
    """The entry that each raw version would have, if it were committed on top of `commit`."""

    root: str
    commit: str
    versions: Sequence[Version]


@frozen
class MergeVersions(Query[str | None]):
    """The raw entry with both sides' changes to `base`. None if they overlap."""

    root: str
    path: str
    base: str
    ours: str
    theirs: str
    ours_is_raw: bool


@frozen
class InspectVersions(Query[list[NewFile]]):
    root: str
    versions: Sequence[Version]
    raw: bool


@frozen
class FindUnshipped(Query[list[str]]):
    """Where the working tree, but for ignored files, differs from `commit` with these entries."""

    root: str
    commit: str
    entries: Mapping[str, Entry]


@frozen
class WriteCommitted(Action[None]):
    """Write these files of `commit` into a copy of the tree."""

    root: str
    commit: str
    paths: Sequence[str]
    copy: str


@frozen
class MakeBranchCommit(Action[str | None]):
    """A commit that descends from `tip` and `start`, and has `start`'s files with these raw ones.

    What others have added to `tip` stays. No ref moves, and nothing is made if `tip` will do.
    """

    root: str
    tip: str | None
    start: str
    files: Mapping[str, Entry]
    message: str


@frozen
class MoveBranch(Action[None]):
    root: str
    tip: str | None
    commit: str


@frozen
class PushBranch(Action[None]):
    """Never by force."""

    root: str
    remote: str
    branch: str
    commit: str


@frozen
class FindPullRequest(Query[PullRequest | None]):
    """The open one from this branch."""

    repository: str
    branch: str


@frozen
class OpenPullRequest(Action[str | None]):
    """The answer is its address."""

    repository: str
    branch: str
    base: str
    title: str
    body: str
    draft: bool


@frozen
class EditPullRequest(Action[None]):
    url: str
    body: str


@frozen
class SetDraft(Action[None]):
    url: str
    draft: bool


class Forge(Protocol):
    """Raises `BadInput` when the service or its program refuses."""

    def find(self, effect: FindPullRequest) -> PullRequest | None: ...

    def open(self, effect: OpenPullRequest) -> str: ...

    def edit(self, effect: EditPullRequest) -> None: ...

    def set_draft(self, effect: SetDraft) -> None: ...


class Shipping(Protocol):
    """Raises `BadInput` when git or the remote refuses."""

    @property
    def forge(self) -> Forge: ...

    def checkout(self, goal: str, effect: ReadCheckout) -> Checkout | None: ...

    def remote(self, effect: ReadRemote) -> RemoteState: ...

    def history(self, effect: ReadHistory) -> list[PastCommit]: ...

    def holds(self, effect: HoldsCommit) -> bool: ...

    def committed(self, effect: ReadCommitted) -> dict[str, Entry]: ...

    def clean(self, goal: str, effect: CleanVersions) -> dict[Version, str]: ...

    def merge(self, goal: str, effect: MergeVersions) -> str | None: ...

    def inspect(self, goal: str, effect: InspectVersions) -> list[NewFile]: ...

    def unshipped(self, effect: FindUnshipped) -> list[str]: ...

    def write(self, effect: WriteCommitted) -> None: ...

    def make_commit(self, goal: str, effect: MakeBranchCommit) -> str: ...

    def move(self, goal: str, effect: MoveBranch) -> None: ...

    def push(self, effect: PushBranch) -> None: ...
