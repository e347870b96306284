"""The port that sets a host up in a project. An adapter works the changes out, and makes none."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from turnkeep.core.base.program import Action, Query
from turnkeep.core.base.value import frozen

MAX_SETTINGS_BYTES = 4 * 1024 * 1024


class Pin(NamedTuple):
    """One copy of turnkeep and one ledger, named so that no directory or variable matters."""

    prefix: tuple[str, ...]
    """The command that starts turnkeep. Its first word is an absolute path."""
    home: str
    store: str


class Installation(NamedTuple):
    host: str
    root: str
    """The project's folder."""
    pin: Pin
    mcp: bool = False
    on_path: bool = True
    """Whether a bare `turnkeep` starts this copy. Otherwise the agent is told the pin's prefix."""
    agent_options: tuple[str, ...] = ()
    """What the agent must add to `next` and `done` to reach the pinned ledger."""


class SetupChange(NamedTuple):
    path: str
    before: bytes | None
    after: bytes | None
    diff: str

    @property
    def action(self) -> str:
        return "create" if self.before is None else "delete" if self.after is None else "update"


class SetupPlan(NamedTuple):
    root: str
    changes: tuple[SetupChange, ...]
    """Empty when all is as it should be."""
    notes: tuple[str, ...]
    """What the person must know or do."""


class HookFault(NamedTuple):
    code: str
    message: str
    fix: str


class HookHealth(NamedTuple):
    pin: Pin | None
    """What the hooks are pinned to. None when the host is not set up, which is no fault."""
    faults: tuple[HookFault, ...] = ()


@frozen
class ListHosts(Query[Sequence[str]]):
    """The names of the hosts that turnkeep can drive, installed or not."""


@frozen
class PlanSetup(Query[SetupPlan]):
    """The changes that install it, or that remove it whatever it was pinned to."""

    installation: Installation
    remove: bool


@frozen
class InspectHooks(Query[HookHealth]):
    """Whether a host runs the hooks that were installed. Hosts skip hooks without a word."""

    host: str
    root: str
    ledger: tuple[str, str] | None
    """The state directory and the store that the hooks should watch."""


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


class HostSetup(Protocol):
    """Raises `BadInput` when a file is unfit, or a file or a folder cannot be changed."""

    def plan(self, installation: Installation, remove: bool) -> SetupPlan: ...

    def inspect_hooks(self, host: str, root: str, ledger: tuple[str, str] | None) -> HookHealth: ...

    def make_folder(self, path: str) -> None: ...

    def remove_file(self, path: str) -> None: ...

    def remove_empty_folder(self, path: str) -> None: ...
