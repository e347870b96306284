"""All that an interpreter reaches the world through. A port is asked for only when it is needed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from turnkeep.core.ports.alerts import Alerts
    from turnkeep.core.ports.branches import Branches
    from turnkeep.core.ports.checkpoints import Checkpoints
    from turnkeep.core.ports.clock import Clock
    from turnkeep.core.ports.copies import Copies
    from turnkeep.core.ports.host import Hosts
    from turnkeep.core.ports.host_hooks import Transcripts
    from turnkeep.core.ports.host_setup import HostSetup
    from turnkeep.core.ports.listener import Listener
    from turnkeep.core.ports.machine import Machine
    from turnkeep.core.ports.plans import Plans
    from turnkeep.core.ports.runs import Runs
    from turnkeep.core.ports.shell import Shell
    from turnkeep.core.ports.shipping import Shipping
    from turnkeep.core.ports.storage import Logs, Streams
    from turnkeep.core.ports.store import Archive, Store
    from turnkeep.core.ports.tree import Tree


class Ports(Protocol):
    @property
    def store(self) -> Store: ...

    @property
    def other_stores(self) -> Mapping[str, Store]: ...

    @property
    def archive(self) -> Archive: ...

    @property
    def clock(self) -> Clock: ...

    @property
    def machine(self) -> Machine: ...

    @property
    def alerts(self) -> Alerts: ...

    @property
    def runs(self) -> Runs: ...

    @property
    def shell(self) -> Shell: ...

    @property
    def tree(self) -> Tree: ...

    @property
    def checkpoints(self) -> Checkpoints: ...

    @property
    def copies(self) -> Copies: ...

    @property
    def branches(self) -> Branches: ...

    @property
    def shipping(self) -> Shipping: ...

    @property
    def host(self) -> Hosts: ...

    @property
    def host_names(self) -> Sequence[str]: ...

    @property
    def plans(self) -> Plans: ...

    @property
    def streams(self) -> Streams: ...

    @property
    def logs(self) -> Logs: ...

    @property
    def host_setup(self) -> HostSetup: ...

    @property
    def transcripts(self) -> Transcripts: ...

    @property
    def listener(self) -> Listener: ...
