"""A ledger, its files and its time in PostgreSQL, for goals that several machines share.

Everything is in the schema `turnkeep`. Importing this without the `postgres` extra is `BadInput`.
"""

from turnkeep.core.base.problem import BadInput

try:
    import psycopg  # noqa: F401
except ImportError as error:
    raise BadInput(
        "missing_extra",
        "A PostgreSQL store needs turnkeep's `postgres` extra, which is not installed.",
        "Install turnkeep again with its extra, as in `pip install './turnkeep[postgres]'`.",
    ) from error

from turnkeep.adapters.stores.postgres.archive import PostgresArchive
from turnkeep.adapters.stores.postgres.clock import PostgresClock
from turnkeep.adapters.stores.postgres.store import PostgresStore

__all__ = ["PostgresArchive", "PostgresClock", "PostgresStore"]
