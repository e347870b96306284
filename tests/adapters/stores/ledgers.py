"""Tables for the stores' tests, and stores that another process can open by their address."""

from contextlib import closing
from pathlib import Path

from turnkeep.adapters.stores.file import FileStore
from turnkeep.adapters.stores.sqlite import SqliteStore
from turnkeep.core.model.record import Table
from turnkeep.core.ports.store import Span

NOTES = Table("notes", {"text": "text"})
TOTALS = Table("totals", {"spent": "integer"})
DEBITS = Table("debits", {"text": "text"}, append_only=True)
MARKS = Table("marks", {})
KEYWORDS = Table(
    "order",
    {"select": "text", "limit": "integer", "end": "real", "check": "boolean", "table": "json"},
)
TABLES = [NOTES, TOTALS, DEBITS, MARKS, KEYWORDS]
GOAL = "goal-1"


def open_store(kind, place, **options):
    options.setdefault("migrations", ())  # These tables have a history of their own.
    if kind == "postgres":
        from turnkeep.adapters.stores.postgres import PostgresStore

        return PostgresStore(place, lambda: TABLES, **options)
    if kind == "sqlite":
        return SqliteStore(Path(place), lambda: TABLES, **options)
    return FileStore(Path(place), **{"page_bytes": 512, **options})  # Small pages give deep trees.


def opened(kind, place, **options):
    return closing(open_store(kind, place, **options))


def notes(*keys, text="x"):
    return {key: {"text": text} for key in keys}


def put(store, table, rows, goal=GOAL):
    with store.writing(goal) as transaction:
        transaction.put(table, rows)


def everything(store, table=NOTES, goal=GOAL):
    with store.reading(goal) as rows:
        return dict(rows.scan(table, Span()))


def debit(store, key, *, limit=None, text="x"):
    """Charge once for `key`, within the limit, as a record and in a running total."""
    with store.writing(GOAL) as rows:
        spent = (rows.get(TOTALS, "all") or {"spent": 0})["spent"]
        if spent == limit or rows.get(DEBITS, key):
            return False
        rows.put(DEBITS, notes(key, text=text))
        rows.put(TOTALS, {"all": {"spent": spent + 1}})
    return True


def balanced_debits(store):
    with store.reading(GOAL) as rows:
        keys = {key for key, _ in rows.scan(DEBITS, Span())}
        assert (rows.get(TOTALS, "all") or {"spent": 0})["spent"] == len(keys)
    return keys


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
