"""Creating and upgrading the database. sqlite-utils is slow to import, so only these load it."""

import os
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

from sqlite_utils import Database

from turnkeep.adapters import durable
from turnkeep.adapters.stores.formats import NewColumns
from turnkeep.adapters.stores.sqlite.database import APPLICATION_ID, CATALOGUE, connect
from turnkeep.adapters.stores.sqlite.network import network_fault
from turnkeep.core.model.record import Table

Migration: TypeAlias = Callable[[Database], None]
"""Changes tables from one format to the next, and must not commit. New tables need no step."""

_TYPES = {"text": str, "integer": int, "real": float, "boolean": int, "json": str}


def create(path: Path, tables: Sequence[Table], version: int) -> None:
    """Build the ledger aside, so that whatever is found at `path` was once complete."""
    if fault := network_fault(path):
        raise fault
    durable.make_lasting_folder(path.parent)
    with TemporaryDirectory(prefix=f"{path.name}.", suffix=".partial", dir=path.parent) as folder:
        draft = Path(folder, path.name)
        durable.write_new(draft, b"", synced=False)
        with closing(connect(draft)) as connection:
            connection.execute("PRAGMA synchronous = OFF")
            connection.execute("BEGIN")
            connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            _complete(Database(connection, execute_plugins=False), tables, version)
            connection.execute("COMMIT")
            connection.execute("PRAGMA journal_mode = WAL")
        durable.sync(draft)
        with suppress(FileExistsError):  # Another process was first.
            os.link(draft, path)
    durable.sync(path.parent)


def upgrade(
    connection: sqlite3.Connection,
    path: Path,
    found: int,
    migrations: Sequence[Migration],
    tables: Sequence[Table],
) -> None:
    """Back the ledger up and migrate it, inside the write transaction that the caller commits."""
    _back_up(path, path.with_name(f"{path.stem}.format-{found}{path.suffix}"))
    database = Database(connection, execute_plugins=False)
    for migration in migrations[found - 1 :]:
        migration(database)
    _complete(database, tables, len(migrations) + 1)


def _back_up(path: Path, backup: Path) -> None:
    partial = backup.with_name(f"{backup.name}.partial")
    partial.unlink(missing_ok=True)
    durable.write_new(partial, b"", synced=False)
    try:
        with closing(connect(path)) as source, closing(connect(partial)) as copy:
            copy.execute("PRAGMA journal_mode = OFF")
            source.backup(copy)
        durable.sync(partial)
        partial.replace(backup)
    finally:
        partial.unlink(missing_ok=True)
    durable.sync(backup.parent)


def _complete(database: Database, tables: Sequence[Table], version: int) -> None:
    for table in tables:
        columns = {name: _TYPES[kind] for name, kind in table.columns.items()}
        database.table(table.name).create(
            {"goal": str, "key": str} | columns,
            pk=("goal", "key"),
            not_null=("goal", "key"),
            if_not_exists=True,
        )
    catalogue = database.table(CATALOGUE).create({"name": str}, if_not_exists=True)
    catalogue.delete_where()
    catalogue.insert_all({"name": table.name} for table in tables)
    database.execute(f"PRAGMA user_version = {version}")


def add_columns(new: NewColumns, database: Database) -> None:
    for table, columns in new.items():
        for name, kind in columns.items():
            database.table(table).add_column(name, _TYPES[kind])
