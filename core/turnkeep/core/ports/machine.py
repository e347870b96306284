"""The machine's port: people's files, the run lock and chance."""

from typing import NamedTuple, Protocol

from turnkeep.core.base.program import Action, Query
from turnkeep.core.base.value import frozen


@frozen
class ReadFile(Query[bytes | None]):
    """A person's file, or None when there is none. Past `max_bytes`, it is refused unread."""

    path: str
    max_bytes: int


@frozen
class WriteFile(Action[None]):
    """Write a person's file whole or not at all. Without `replace`, an existing one is refused."""

    path: str
    content: bytes
    replace: bool = False


@frozen
class WritePrivateCopy(Action[str]):
    """Publish a file as privately as a capture, under a new name that starts with `stem`."""

    folder: str
    stem: str
    content: bytes


@frozen
class IsFolder(Query[bool]):
    quick = True

    path: str


class PathFacts(NamedTuple):
    resolved: str
    """With its links followed."""
    is_file: bool
    is_folder: bool
    in_main_worktree: str | None = None
    """For a folder of a linked git worktree, the same folder in the main one."""


@frozen
class InspectPath(Query[PathFacts]):
    path: str


@frozen
class TakeRunLock(Action[bool]):
    """Become this agent's only live `run`, until the process ends. False if there is one."""

    agent: str


@frozen
class ReleaseRunLocks(Action[None]):
    """For a process that outlives its run."""


@frozen
class EnrolConversation(Action[None]):
    """Let hooks see, without opening the ledger, that this conversation has taken a turn."""

    quick = True

    conversation: str


@frozen
class RandomHex(Query[str]):
    digits: int


class Machine(Protocol):
    """Raises `BadInput` when a person's file cannot be read or written."""

    def read_file(self, path: str, max_bytes: int) -> bytes | None: ...

    def write_file(self, path: str, content: bytes, replace: bool) -> None: ...

    def write_private_copy(self, folder: str, stem: str, content: bytes) -> str: ...

    def is_folder(self, path: str) -> bool: ...

    def inspect_path(self, path: str) -> PathFacts: ...

    def take_run_lock(self, goal: str, agent: str) -> bool: ...

    def enrol_conversation(self, conversation: str) -> None:
        """Never fails: a conversation that hooks do not know is only sent whole documents."""

    def random_hex(self, digits: int) -> str: ...

    def close(self) -> None:
        """Release the locks."""
