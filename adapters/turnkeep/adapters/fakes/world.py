"""A fake for every port, around one set of trees and one clock."""

from collections.abc import Mapping

from turnkeep.adapters import hosts
from turnkeep.adapters.fakes.alerts import FakeAlerts
from turnkeep.adapters.fakes.branches import FakeBranches
from turnkeep.adapters.fakes.checkpoints import FakeCheckpoints
from turnkeep.adapters.fakes.clock import FakeClock
from turnkeep.adapters.fakes.copies import FakeCopies
from turnkeep.adapters.fakes.host import ScriptedHost
from turnkeep.adapters.fakes.host_setup import FakeHostSetup
from turnkeep.adapters.fakes.machine import FakeMachine
from turnkeep.adapters.fakes.runs import FakeRuns
from turnkeep.adapters.fakes.shell import Check, FakeShell
from turnkeep.adapters.fakes.shipping import FakeShipping
from turnkeep.adapters.fakes.storage import FakeStreams, NoLogs
from turnkeep.adapters.fakes.tree import FakeTree, Files
from turnkeep.adapters.plans.local import LocalPlans
from turnkeep.adapters.stores.memory import MemoryArchive, MemoryStore
from turnkeep.core.ports.listener import RunEntry
from turnkeep.core.ports.store import Archive, Store


class FakeListener:
    def __init__(self) -> None:
        self.entries: list[RunEntry] = []

    def hear(self, entry: RunEntry) -> None:
        if entry["event"] != "progress":
            self.entries.append(entry)


class FakeWorld:
    def __init__(self, roots: dict[str, Files], commands: Mapping[str, Check]) -> None:
        self.store: Store = MemoryStore()
        self.other_stores: dict[str, Store] = {}
        self.archive: Archive = MemoryArchive()
        self.clock = FakeClock()
        self.machine = FakeMachine(roots)
        self.alerts = FakeAlerts()
        self.runs = FakeRuns()
        self.shell = FakeShell(roots, commands)
        self.tree = FakeTree(roots)
        self.checkpoints = FakeCheckpoints(self.tree)
        self.copies = FakeCopies(self.tree, self.checkpoints)
        self.branches = FakeBranches(self.tree)
        self.shipping = FakeShipping(self.tree, self.checkpoints, self.branches)
        self.host = ScriptedHost(roots, self.clock)
        self.host_names = hosts.NAMES
        self.plans = LocalPlans(self.machine)
        self.streams = FakeStreams()
        self.logs = NoLogs()
        self.host_setup = self.transcripts = FakeHostSetup(roots)
        self.listener = FakeListener()
