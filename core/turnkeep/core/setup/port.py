"""What setting a host up needs beyond `ReadFile` and `WriteFile`."""

from typing import NamedTuple, Protocol

from turnkeep.core.program import Effect
from turnkeep.core.value import frozen


class ListedHook(NamedTuple):
    command: str
    enabled: bool
    trust: str
    """Codex's own word: `trusted`, `managed`, `untrusted` or `modified`."""


class HookListing(NamedTuple):
    hooks: tuple[ListedHook, ...]
    warnings: tuple[str, ...] = ()


@frozen
class MakeFolder(Effect[None]):
    changes = True
    path: str


@frozen
class RemoveFile(Effect[None]):
    """Remove a person's file. Behind a link it is only emptied, so that the link still leads on."""

    changes = True
    path: str


@frozen
class RemoveEmptyFolder(Effect[None]):
    """A folder that holds anything is left alone."""

    changes = True
    path: str


@frozen
class IsProgram(Effect[bool]):
    path: str


@frozen
class ListCodexHooks(Effect[HookListing]):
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
