"""Writes held in memory over rows that stay as they are: a transaction's buffer, or a dry run."""

from collections.abc import Iterable, Mapping

from turnkeep.core.base.commands import command, phrase
from turnkeep.core.base.problem import Damaged
from turnkeep.core.model.record import Row, Table
from turnkeep.core.ports.store import Rows, Span


def already_written(table: str) -> Damaged:
    return Damaged(
        "record_exists",
        f"A record in {table} exists already, and such records are written only once.",
        phrase("Nothing was written. Run `{}`.", command("doctor")),
    )


def within(span: Span, key: str) -> bool:
    if not key.startswith(span.prefix):
        return False
    return span.after is None or (key < span.after if span.reverse else key > span.after)


class Overlay:
    def __init__(self, base: Rows, changes: dict[str, dict[str, Row | None]] | None = None) -> None:
        self.base = base
        self.changes = {} if changes is None else changes
        """By table and key. None is a deletion."""

    def get(self, table: Table, key: str) -> Row | None:
        changed = self.changes.get(table.name, {})
        return changed[key] if key in changed else self.base.get(table, key)

    def scan(self, table: Table, span: Span) -> list[tuple[str, Row]]:
        changed = {k: row for k, row in self.changes.get(table.name, {}).items() if within(span, k)}
        if not changed:
            return self.base.scan(table, span)
        # Each change may hide one stored row.
        wider = span._replace(limit=None if span.limit is None else span.limit + len(changed))
        merged = dict(self.base.scan(table, wider)) | changed
        keys = sorted(merged, reverse=span.reverse)
        return [(key, row) for key in keys if (row := merged[key]) is not None][: span.limit]

    def put(self, table: Table, rows: Mapping[str, Row]) -> None:
        if table.append_only and any(self.get(table, key) is not None for key in rows):
            raise already_written(table.name)
        self.changes.setdefault(table.name, {}).update(rows)

    def delete(self, table: Table, keys: Iterable[str]) -> None:
        self.changes.setdefault(table.name, {}).update(dict.fromkeys(keys))
