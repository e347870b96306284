"""The project's git repository: as it is seen, and as the ledger remembers it.

A path is from the goal's root, and starts with `../` outside it. A *state* is a short text that
changes when what is at a path does.
"""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, NotRequired, TypeAlias, TypedDict

States: TypeAlias = dict[str, str]

ChangeKind: TypeAlias = Literal[
    "file",
    "outside",  # of the goal's folder
    "ignored_before",  # by the rules that the turn began with
    "ignored_now",  # only by a rule that is new since then
    "from_stash",  # exactly as a stash held it when the turn began
    "repository",  # a folder with a `.git` of its own
    "submodule",  # with edits, or at a commit that only this clone has
    "hidden",  # git has been told not to look at it
]


class Change(NamedTuple):
    state: str
    kind: ChangeKind = "file"
    new: bool = False
    size: int = 0
    start: bytes = b""
    """These two are given for a new file."""


class MadeCommit(NamedTuple):
    """One that the turn's start lacks, and that is neither turnkeep's nor on a remote."""

    parent: str | None
    at: float
    changes: Mapping[str, Change]


class Survey(NamedTuple):
    """A working tree's repository at one moment."""

    changes: Mapping[str, Change]
    """All that differs from HEAD, staged or not."""
    branch: str | None = None
    head: str | None = None
    unfinished: str | None = None
    """The git command that is under way, such as `merge`."""
    ignore_rules: str | None = None
    """Opaque to the core."""
    ignored: list[str] | None = None
    """The ignored files and folders, when asked with no start. None if there are too many."""
    stashed: Mapping[str, str] = {}
    commits: Sequence[MadeCommit] = ()
    """Oldest first."""
    holds_start: bool = True
    ahead_of_branch: bool = True
    """Whether HEAD holds all of the branch that the turn began on."""
    at: float = 0.0
    """By the clock that dates commits, which the ledger's may be ahead of."""
    staged: Mapping[str, str] = {}
    """The index's entries that differ from HEAD. Opaque to the core."""


class RepositoryStart(TypedDict):
    """As a turn with `commit = true` found it."""

    at: float
    branch: str | None
    head: str | None
    """With neither, HEAD may go anywhere, as in a worker's worktree."""
    ignore_rules: str | None
    ignored: list[str] | None
    persons: States
    by_checks: States
    stashed: States
    staged: NotRequired[States]


class Unaccepted(TypedDict):
    """As a turn left them that made no commit. While they stay so, that turn's start holds."""

    branch: str | None
    head: str | None
    unfinished: str | None
    ignore_rules: str | None


class OwedCommit(TypedDict):
    """The work of turns that passed where `.git` was read-only."""

    turns: list[str]
    branch: str | None
    message: str
    files: States
    refusal: str | None


class PersonsFiles(TypedDict, total=False):
    """Whose the uncommitted files of an agent's tree are, beside the agent's `leftovers`."""

    persons: States
    by_checks: States
    stashed_by_agent: States
    unaccepted: Unaccepted | None
    owed: OwedCommit | None
