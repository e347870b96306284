"""Connections to the ledger's database, what marks it as ours, and what its errors mean."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from turnkeep.adapters.stores.failures import busy, damaged, on_disk, unusable
from turnkeep.core.base.problem import Damaged

APPLICATION_ID = int.from_bytes(b"TKLG")
CATALOGUE = "turnkeep_tables"
"""Lists the tables that the ledger must have."""

_BUSY = {sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL}
_UNUSABLE = {
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_READONLY,
}


def connect(path: Path) -> sqlite3.Connection:
    """Open a database that exists. SQLite's own wait is short, as it is deaf to Ctrl-C."""
    connection = sqlite3.connect(
        f"{path.absolute().as_uri()}?mode=rw",
        uri=True,
        timeout=0.5,
        isolation_level=None,
        check_same_thread=False,
    )
    # Once only: setting a flag makes SQLite compile every cached statement again.
    connection.execute("PRAGMA fullfsync = ON")
    return connection


def begin(connection: sqlite3.Connection, *, writing: bool, patience: float) -> int:
    """Start a transaction, waiting for other processes, and return the ledger's format."""
    deadline = time.monotonic() + patience
    while True:
        try:
            if writing:
                connection.execute("PRAGMA synchronous = FULL")
            # A deferred transaction that turns to writing fails instead of waiting.
            connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            return pragma(connection, "user_version")
        except sqlite3.OperationalError as error:
            connection.rollback()
            if _primary_code(error) not in _BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.001)


def pragma(connection: sqlite3.Connection, name: str) -> int:
    value: int = connection.execute(f"PRAGMA {name}").fetchone()[0]
    return value


def listed_tables(connection: sqlite3.Connection) -> list[str]:
    return [name for (name,) in connection.execute(f"SELECT name FROM {CATALOGUE}")]


def refuse_missing_tables(connection: sqlite3.Connection, path: Path) -> None:
    present = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
    if not (listed := listed_tables(connection)):
        raise damaged(path, "its list of tables is empty")
    if missing := [name for name in listed if name not in present]:
        raise damaged(path, f"it lacks the table {', '.join(missing)}")


@contextmanager
def reported(path: Path) -> Iterator[None]:
    """Report SQLite's errors as the store's."""
    try:
        with on_disk(path):
            yield
    except sqlite3.DatabaseError as error:
        raise problem(path, error) from error


def problem(path: Path, error: sqlite3.DatabaseError) -> Damaged:
    from turnkeep.adapters.stores.sqlite.network import network_fault

    if fault := network_fault(path):
        return Damaged(fault.code, f"SQLite failed: {error}. {fault.message}", fault.fix)
    if _primary_code(error) in _BUSY:
        return busy(path)
    return (unusable if _primary_code(error) in _UNUSABLE else damaged)(path, error)


def _primary_code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
