"""The schema `turnkeep`: beginning a transaction in it, creating it and upgrading it."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from psycopg import errors, sql

from turnkeep.adapters.stores.failures import damaged, refuse_unknown_format
from turnkeep.adapters.stores.formats import NewColumns
from turnkeep.adapters.stores.postgres.server import Connection
from turnkeep.adapters.stores.sql import quoted
from turnkeep.core.model.record import Table

Migration: TypeAlias = Callable[[Connection], None]
"""Changes tables from one format to the next, and must not commit. New tables need no step."""

FORMAT = "turnkeep.turnkeep_format"
FILES = "turnkeep.turnkeep_files"
COMMITS = "turnkeep.turnkeep_commits"

_NAME = 'text COLLATE "C"'  # Orders by code point, whatever the database's locale.
_TYPES = {
    "text": "text",
    "integer": "bigint",
    "real": "double precision",
    "boolean": "boolean",
    "json": "text",  # jsonb would reorder keys and rewrite numbers.
}
_OWN_TABLES = f"""
    CREATE TABLE {FORMAT} (version integer NOT NULL, tables text[] NOT NULL);
    CREATE TABLE {COMMITS} (mark text PRIMARY KEY, made timestamptz NOT NULL);
    CREATE INDEX ON {COMMITS} (made);
    CREATE TABLE {FILES} (
        goal {_NAME}, shelf {_NAME}, name {_NAME}, content bytea NOT NULL,
        PRIMARY KEY (goal, shelf, name)
    );
    ALTER TABLE {FILES} ALTER content SET STORAGE EXTERNAL
"""  # Uncompressed, a part of a file is read without the rest.

# Every query follows a primary key, and must do so even while the statistics are stale.
_SETTINGS = """
    SET LOCAL search_path = turnkeep;
    SET LOCAL extra_float_digits = 3;
    SET LOCAL enable_seqscan = off;
    SET LOCAL enable_sort = off;
    SET LOCAL jit = off;
    SET LOCAL lock_timeout = '10min';
"""
_READING = f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {_SETTINGS}"
# Under READ COMMITTED, a writer sees all that was committed while it waited for its lock. One whose
# machine falls asleep loses the lock.
_WRITING = f"""
    BEGIN ISOLATION LEVEL READ COMMITTED; {_SETTINGS}
    SET LOCAL idle_in_transaction_session_timeout = '2min';
    SELECT set_config('synchronous_commit', 'on', true)
    WHERE current_setting('synchronous_commit') = 'off';
"""
_STATE = f"""
    SELECT version, ARRAY(
        SELECT name FROM unnest(tables) AS name WHERE to_regclass(quote_ident(name)) IS NULL
    ) FROM {FORMAT}
"""


def begin(connection: Connection, where: str, newest: int, lock: str | None) -> int | None:
    """Begin to read, or to write under `lock`. Gives the format, or None if there is no ledger."""
    start = _READING if lock is None else _WRITING
    wait = "" if lock is None else _locking(lock)
    try:
        # The lock on the format keeps an upgrade out until this transaction ends.
        cursor = connection.execute(f"{start} LOCK {FORMAT} IN ACCESS SHARE MODE; {wait} {_STATE}")
    except (errors.UndefinedTable, errors.InvalidSchemaName):
        connection.rollback()
        if (present := _present(connection)) and "turnkeep_format" not in present:
            raise damaged(where, "it lacks the table turnkeep_format") from None
        return None
    found, missing = cursor.set_result(-1).fetchone() or (0, [])
    refuse_unknown_format(where, found, newest)
    if missing:
        raise damaged(where, f"it lacks the table {', '.join(missing)}")
    return int(found)


def bring_up_to_date(
    connection: Connection, tables: Sequence[Table], migrations: Sequence[Migration]
) -> None:
    """Create the ledger, or back it up and migrate it, in one transaction."""
    connection.execute(_WRITING + _locking("the schema"))
    newest = len(migrations) + 1
    if present := _present(connection):
        connection.execute(f"LOCK {FORMAT}")
        [(found,)] = connection.execute(f"SELECT version FROM {FORMAT}")
        if found >= newest:  # Another process was first.
            connection.rollback()
            return
        _back_up(connection, present, f"turnkeep_format_{found}")
        for migration in migrations[found - 1 :]:
            migration(connection)
    else:
        # IF NOT EXISTS would need the right to create schemas even where this one was provided.
        if not connection.execute("SELECT FROM pg_namespace WHERE nspname = 'turnkeep'").rowcount:
            connection.execute("CREATE SCHEMA turnkeep")
        connection.execute(_OWN_TABLES)
    connection.execute(";".join([*map(_definition, tables), f"DELETE FROM {FORMAT}"]))
    connection.execute(f"INSERT INTO {FORMAT} VALUES (%s, %s)", [newest, [t.name for t in tables]])
    connection.commit()


def add_columns(new: NewColumns, connection: Connection) -> None:
    for table, columns in new.items():
        added = ", ".join(f"ADD {quoted(name)} {_TYPES[kind]}" for name, kind in columns.items())
        connection.execute(f"ALTER TABLE turnkeep.{quoted(table)} {added}")


def _locking(name: str) -> str:
    literal = sql.quote(f"turnkeep: {name}")
    return f"SELECT pg_advisory_xact_lock(hashtextextended({literal}, 0));"


def _present(connection: Connection) -> list[str]:
    query = "SELECT tablename FROM pg_tables WHERE schemaname = 'turnkeep'"
    return [name for (name,) in connection.execute(query)]


def _definition(table: Table) -> str:
    columns = "".join(f"{quoted(name)} {_TYPES[kind]}, " for name, kind in table.columns.items())
    return (
        f"CREATE TABLE IF NOT EXISTS turnkeep.{quoted(table.name)} "
        f'(goal {_NAME}, "key" {_NAME}, {columns} PRIMARY KEY (goal, "key"))'
    )


def _back_up(connection: Connection, tables: Sequence[str], backup: str) -> None:
    connection.execute(f"CREATE SCHEMA {backup}")
    for name in map(quoted, tables):
        connection.execute(f"CREATE TABLE {backup}.{name} (LIKE turnkeep.{name} INCLUDING ALL)")
        connection.execute(f"INSERT INTO {backup}.{name} TABLE turnkeep.{name}")
