"""Connections to the database, and what its errors mean. Only this module sees the password."""

import re
import time
from contextlib import suppress
from typing import Any, TypeAlias

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict

from turnkeep.adapters.stores.address import SECRET_OPTIONS, without_password
from turnkeep.adapters.stores.failures import busy, damaged, unusable
from turnkeep.core.base.problem import BadInput, Damaged, Exit, Problem

Connection: TypeAlias = psycopg.Connection[tuple[Any, ...]]

# A URL may override these. Without them, a network that goes silent hangs a command for hours.
_DEFAULTS: dict[str, Any] = {
    "application_name": "turnkeep",
    "connect_timeout": 10,
    "keepalives_idle": 15,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
}
# A server that has never answered is more likely mistyped than restarting.
_FIRST_PATIENCE = 2
# One that is full has only to be waited for, as long as a lock is.
_PATIENCE_WHEN_FULL = 5
_KEPT_SECONDS = 5
"""After this long a connection is given back, so that those who wait for one get their turn."""
# libpq gives no error code for a failed connection, only its text.
_NOT_JUST_NOW = re.compile("the database system is|terminating conn|server login has been failing")
_FULL = re.compile("too many|connection slots|no more connections allowed|query_wait_timeout")
_REFUSED = re.compile("FATAL:|no password supplied")
_DAMAGE = errors.UndefinedTable, errors.UndefinedColumn, errors.DataCorrupted, errors.IndexCorrupted


class DatabaseFull(Problem):
    exit = Exit.WAITING


class Server:
    def __init__(self, url: str, patience: float) -> None:
        self.address = without_password(url)
        self._options: dict[str, Any] = _DEFAULTS | _options_of(url) | {"client_encoding": "UTF8"}
        self._patience = patience
        self._answered = False
        self._idle: list[Connection] = []
        self._keep_until = 0.0
        self._has_been_full = False

    def connection(self) -> Connection:
        """One that was idle may turn out to be lost."""
        with suppress(IndexError):
            return self._idle.pop()
        connection = self._connect()
        if connection.info.parameter_status("server_encoding") not in ("UTF8", "SQL_ASCII"):
            connection.close()
            raise self._refused("its encoding is not UTF8", "Use a database created with UTF8.")
        return connection

    def release(self, connection: Connection) -> None:
        """Keeps only one, as all workers share the server's few connections."""
        with suppress(psycopg.Error):
            connection.rollback()
            if not (self._idle or self._has_been_full) and time.monotonic() < self._keep_until:
                self._idle.append(connection)
                return
        connection.close()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def problem(self, error: psycopg.Error) -> Problem:
        """For an error that left the connection alive."""
        if isinstance(error, errors.LockNotAvailable):
            return busy(self.address)
        return (damaged if isinstance(error, _DAMAGE) else unusable)(self.address, _cause(error))

    def waits_for_room(self, error: psycopg.Error, started: float) -> bool:
        """Whether the server, or a pooler before it, is full. Raises once that has lasted."""
        if not _FULL.search(cause := _cause(error)):
            return False
        self._has_been_full = True
        if time.monotonic() - started >= _PATIENCE_WHEN_FULL * self._patience:
            raise DatabaseFull(
                "database_full",
                f"The database at {self.address} has no connection free: {cause}.",
                "Run the same command again later, or with fewer workers.",
            )
        return True

    def unreachable(self, cause: str) -> Damaged:
        return Damaged(
            "database_unreachable",
            f"Cannot reach the database at {self.address}: {cause}.",
            "Check the address and that the server is running, then run the same command again.",
        )

    def _connect(self) -> Connection:
        started, pause = time.monotonic(), 0.02
        while True:
            try:
                # Poolers lose prepared statements, and a plan made for a small table would last.
                connection = psycopg.connect(
                    autocommit=True, prepare_threshold=None, **self._options
                )
            except psycopg.Error as error:
                cause, full = _cause(error), self.waits_for_room(error, started)
            else:
                self._answered, self._keep_until = True, time.monotonic() + _KEPT_SECONDS
                return connection
            if full or _NOT_JUST_NOW.search(cause):
                self._answered = True
            elif _REFUSED.search(cause):
                raise self._refused(
                    cause,
                    "Check the user, the database's name and the password, which may be in the "
                    "URL, PGPASSWORD or ~/.pgpass.",
                )
            patience = self._patience if self._answered else min(self._patience, _FIRST_PATIENCE)
            if not full and time.monotonic() - started >= patience:
                raise self.unreachable(cause)
            time.sleep(pause)
            pause = min(2 * pause, 0.5)

    def _refused(self, cause: str, fix: str) -> Damaged:
        return Damaged(
            "database_refused", f"Cannot use the database at {self.address}: {cause}.", fix
        )


def _options_of(url: str) -> dict[str, Any]:
    """Refuses a URL of whose password libpq would take a part for a name, and so repeat it."""
    with suppress(psycopg.Error, ValueError):  # Such an error quotes the URL.
        options = conninfo_to_dict(url)
        public = {name: value for name, value in options.items() if name not in SECRET_OPTIONS}
        if public == conninfo_to_dict(without_password(url)):
            return options
    raise BadInput(
        "bad_store",
        "The database's URL is not valid.",
        "Write it as postgresql://USER:PASSWORD@HOST:PORT/NAME, and percent-encode any space, "
        "`@`, `/`, `?` or `%` in its parts.",
    )


def _cause(error: psycopg.Error) -> str:
    return (error.diag.message_primary or str(error)).partition("\n")[0].rstrip(".")
