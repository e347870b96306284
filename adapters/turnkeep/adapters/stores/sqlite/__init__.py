"""The default store: one SQLite database for all goals."""

from turnkeep.adapters.stores.sqlite.store import SqliteStore

__all__ = ["SqliteStore"]
