"""Transactions on the SQLite ledger, with plain `sqlite3`."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from turnkeep.adapters.stores.empty import NoRows
from turnkeep.adapters.stores.failures import damaged, exists, refuse_unknown_format, unusable
from turnkeep.adapters.stores.formats import NEW_COLUMNS, NewColumns
from turnkeep.adapters.stores.sql import SqlRows, goals_query
from turnkeep.adapters.stores.sqlite import database
from turnkeep.adapters.stores.sqlite.database import reported
from turnkeep.core.base.problem import Damaged
from turnkeep.core.model.record import Table
from turnkeep.core.ports.overlay import already_written
from turnkeep.core.ports.store import Rows, WritableRows

if TYPE_CHECKING:
    from sqlite_utils import Database

    from turnkeep.adapters.stores.sqlite.schema import Migration


def _add_columns(new: NewColumns, database: "Database") -> None:
    from turnkeep.adapters.stores.sqlite.schema import add_columns

    add_columns(new, database)


MIGRATIONS: "Sequence[Migration]" = [partial(_add_columns, new) for new in NEW_COLUMNS]
"""The first leads from format 1 to format 2, and so on."""

_SMALLEST_PAGE = 512


class _Rows(SqlRows):
    def __init__(self, connection: sqlite3.Connection, path: Path, goal: str) -> None:
        super().__init__(path, goal)
        self._connection = connection
        self._path = path

    def _fetch(self, query: str, values: Sequence[Any]) -> Sequence[Sequence[Any]]:
        try:
            return self._connection.execute(query, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise database.problem(self._path, error) from error

    def _change(self, table: Table, statement: str, batch: Iterable[Sequence[Any]]) -> None:
        try:
            self._connection.executemany(statement, batch)
        except sqlite3.IntegrityError as error:
            raise already_written(table.name) from error
        except sqlite3.DatabaseError as error:
            raise database.problem(self._path, error) from error


class SqliteStore:
    """Any thread may use it: each transaction has a connection to itself."""

    def __init__(
        self,
        path: Path,
        tables: Callable[[], Sequence[Table]],
        *,
        migrations: "Sequence[Migration]" = MIGRATIONS,
        patience: float = 600,
    ) -> None:
        self._path = path
        self._log = Path(f"{path}-wal")
        self._tables = tables
        self._migrations = migrations
        self._format = len(migrations) + 1
        self._patience = patience
        self._idle: list[sqlite3.Connection] = []
        self._file: os.stat_result | None = None
        self._tables_seen = False

    def goals(self) -> list[str]:
        if not self._exists():
            return []
        with self._transaction(writing=False) as connection, reported(self._path):
            query = goals_query(database.listed_tables(connection))
            return sorted(goal for (goal,) in connection.execute(query))

    @contextmanager
    def reading(self, goal: str) -> Iterator[Rows]:
        if not self._exists():
            yield NoRows()
            return
        with self._transaction(writing=False) as connection:
            yield _Rows(connection, self._path, goal)

    @contextmanager
    def writing(self, goal: str) -> Iterator[WritableRows]:
        if not self._exists():
            from turnkeep.adapters.stores.sqlite import schema

            with reported(self._path):
                schema.create(self._path, self._tables(), self._format)
            self._exists()  # Notes which file it is.
        with self._transaction(writing=True) as connection:
            rows = _Rows(connection, self._path, goal)
            yield rows
            rows.raise_any_failure()
            with reported(self._path):
                connection.execute("COMMIT")

    def inspect(self, goal: str) -> list[str]:
        try:
            if not self._exists():
                return []
            with self._connection() as connection, reported(self._path):
                self._begin(connection, writing=False)
                database.refuse_missing_tables(connection, self._path)
                faults = connection.execute("PRAGMA integrity_check").fetchall()
        except Damaged as problem:
            return [problem.message]
        return [damaged(self._path, fault).message for (fault,) in faults if fault != "ok"]

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _exists(self) -> bool:
        """Looks without opening: closing any descriptor would drop this process's SQLite locks."""
        seen, has_log = self._file is not None, os.path.lexists(self._log)
        if not exists(self._path):
            if has_log:
                raise damaged(self._path, f"it is gone, but {self._log.name} remains")
            if seen:
                raise damaged(self._path, "it was removed while in use")
            return False
        with reported(self._path):
            file = self._path.stat()
        # SQLite would start afresh in an empty file, and pad a page that is cut short with zeros.
        # Beside a log, such a page is what a full disk leaves, and the log repairs it.
        if file.st_size < _SMALLEST_PAGE or (file.st_size % _SMALLEST_PAGE and not has_log):
            raise damaged(self._path, f"it is cut short, or not a database ({file.st_size} bytes)")
        self._file = self._file or file
        if not os.path.samestat(self._file, file):
            raise unusable(self._path, "it was replaced while in use")
        return True

    @contextmanager
    def _transaction(self, *, writing: bool) -> Iterator[sqlite3.Connection]:
        with self._connection() as connection:
            with reported(self._path):
                while self._begin(connection, writing=writing) < self._format:
                    connection.rollback()
                    self._upgrade(connection)
                if not self._tables_seen:  # One that goes later fails the statement that needs it.
                    database.refuse_missing_tables(connection, self._path)
                    self._tables_seen = True
            yield connection

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            connection = self._idle.pop()
        except IndexError:
            with reported(self._path):
                connection = database.connect(self._path)
        try:
            yield connection
        finally:
            with suppress(sqlite3.Error):  # The cause is being reported already.
                connection.rollback()
            if connection.in_transaction:
                connection.close()
            else:
                self._idle.append(connection)

    def _begin(self, connection: sqlite3.Connection, *, writing: bool) -> int:
        found = database.begin(connection, writing=writing, patience=self._patience)
        if database.pragma(connection, "application_id") != database.APPLICATION_ID:
            raise damaged(self._path, "it is not a turnkeep database")
        refuse_unknown_format(self._path, found, self._format)
        return found

    def _upgrade(self, connection: sqlite3.Connection) -> None:
        from turnkeep.adapters.stores.sqlite import schema

        found = self._begin(connection, writing=True)
        if found < self._format:  # Else another process was first.
            database.refuse_missing_tables(connection, self._path)
            schema.upgrade(connection, self._path, found, self._migrations, self._tables())
        connection.execute("COMMIT")
