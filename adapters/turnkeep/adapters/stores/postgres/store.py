"""Goals' rows in PostgreSQL. A goal's write lock is an advisory lock that ends with the commit."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any

from psycopg.errors import UniqueViolation

from turnkeep.adapters.stores.empty import NoRows
from turnkeep.adapters.stores.formats import NEW_COLUMNS
from turnkeep.adapters.stores.postgres.database import Database
from turnkeep.adapters.stores.postgres.schema import FORMAT, Migration, add_columns
from turnkeep.adapters.stores.postgres.server import Server
from turnkeep.adapters.stores.postgres.transaction import Transaction
from turnkeep.adapters.stores.sql import SqlRows, goals_query, quoted
from turnkeep.core.base.problem import Damaged
from turnkeep.core.model.record import Table
from turnkeep.core.ports.overlay import already_written
from turnkeep.core.ports.store import Rows, WritableRows

MIGRATIONS: Sequence[Migration] = [partial(add_columns, new) for new in NEW_COLUMNS]
"""The first leads from format 1 to format 2, and so on."""

_BATCH = 1000


def _escaped(cells: Sequence[Any]) -> list[Any]:
    """PostgreSQL's text cannot hold NUL. This escape keeps keys in their order."""
    return [
        cell.replace("\1", "\1\3").replace("\0", "\1\2") if isinstance(cell, str) else cell
        for cell in cells
    ]


def _unescaped(cells: Sequence[Any]) -> list[Any]:
    return [
        cell.replace("\1\2", "\0").replace("\1\3", "\1") if isinstance(cell, str) else cell
        for cell in cells
    ]


class _Rows(SqlRows):
    def __init__(self, transaction: Transaction, where: str, goal: str) -> None:
        super().__init__(where, goal)
        self._transaction = transaction

    def _fetch(self, query: str, values: Sequence[Any]) -> Sequence[Sequence[Any]]:
        found = self._transaction.fetch(query.replace("?", "%s"), _escaped(values))
        return [_unescaped(cells) for cells in found]

    def _change(self, table: Table, statement: str, batch: Iterable[Sequence[Any]]) -> None:
        remaining = map(_escaped, batch)
        try:
            while part := list(islice(remaining, _BATCH)):
                self._transaction.change(statement.replace("?", "%s"), part)
        except Damaged as problem:
            if isinstance(problem.__cause__, UniqueViolation):
                raise already_written(table.name) from problem
            raise


class PostgresStore:
    """Any thread may use it. It waits `patience` seconds for a server that has gone away."""

    def __init__(
        self,
        url: str,
        tables: Callable[[], Sequence[Table]],
        *,
        migrations: Sequence[Migration] = MIGRATIONS,
        patience: float = 120,
    ) -> None:
        self._server = Server(url, patience)
        self.database = Database(self._server, tables, migrations)

    def goals(self) -> list[str]:
        with self.database.reading() as transaction:
            if transaction is None:
                return []
            return sorted(goal for (goal,) in transaction.fetch(goals_query(_listed(transaction))))

    @contextmanager
    def reading(self, goal: str) -> Iterator[Rows]:
        with self.database.reading() as transaction:
            yield (
                NoRows() if transaction is None else _Rows(transaction, self._server.address, goal)
            )

    @contextmanager
    def writing(self, goal: str) -> Iterator[WritableRows]:
        with self.database.writing(f"goal {goal!a}") as transaction:
            rows = _Rows(transaction, self._server.address, goal)
            yield rows
            rows.raise_any_failure()

    def inspect(self, goal: str) -> list[str]:
        try:
            with self.database.reading(upgrade=False) as transaction:
                if transaction is not None:
                    for table in map(quoted, _listed(transaction)):
                        every_cell = f"SELECT sum(length((t.*)::text)) FROM {table} AS t"
                        transaction.fetch(f"{every_cell} WHERE goal = %s", [goal])
        except Damaged as problem:
            return [problem.message]
        return []

    def close(self) -> None:
        self._server.close()


def _listed(transaction: Transaction) -> list[str]:
    return [name for (name,) in transaction.fetch(f"SELECT unnest(tables) FROM {FORMAT}")]
