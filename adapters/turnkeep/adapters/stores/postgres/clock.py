"""One wall clock for every machine, so that a lease means the same to all of them."""

from datetime import tzinfo

from turnkeep.adapters.stores.postgres.store import PostgresStore
from turnkeep.core.ports.clock import Clock, Instant


class PostgresClock:
    def __init__(self, store: PostgresStore, local_clock: Clock) -> None:
        self._database = store.database
        self._local = local_clock

    def now(self) -> Instant:
        return Instant(wall=self._database.now(), awake=self._local.now().awake)

    def zone(self) -> tzinfo:
        return self._local.zone()

    def sleep(self, seconds: float) -> None:
        self._local.sleep(seconds)
