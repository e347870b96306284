"""Transactions on a ledger of today's format: what the store, its archive and its clock share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from threading import get_ident

from turnkeep.adapters.stores.failures import damaged
from turnkeep.adapters.stores.postgres import schema
from turnkeep.adapters.stores.postgres.server import Connection, Server
from turnkeep.adapters.stores.postgres.transaction import Transaction
from turnkeep.core.model.record import Table


class Database:
    def __init__(
        self,
        server: Server,
        tables: Callable[[], Sequence[Table]],
        migrations: Sequence[schema.Migration],
    ) -> None:
        self.server = server
        self._tables = tables
        self._migrations = migrations
        self._format = len(migrations) + 1
        self._existed = False
        self._outermost: dict[int, Transaction] = {}
        """The open transaction of each thread."""

    @contextmanager
    def reading(self, *, upgrade: bool = True) -> Iterator[Transaction | None]:
        """None while there is no ledger."""
        exists = False

        def begin(connection: Connection) -> None:
            nonlocal exists
            exists = self._begin(connection, lock=None, upgrade=upgrade)

        with self._transaction(begin) as transaction:
            yield transaction if exists else None

    @contextmanager
    def writing(self, lock: str) -> Iterator[Transaction]:
        with self._transaction(partial(self._begin, lock=lock)) as transaction:
            transaction.writes = True
            yield transaction
            transaction.commit()

    @contextmanager
    def sharing(self, lock: str | None = None) -> Iterator[Transaction | None]:
        """This thread's transaction, if that will do, or else a new one that writes under `lock`.

        Behind a pooler, those who wait for this thread's lock may hold every other connection.
        """
        held = self._outermost.get(get_ident())
        if held and held.failure is None and self._existed and (lock is None or held.writes):
            yield held
        else:
            with self.reading() if lock is None else self.writing(lock) as transaction:
                yield transaction

    def now(self) -> float:
        """Borrows this thread's transaction, which would else wait for a new connection."""
        query = "SELECT date_part('epoch', clock_timestamp())"
        if (borrowed := self._outermost.get(get_ident())) and borrowed.failure is None:
            return float(borrowed.current_value(query))
        with closing(Transaction(self.server, lambda _: None)) as alone:
            return float(alone.current_value(query))

    @contextmanager
    def _transaction(self, begin: Callable[[Connection], object]) -> Iterator[Transaction]:
        thread = get_ident()
        with closing(Transaction(self.server, begin)) as transaction:
            transaction.start()
            outermost = self._outermost.setdefault(thread, transaction) is transaction
            try:
                yield transaction
            finally:
                if outermost:
                    del self._outermost[thread]

    def _begin(self, connection: Connection, *, lock: str | None, upgrade: bool = True) -> bool:
        while True:
            existed = self._existed
            found = schema.begin(connection, self.server.address, self._format, lock)
            if found is None and existed:
                raise damaged(self.server.address, "it was removed while in use")
            if found is None and lock is None:
                return False
            if found == self._format or not upgrade:
                self._existed = True
                return True
            connection.rollback()
            schema.bring_up_to_date(connection, self._tables(), self._migrations)
