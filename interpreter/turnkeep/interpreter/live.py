"""The live interpreter. An effect such as `ReadPage` is performed by the method `read_page`.

Dispatch is by name so that a command imports only the effects that it uses.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar, cast

from turnkeep.core.ledger.record import R, Record, from_row, table_of, to_row
from turnkeep.core.problem import Problem

if TYPE_CHECKING:
    from datetime import tzinfo

    from turnkeep.core.ledger import effects as ledger
    from turnkeep.core.ledger.port import Row, Rows, WritableRows
    from turnkeep.core.program import Effect, Steps
    from turnkeep.core.run import narration
    from turnkeep.core.work import clock, host, machine, shell, tree
    from turnkeep.interpreter.ports import Ports

T = TypeVar("T")


@cache
def method_for(effect: str) -> str:
    return re.sub(r"(?<=.)([A-Z])", r"_\1", effect).lower()


class Interpreter:
    def __init__(self, ports: Ports, goal: str) -> None:
        self.ports = ports
        self.goal = goal
        self._view: Rows | None = None

    def run(self, steps: Steps[T]) -> T:
        """A port's `Problem` is raised inside the program, at the effect that met it."""
        with closing(steps):
            try:
                effect = next(steps)
                while True:
                    try:
                        answer = self.perform(effect)
                    except Problem as problem:
                        effect = steps.throw(problem)
                    else:
                        effect = steps.send(answer)
            except StopIteration as end:
                return cast(T, end.value)

    def perform(self, effect: Effect[T]) -> T:
        return cast(T, getattr(self, method_for(type(effect).__name__))(effect))

    # The ledger

    def atomically(self, effect: ledger.Atomically[T]) -> T:
        with self._viewing(self.open_writing()):
            return self.run(effect.steps)

    def consistently(self, effect: ledger.Consistently[T]) -> T:
        with self._viewing(self.open_reading()):
            return self.run(effect.steps)

    def for_goal(self, effect: ledger.ForGoal[T]) -> T:
        assert self._view is None, "A transaction concerns one goal."
        outer, self.goal = self.goal, effect.goal
        try:
            return self.run(effect.steps)
        finally:
            self.goal = outer

    def read(self, effect: ledger.Read[R]) -> R | None:
        with self._rows() as rows:
            row = rows.get(table_of(effect.kind), effect.key)
        return None if row is None else from_row(effect.kind, row)

    def scan(self, effect: ledger.Scan[R]) -> list[R]:
        with self._rows() as rows:
            found = rows.scan(table_of(effect.kind), effect.span)
        return [from_row(effect.kind, row) for _, row in found]

    def peek(self, effect: ledger.Peek) -> dict[str, Row]:
        found = {}
        with self._rows() as rows:
            for kind, names in effect.columns.items():
                table = table_of(kind)
                narrow = table._replace(columns={name: table.columns[name] for name in names})
                if (row := rows.get(narrow, effect.key)) is not None:
                    found[table.name] = {name: row[name] for name in names}
        return found

    def write(self, effect: ledger.Write) -> None:
        rows = cast("WritableRows", self._view)
        for kind, records in _by_kind(effect.delete).items():
            rows.delete(table_of(kind), [record.key for record in records])
        for kind, records in _by_kind(effect.put).items():
            rows.put(table_of(kind), {record.key: to_row(record) for record in records})

    def debit(self, effect: ledger.Debit) -> None:
        self.write(effect)

    def write_receipt(self, effect: ledger.WriteReceipt) -> None:
        self.write(effect)

    def list_goals(self, _: ledger.ListGoals) -> list[str]:
        return self.ports.store.goals()

    def inspect_store(self, _: ledger.InspectStore) -> list[str]:
        return self.ports.store.inspect(self.goal)

    def open_reading(self) -> AbstractContextManager[Rows]:
        return self.ports.store.reading(self.goal)

    def open_writing(self) -> AbstractContextManager[WritableRows]:
        return self.ports.store.writing(self.goal)

    def _rows(self) -> AbstractContextManager[Rows]:
        return self.open_reading() if self._view is None else nullcontext(self._view)

    @contextmanager
    def _viewing(self, view: AbstractContextManager[Rows]) -> Iterator[None]:
        assert self._view is None, "Transactions do not nest."
        with view as self._view:
            try:
                yield
            finally:
                self._view = None

    # The archive

    def publish(self, effect: ledger.Publish) -> None:
        self.ports.archive.publish(self.goal, effect.file, effect.content)

    write_capture = publish

    def read_page(self, effect: ledger.ReadPage) -> bytes | None:
        return self.ports.archive.read(self.goal, effect.file, effect.start, effect.size)

    def locate(self, effect: ledger.Locate) -> str:
        return self.ports.archive.locate(self.goal, effect.file)

    def list_shelf(self, effect: ledger.ListShelf) -> list[str]:
        return list(islice(self.ports.archive.names(self.goal, effect.shelf), effect.limit))

    # The clock and the machine

    def now(self, _: clock.Now) -> clock.Instant:
        return self.ports.clock.now()

    def local_zone(self, _: clock.LocalZone) -> tzinfo:
        return self.ports.clock.zone()

    def sleep(self, effect: clock.Sleep) -> None:
        self.ports.clock.sleep(effect.seconds)

    def read_file(self, effect: machine.ReadFile) -> bytes | None:
        return self.ports.machine.read_file(effect.path, effect.max_bytes)

    def write_file(self, effect: machine.WriteFile) -> None:
        self.ports.machine.write_file(effect.path, effect.content, effect.replace)

    def write_private_copy(self, effect: machine.WritePrivateCopy) -> str:
        return self.ports.machine.write_private_copy(effect.folder, effect.stem, effect.content)

    def is_folder(self, effect: machine.IsFolder) -> bool:
        return self.ports.machine.is_folder(effect.path)

    def take_run_lock(self, effect: machine.TakeRunLock) -> bool:
        return self.ports.machine.take_run_lock(self.goal, effect.agent)

    def random_hex(self, effect: machine.RandomHex) -> str:
        return self.ports.machine.random_hex(effect.digits)

    def announce(self, effect: narration.Announce) -> None:
        self.ports.listener.hear(effect.entry)

    # Checks and hosts

    def run_check(self, effect: shell.RunCheck) -> shell.Finished:
        return self.ports.shell.check(self.goal, effect)

    def run_probe(self, effect: shell.RunProbe) -> shell.Finished:
        return self.ports.shell.run(effect.command, effect.root, effect.timeout)

    def notify(self, effect: shell.Notify) -> shell.Finished:
        return self.ports.shell.run(effect.command, effect.root, effect.timeout, effect.event)

    def inspect_host(self, _: host.InspectHost) -> host.HostTraits:
        return self.ports.host.inspect()

    def run_host(self, effect: host.RunHost) -> None:
        self.ports.host.start(self.goal, effect)

    def await_host(self, effect: host.AwaitHost) -> host.HostNews:
        return self.ports.host.wait(self.goal, effect.call, effect.seconds)

    def end_host(self, effect: host.EndHost) -> host.HostNews:
        return self.ports.host.end(self.goal, effect.call)

    # The working tree

    def fingerprint(self, effect: tree.Fingerprint) -> str:
        return self.ports.tree.fingerprint(effect.root)

    def list_files(self, effect: tree.ListFiles) -> list[str]:
        return self.ports.tree.files(effect.root)

    def make_seal(self, effect: tree.MakeSeal) -> tree.Seal:
        return self.ports.tree.seal(effect.root, effect.globs)

    def keep_originals(self, effect: tree.KeepOriginals) -> None:
        self.ports.tree.keep_originals(effect.root, effect.seal)

    def find_breaches(self, effect: tree.FindBreaches) -> list[tree.Breach]:
        return self.ports.tree.breaches(effect.root, effect.seal)

    def uncommitted(self, effect: tree.Uncommitted) -> Mapping[str, str]:
        return self.ports.tree.uncommitted(effect.root)

    def commit(self, effect: tree.Commit) -> str | None:
        return self.ports.tree.commit(effect.root, effect.turn, effect.message, effect.spared)

    def read_diff(self, effect: tree.ReadDiff) -> str | None:
        return self.ports.tree.diff(effect.root, effect.commit, effect.max_bytes)


def _by_kind(records: Sequence[Record]) -> dict[Any, list[Record]]:
    grouped = defaultdict(list)
    for record in records:
        grouped[type(record)].append(record)
    return grouped
