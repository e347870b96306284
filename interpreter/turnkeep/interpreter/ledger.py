"""The ledger's effects: which goal and transaction a program is in, and records as rows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, TypeVar, cast

from turnkeep.core.model.head import HEAD, Head
from turnkeep.core.model.record import R, Record, from_row, table_of, to_row
from turnkeep.interpreter.loop import Loop

if TYPE_CHECKING:
    from turnkeep.core.base.program import Effect
    from turnkeep.core.model.record import Row
    from turnkeep.core.ports import ledger
    from turnkeep.core.ports.store import Rows, WritableRows
    from turnkeep.interpreter.ports import Ports

T = TypeVar("T")


class LedgerInterpreter(Loop):
    def __init__(self, ports: Ports, goal: str) -> None:
        self.ports = ports
        self.goal = goal
        self._view: Rows | None = None
        self._locked = False

    def perform(self, effect: Effect[T]) -> T:
        assert effect.quick or not self._locked, f"{effect} is too slow for the write lock."
        return super().perform(effect)

    def atomically(self, effect: ledger.Atomically[T]) -> T:
        with self._viewing(self.open_writing(), locked=True):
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

    def read_other_heads(self, effect: ledger.ReadOtherHeads) -> dict[str, Head]:
        heads = {}
        for name, store in self.ports.other_stores.items():
            with store.reading(effect.goal) as rows:
                if (row := rows.get(table_of(Head), HEAD)) is not None:
                    heads[name] = from_row(Head, row)
        return heads

    def inspect_store(self, _: ledger.InspectStore) -> list[str]:
        return self.ports.store.inspect(self.goal)

    def open_reading(self) -> AbstractContextManager[Rows]:
        return self.ports.store.reading(self.goal)

    def open_writing(self) -> AbstractContextManager[WritableRows]:
        return self.ports.store.writing(self.goal)

    def _rows(self) -> AbstractContextManager[Rows]:
        return self.open_reading() if self._view is None else nullcontext(self._view)

    @contextmanager
    def _viewing(self, view: AbstractContextManager[Rows], locked: bool = False) -> Iterator[None]:
        assert self._view is None, "Transactions do not nest."
        with view as self._view:
            self._locked = locked
            try:
                yield
            finally:
                self._view, self._locked = None, False


def _by_kind(records: Sequence[Record]) -> dict[Any, list[Record]]:
    grouped = defaultdict(list)
    for record in records:
        grouped[type(record)].append(record)
    return grouped
