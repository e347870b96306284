"""Any goal of a ledger that does not exist yet."""

from turnkeep.core.model.record import Row, Table
from turnkeep.core.ports.store import Span


class NoRows:
    def get(self, table: Table, key: str) -> Row | None:
        return None

    def scan(self, table: Table, span: Span) -> list[tuple[str, Row]]:
        return []
