"""A goal's rows as of one head, and the commit of the next."""

import fcntl
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import orjson

from turnkeep.adapters import durable
from turnkeep.adapters.stores.cells import as_stored
from turnkeep.adapters.stores.failures import on_disk
from turnkeep.adapters.stores.file import head as heads
from turnkeep.adapters.stores.file.head import Head
from turnkeep.adapters.stores.file.pages import Pages
from turnkeep.adapters.stores.file.tree import Trees
from turnkeep.core.model.record import Row, Table
from turnkeep.core.ports.overlay import Overlay
from turnkeep.core.ports.store import Span

# A table's changes go to its tree past either limit, so a long transaction's memory stays flat.
_HELD_ROWS = 1000
_HELD_BYTES = 1_000_000


class Transaction(Overlay):
    def __init__(self, folder: Path, head: Head, page_bytes: int) -> None:
        self.head = head
        self.pages = Pages(folder, head.next_page)
        self.changed = False
        self._folder = folder
        self._page_bytes = page_bytes
        self._trees = Trees(self.pages, head.roots, page_bytes)
        self._held_bytes = Counter[str]()
        self._failure: BaseException | None = None
        super().__init__(self._trees, head.recent)

    def put(self, table: Table, rows: Mapping[str, Row]) -> None:
        stored = as_stored(table, rows)
        super().put(table, stored)
        self._held_bytes[table.name] += len(orjson.dumps(stored))
        self._written(table)

    def delete(self, table: Table, keys: Iterable[str]) -> None:
        for key in sorted(keys):
            changes = self.changes.setdefault(table.name, {})
            if self._trees.get(table, key) is None:
                changes.pop(key, None)  # No marker is needed for a row that the tree never had.
            else:
                changes[key] = None
        self._written(table)

    def has_rows(self) -> bool:
        names = [*self.changes, *self.head.roots]
        return any(self.scan(Table(name, {}), Span(limit=1)) for name in names)

    def prepare(self, version: int) -> Path:
        """Make everything durable under names that no reader knows yet."""
        if self._failure is not None:
            raise self._failure
        sizes = {name: len(orjson.dumps(rows)) for name, rows in self.changes.items()}
        while sum(sizes.values()) > 2 * self._page_bytes:
            largest = max(sizes, key=sizes.__getitem__)
            self._move_to_tree(largest)
            del sizes[largest]
        self.pages.sync_new()
        waiting = [number for number in self.head.retired if self.pages.path(number).exists()]
        retired = waiting + self.pages.retired + self.pages.spare
        self.head = self.head._replace(
            format=version, next_page=self.pages.next_page, retired=retired
        )
        return heads.prepare(self._folder, self.head)

    def commit(self, draft: Path) -> None:
        draft.replace(self._folder / heads.NAME)
        durable.sync(self._folder)
        if not self.head.retired:
            return
        with suppress(OSError):  # While anyone reads, this is left to a later commit.
            with durable.opened(self.pages.folder) as readers:
                fcntl.flock(readers, fcntl.LOCK_EX | fcntl.LOCK_NB)
            for number in self.head.retired:
                self.pages.path(number).unlink(missing_ok=True)

    def _written(self, table: Table) -> None:
        self.changed = True
        held = self.changes.get(table.name, ())
        if len(held) > _HELD_ROWS or self._held_bytes[table.name] > _HELD_BYTES:
            self._move_to_tree(table.name)

    def _move_to_tree(self, name: str) -> None:
        del self._held_bytes[name]
        try:
            with on_disk(self._folder):
                self._trees.merge(name, self.changes.pop(name))
        except BaseException as error:
            self._failure = error  # The tree is half rewritten, and must never be committed.
            raise
