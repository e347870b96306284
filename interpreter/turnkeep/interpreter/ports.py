"""All that an interpreter reaches the world through. A port is asked for only when it is needed."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from turnkeep.core.care.port import Logs, Streams
    from turnkeep.core.inhost.usage import Transcripts
    from turnkeep.core.ledger.port import Archive, Store
    from turnkeep.core.plan.port import Plans
    from turnkeep.core.run.narration import Listener
    from turnkeep.core.setup.port import HookTrust, HostFiles
    from turnkeep.core.work.branch import Branches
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
    def branches(self) -> Branches: ...

    @property
    def host(self) -> Host: ...

    @property
    def plans(self) -> Plans: ...

    @property
    def streams(self) -> Streams: ...

    @property
    def logs(self) -> Logs: ...

    @property
    def host_files(self) -> HostFiles: ...

    @property
    def hook_trust(self) -> HookTrust: ...

    @property
    def transcripts(self) -> Transcripts: ...

    @property
    def listener(self) -> Listener: ...
