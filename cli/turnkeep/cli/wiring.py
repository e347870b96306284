"""The one place where adapters meet ports. Each is imported and made when it is first needed."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Protocol, TypeVar

from turnkeep.adapters import hosts
from turnkeep.adapters.clock import SystemClock
from turnkeep.adapters.home import Home
from turnkeep.adapters.hosts.detection import conversations_in
from turnkeep.cli.text.command_line import THROUGH_PYTHON, CommandLine, program_on
from turnkeep.core.admin.discovery import Invocation
from turnkeep.core.base.problem import BadInput, Problem

if TYPE_CHECKING:
    from turnkeep.adapters.stores.postgres import PostgresStore
    from turnkeep.core.model.record import Table
    from turnkeep.core.ports.alerts import Alerts
    from turnkeep.core.ports.branches import Branches
    from turnkeep.core.ports.checkpoints import Checkpoints
    from turnkeep.core.ports.clock import Clock
    from turnkeep.core.ports.copies import Copies
    from turnkeep.core.ports.host import Hosts, Tokens
    from turnkeep.core.ports.host_setup import HostSetup
    from turnkeep.core.ports.listener import Listener, RunEntry
    from turnkeep.core.ports.machine import Machine
    from turnkeep.core.ports.plans import Plans
    from turnkeep.core.ports.runs import Runs
    from turnkeep.core.ports.shell import Shell
    from turnkeep.core.ports.shipping import Shipping
    from turnkeep.core.ports.storage import Logs, Streams
    from turnkeep.core.ports.store import Archive, Store
    from turnkeep.core.ports.tree import Tree


DEFAULT_STORE = "sqlite"
LOCAL_STORES = ("sqlite", "file")
_NOTIFY = "TURNKEEP_NOTIFY"
_URL_SCHEMES = ("postgresql://", "postgres://")


class _Closable(Protocol):
    def close(self) -> None: ...


C = TypeVar("C", bound=_Closable)


class _NoListener:
    def hear(self, entry: RunEntry) -> None:
        pass


class Wiring:
    """For one thread. Close it to end its hosts and release its locks."""

    host_names = hosts.NAMES

    def __init__(self, environment: Mapping[str, str], store: str | None = None) -> None:
        self.environment = environment
        self.home = Home.of(environment)
        self.address = _store_address(store, environment.get("TURNKEEP_STORE"))
        """The store's, with its password. Show `store_name` instead."""
        self.is_shared = self.address not in LOCAL_STORES
        self.listener: Listener = _NoListener()
        self.joinable_checks = False
        """Whether a check outlives the command that started it, for another to join."""
        self.ask_which_host: Callable[[Sequence[str]], str] | None = None
        """Set where a person can choose among several that are installed."""
        self._open = ExitStack()

    def close(self) -> None:
        self._open.close()

    @property
    def store_name(self) -> str:
        """As it may be shown."""
        return _without_password(self.address) if self.is_shared else self.address

    def invocation(self, goal: str | None = None, agent: str | None = None) -> Invocation:
        """A command in this folder and environment, with these options."""
        variable = self.environment.get
        return Invocation(
            _current_folder(),
            goal or variable("TURNKEEP_GOAL"),
            agent if agent is not None else variable("TURNKEEP_AGENT") or None,
            self.store_name,
            os.uname().nodename,
            self.is_shared,
            next((conversation for conversation, _ in conversations_in(self.environment)), None),
            bool(variable("TURNKEEP_TURN")),
        )

    def network_fault(self) -> Problem | None:
        """Of a SQLite ledger that has come to be on a network file system."""
        from turnkeep.adapters.stores.sqlite.network import network_fault

        return network_fault(self.home.sqlite_ledger) if self.address == "sqlite" else None

    def command_line(self) -> CommandLine:
        """How a command reaches this ledger. It knows no goal."""
        named = self.store_name != DEFAULT_STORE or "TURNKEEP_STORE" in self.environment
        program = program_on(self.environment.get("PATH", ""))
        return CommandLine(program, self.store_name if named else None)

    @cached_property
    def store(self) -> Store:
        return self._database if self.is_shared else self._local_store(self.address)

    @cached_property
    def other_stores(self) -> Mapping[str, Store]:
        others = sorted(set(LOCAL_STORES) - {self.address})
        return {name: self._local_store(name) for name in others}

    @cached_property
    def archive(self) -> Archive:
        if self.is_shared:
            from turnkeep.adapters.stores.postgres import PostgresArchive

            return PostgresArchive(self._database, self.home)
        from turnkeep.adapters.stores.archive import DiskArchive

        return DiskArchive(self.home)

    @cached_property
    def clock(self) -> Clock:
        if self.is_shared:
            from turnkeep.adapters.stores.postgres import PostgresClock

            return PostgresClock(self._database, SystemClock())
        return SystemClock()

    @cached_property
    def machine(self) -> Machine:
        from turnkeep.adapters.machine import LocalMachine

        return self._closing(LocalMachine(self.home))

    @cached_property
    def plans(self) -> Plans:
        from turnkeep.adapters.plans.local import LocalPlans

        return LocalPlans(self.machine)

    @cached_property
    def streams(self) -> Streams:
        from turnkeep.adapters.streams import LocalStreams

        return self._closing(LocalStreams())

    @cached_property
    def logs(self) -> Logs:
        from turnkeep.adapters.logs import LocalLogs

        return LocalLogs(self.home)

    @cached_property
    def alerts(self) -> Alerts:
        from turnkeep.adapters.alerts import AppriseAlerts

        return AppriseAlerts(self.home, self.environment, self.command_line())

    @cached_property
    def runs(self) -> Runs:
        from turnkeep.adapters.runs import LocalRuns

        environment = self._with_absolute_home(self.environment)
        if self.command_line().store:  # As an argument, its password would show to everyone.
            environment["TURNKEEP_STORE"] = self.address
        return self._closing(LocalRuns(self.home, environment, CommandLine(THROUGH_PYTHON).words))

    @cached_property
    def shell(self) -> Shell:
        from turnkeep.adapters.shell import LocalShell

        return self._closing(
            LocalShell(self.home, self.child_environment, joinable=self.joinable_checks)
        )

    @cached_property
    def tree(self) -> Tree:
        from turnkeep.adapters.tree.local import LocalTree

        return LocalTree(self.home, self.child_environment)

    @cached_property
    def checkpoints(self) -> Checkpoints:
        from turnkeep.adapters.checkpoints.store import GitCheckpoints

        return GitCheckpoints(self.home, self.child_environment)

    @cached_property
    def copies(self) -> Copies:
        from turnkeep.adapters.checkpoints.copies import GitCopies

        return GitCopies(self.home, self.child_environment)

    @cached_property
    def branches(self) -> Branches:
        from turnkeep.adapters.tree.branches import GitBranches

        return self._closing(GitBranches(self.home, self.child_environment))

    @cached_property
    def shipping(self) -> Shipping:
        from turnkeep.adapters.shipping.local import GitShipping

        return GitShipping(self.home, self.child_environment)

    @cached_property
    def host(self) -> Hosts:
        from turnkeep.adapters.hosts.local import LocalHosts

        environment = self._with_absolute_home(self.child_environment)
        environment["TURNKEEP_STORE"] = self.store_name
        return self._closing(LocalHosts(self.home, environment, self._pick_host))

    @cached_property
    def host_setup(self) -> HostSetup:
        from turnkeep.adapters.hosts.local_setup import LocalHostSetup

        return LocalHostSetup(self.machine, self.child_environment)

    def transcripts(self, host: str, path: str) -> Tokens | None:
        hooks = hosts.host_named(host).hooks
        return hooks().usage(path) if hooks else None

    @cached_property
    def child_environment(self) -> dict[str, str]:
        """For hosts, checks and git, which get no password of the ledger's and no alert's URL."""
        with suppress(OSError, ValueError):  # What they print is masked by our own environment.
            os.environ[f"{_NOTIFY}_STORED"] = self.home.alert_urls.read_text("utf-8")
        environment = {k: v for k, v in self.environment.items() if not k.startswith(_NOTIFY)}
        if self.is_shared:
            environment.pop("PGPASSWORD", None)
        if (store := environment.get("TURNKEEP_STORE", "")).startswith(_URL_SCHEMES):
            environment["TURNKEEP_STORE"] = _without_password(store)
        return environment

    @cached_property
    def _database(self) -> PostgresStore:
        from turnkeep.adapters.stores.postgres import PostgresStore

        return self._closing(PostgresStore(self.address, _tables))

    def _with_absolute_home(self, environment: Mapping[str, str]) -> dict[str, str]:
        """For a process that starts in another folder."""
        home = {"TURNKEEP_HOME": str(self.home.path)} if "TURNKEEP_HOME" in environment else {}
        return {**environment, **home}

    def _pick_host(self, installed: Sequence[str]) -> str:
        from turnkeep.core.turn.host.choosing import only_host

        if len(installed) > 1 and self.ask_which_host is not None:
            return self.ask_which_host(installed)
        return only_host(installed, hosts.NAMES)

    def _local_store(self, name: str) -> Store:
        if name == "file":
            from turnkeep.adapters.stores.file import FileStore

            return self._closing(FileStore(self.home.file_ledger))
        from turnkeep.adapters.stores.sqlite import SqliteStore

        return self._closing(SqliteStore(self.home.sqlite_ledger, _tables))

    def _closing(self, adapter: C) -> C:
        self._open.callback(adapter.close)
        return adapter


def _current_folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        return "/"  # It was deleted, but a command that names its goal can still work.


def _tables() -> Sequence[Table]:
    from turnkeep.core.model.tables import tables

    return tables()


def _without_password(url: str) -> str:
    from turnkeep.adapters.stores.address import without_password

    return without_password(url)


def _store_address(asked: str | None, inherited: str | None) -> str:
    address = (asked or inherited or DEFAULT_STORE).strip()
    if address.lower() in LOCAL_STORES:
        return address.lower()
    if not address.startswith(_URL_SCHEMES):
        shown = address if address.isalnum() else "That"  # It may hold a password.
        raise BadInput(
            "bad_store", f"{shown} is not a store.", "Use sqlite, file or a postgresql:// URL."
        )
    # A printed command names the database without its password.
    return inherited if inherited and _without_password(inherited) == address else address
