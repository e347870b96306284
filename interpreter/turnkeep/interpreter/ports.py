"""All that an interpreter reaches the world through. A port is asked for only when it is needed."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from turnkeep.core.ledger.port import Archive, Store
    from turnkeep.core.run.narration import Listener
    from turnkeep.core.work.clock import Clock
    from turnkeep.core.work.host import Host
    from turnkeep.core.work.machine import Machine
    from turnkeep.core.work.shell import Shell
    from turnkeep.core.work.tree import Tree


class Ports(Protocol):
    @property
    def store(self) -> Store: ...

    @property
    def archive(self) -> Archive: ...

    @property
    def clock(self) -> Clock: ...

    @property
    def machine(self) -> Machine: ...

    @property
    def shell(self) -> Shell: ...

    @property
    def tree(self) -> Tree: ...

    @property
    def host(self) -> Host: ...

    @property
    def listener(self) -> Listener: ...
