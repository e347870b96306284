"""A store and an archive that last as long as the process: for tests and simulations."""

from bisect import bisect_left, insort
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from threading import Lock

from turnkeep.adapters.stores.archive import refuse_other_content
from turnkeep.adapters.stores.cells import as_stored
from turnkeep.adapters.stores.spans import positions
from turnkeep.core.model.record import Row, Table
from turnkeep.core.ports.overlay import Overlay
from turnkeep.core.ports.store import FileId, Rows, Shelf, Span, WritableRows

# Past this many changes, sorting a table's keys again is quicker than moving them for each.
_BULK = 1000


class _Tables:
    """One goal's committed rows."""

    def __init__(self) -> None:
        self.rows: dict[str, dict[str, Row]] = {}
        self.keys: dict[str, list[str]] = {}
        self.snapshots: list[_Snapshot] = []
        self.write_lock = Lock()
        self.latch = Lock()
        """Held for one read or one commit, never for a transaction."""

    def get(self, table: Table, key: str) -> Row | None:
        return self.rows.get(table.name, {}).get(key)

    def scan(self, table: Table, span: Span) -> list[tuple[str, Row]]:
        keys = self.keys.get(table.name, [])
        found = positions(keys, span)[:: -1 if span.reverse else 1][: span.limit]
        return [(keys[at], self.rows[table.name][keys[at]]) for at in found]

    def apply(self, name: str, changes: Mapping[str, Row | None]) -> None:
        rows, keys = self.rows.setdefault(name, {}), self.keys.setdefault(name, [])
        for snapshot in self.snapshots:
            earlier = snapshot.view.changes.setdefault(name, {})
            earlier.update({key: rows.get(key) for key in changes if key not in earlier})
        bulk = len(changes) > _BULK
        for key, row in changes.items():
            if row is not None:
                if not bulk and key not in rows:
                    insort(keys, key)
                rows[key] = row
            elif rows.pop(key, None) is not None and not bulk:
                del keys[bisect_left(keys, key)]
        if bulk:
            keys[:] = sorted(rows)


class _Snapshot:
    """The committed rows, under what later commits have replaced."""

    def __init__(self, tables: _Tables) -> None:
        self.view = Overlay(tables)
        self._latch = tables.latch

    def get(self, table: Table, key: str) -> Row | None:
        with self._latch:
            return self.view.get(table, key)

    def scan(self, table: Table, span: Span) -> list[tuple[str, Row]]:
        with self._latch:
            return self.view.scan(table, span)


class _Transaction(Overlay):
    def put(self, table: Table, rows: Mapping[str, Row]) -> None:
        super().put(table, as_stored(table, rows))


class MemoryStore:
    def __init__(self) -> None:
        self._goals: dict[str, _Tables] = {}
        self._latch = Lock()

    def goals(self) -> list[str]:
        with self._latch:
            return sorted(goal for goal, of in self._goals.items() if any(list(of.rows.values())))

    @contextmanager
    def reading(self, goal: str) -> Iterator[Rows]:
        tables = self._tables(goal)
        snapshot = _Snapshot(tables)
        with tables.latch:
            tables.snapshots.append(snapshot)
        try:
            yield snapshot
        finally:
            with tables.latch:
                tables.snapshots.remove(snapshot)

    @contextmanager
    def writing(self, goal: str) -> Iterator[WritableRows]:
        tables = self._tables(goal)
        with tables.write_lock:
            transaction = _Transaction(tables)
            yield transaction
            with tables.latch:
                for name, changes in transaction.changes.items():
                    tables.apply(name, changes)

    def inspect(self, goal: str) -> list[str]:
        return []

    def close(self) -> None:
        pass

    def _tables(self, goal: str) -> _Tables:
        with self._latch:
            if goal not in self._goals:
                self._goals[goal] = _Tables()
            return self._goals[goal]


class MemoryArchive:
    def __init__(self) -> None:
        self.files: dict[tuple[str, FileId], bytes] = {}

    def publish(self, goal: str, file: FileId, content: bytes) -> None:
        refuse_other_content(file, self.files.setdefault((goal, file), content), content)

    def read(self, goal: str, file: FileId, start: int = 0, size: int = -1) -> bytes | None:
        content = self.files.get((goal, file))
        return None if content is None else content[start : None if size < 0 else start + size]

    def size(self, goal: str, file: FileId) -> int | None:
        content = self.files.get((goal, file))
        return None if content is None else len(content)

    def locate(self, goal: str, file: FileId) -> str:
        """Only a name: the hosts that go with this archive run in the same process."""
        return f"memory:{file.shelf}/{goal}/{file.name}"

    def names(self, goal: str, shelf: Shelf) -> Iterator[str]:
        return (file.name for of, file in list(self.files) if (of, file.shelf) == (goal, shelf))

    def remove(self, goal: str, file: FileId) -> None:
        self.files.pop((goal, file), None)
