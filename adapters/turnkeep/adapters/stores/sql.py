"""One goal's rows in an SQL database, where each table has the primary key (goal, key)."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import orjson

from turnkeep.adapters.stores.cells import cells_of, row_of
from turnkeep.adapters.stores.failures import damaged
from turnkeep.adapters.stores.spans import bounds
from turnkeep.core.model.record import Row, Table
from turnkeep.core.ports.store import Span


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def goals_query(tables: Iterable[str]) -> str:
    """Steps from goal to goal along each primary key, where DISTINCT would read every row."""
    return " UNION ".join(
        f"""SELECT goal FROM (
            WITH RECURSIVE turnkeep_step(goal) AS (
                SELECT min(goal) FROM {table}
                UNION ALL
                SELECT (SELECT min(t.goal) FROM {table} AS t WHERE t.goal > s.goal)
                FROM turnkeep_step AS s WHERE s.goal IS NOT NULL
            ) SELECT goal FROM turnkeep_step
        ) AS found WHERE goal IS NOT NULL"""
        for table in map(quoted, tables)
    )


@cache
def _selection(table: str, columns: tuple[str, ...]) -> str:
    # SQLite would take the bare quoted name of a missing column for a string.
    names = ", ".join(f"t.{quoted(name)}" for name in ("key", *columns))
    return f"SELECT {names} FROM {quoted(table)} AS t"


@cache
def _insertion(table: str, columns: tuple[str, ...], append_only: bool) -> str:
    names = [quoted(name) for name in ("key", *columns)]
    values = f"(?{', ?' * len(names)})"
    statement = f"INSERT INTO {quoted(table)} (goal, {', '.join(names)}) VALUES {values}"
    if append_only:
        return statement
    updates = ", ".join(f"{name} = excluded.{name}" for name in names[1:])
    action = f"UPDATE SET {updates}" if updates else "NOTHING"
    return f'{statement} ON CONFLICT (goal, "key") DO {action}'


class SqlRows(ABC):
    def __init__(self, where: object, goal: str) -> None:
        self._where = where
        self._goal = goal
        self._failure: BaseException | None = None

    @abstractmethod
    def _fetch(self, query: str, values: Sequence[Any]) -> Sequence[Sequence[Any]]:
        """Run a query that has a `?` for each value."""

    @abstractmethod
    def _change(self, table: Table, statement: str, batch: Iterable[Sequence[Any]]) -> None:
        """Run a statement once for each list of values."""

    def get(self, table: Table, key: str) -> Row | None:
        found = self._select(table, '"key" = ?', [key])
        return found[0][1] if found else None

    def scan(self, table: Table, span: Span) -> list[tuple[str, Row]]:
        low, high = bounds(span)
        clause = '"key" >= ?' if high is None else '"key" >= ? AND "key" < ?'
        clause += ' ORDER BY "key" DESC' if span.reverse else ' ORDER BY "key"'
        if span.limit is not None:
            clause += f" LIMIT {min(span.limit, 2**62):d}"
        return self._select(table, clause, [low] if high is None else [low, high])

    def put(self, table: Table, rows: Mapping[str, Row]) -> None:
        batch = ([self._goal, *cells_of(table, key, row)] for key, row in rows.items())
        self._write(table, _insertion(table.name, tuple(table.columns), table.append_only), batch)

    def delete(self, table: Table, keys: Iterable[str]) -> None:
        statement = f'DELETE FROM {quoted(table.name)} WHERE goal = ? AND "key" = ?'
        self._write(table, statement, [(self._goal, key) for key in keys])

    def raise_any_failure(self) -> None:
        """A statement that failed may be half done, so its transaction can only be given up."""
        if self._failure is not None:
            raise self._failure

    def _write(self, table: Table, statement: str, batch: Iterable[Sequence[Any]]) -> None:
        self.raise_any_failure()
        try:
            self._change(table, statement, batch)
        except BaseException as error:
            self._failure = error
            raise

    def _select(self, table: Table, clause: str, keys: list[str]) -> list[tuple[str, Row]]:
        self.raise_any_failure()
        query = f"{_selection(table.name, tuple(table.columns))} WHERE goal = ? AND {clause}"
        try:
            found = self._fetch(query, [self._goal, *keys])
        except UnicodeEncodeError:
            return []  # No stored key is invalid UTF-8.
        except BaseException as error:
            self._failure = error
            raise
        try:
            return [(cells[0], row_of(table, cells)) for cells in found]
        except orjson.JSONDecodeError as error:
            raise damaged(self._where, f"a row of {table.name} holds invalid JSON") from error
