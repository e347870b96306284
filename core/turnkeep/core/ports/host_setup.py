"""What setting a host up needs beyond `ReadFile` and `WriteFile`."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from turnkeep.core.base.program import Action, Query
from turnkeep.core.base.value import frozen
from turnkeep.core.ports.host import Tokens


class ListedHook(NamedTuple):
    command: str
    enabled: bool
    trust: str
    """Codex's own word: `trusted`, `managed`, `untrusted` or `modified`."""


class HookListing(NamedTuple):
    hooks: tuple[ListedHook, ...]
    warnings: tuple[str, ...] = ()


@frozen
class ListHosts(Query[Sequence[str]]):
    """The names of the hosts that turnkeep can drive, installed or not."""


@frozen
class MakeFolder(Action[None]):
    path: str


@frozen
class RemoveFile(Action[None]):
    """Remove a person's file. Behind a link it is only emptied, so that the link still leads on."""

    path: str


@frozen
class RemoveEmptyFolder(Action[None]):
    """A folder that holds anything is left alone."""

    path: str


@frozen
class IsProgram(Query[bool]):
    path: str


@frozen
class ListCodexHooks(Query[HookListing]):
    """The hooks that Codex loads in `root`. Raises `HostUnavailable` when it does not say."""

    root: str


class HostFiles(Protocol):
    """Raises `BadInput` when a file or a folder cannot be changed."""

    def make_folder(self, path: str) -> None: ...

    def remove_file(self, path: str) -> None: ...

    def remove_empty_folder(self, path: str) -> None: ...

    def is_program(self, path: str) -> bool: ...


class HookTrust(Protocol):
    def codex_hooks(self, root: str) -> HookListing: ...


@frozen
class ReadTranscript(Query[Tokens | None]):
    """All that a conversation and its subagents have used, or None if nothing is recorded."""

    host: str
    path: str


class Transcripts(Protocol):
    def __call__(self, host: str, path: str) -> Tokens | None: ...
