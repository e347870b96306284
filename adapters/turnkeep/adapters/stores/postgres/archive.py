"""A goal's write-once files in the database, where every machine finds them."""

from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from typing import Any

from turnkeep.adapters.home import Home
from turnkeep.adapters.stores.archive import DiskArchive, refuse_other_content
from turnkeep.adapters.stores.names import plain
from turnkeep.adapters.stores.postgres.schema import FILES
from turnkeep.adapters.stores.postgres.store import PostgresStore
from turnkeep.adapters.stores.postgres.transaction import Transaction
from turnkeep.core.ports.store import FileId, Shelf

_THE_FILE = f"FROM {FILES} WHERE goal = %s AND shelf = %s AND name = %s"
_LARGEST_FILE = 2**30  # PostgreSQL's own limit.
_NAMES_AT_ONCE = 1000


class PostgresArchive:
    def __init__(self, store: PostgresStore, home: Home) -> None:
        self._database = store.database
        # Apart from the files of a local store, which may hold a goal of the same id.
        self._copies = DiskArchive(Home(home.path / "copies"))

    def publish(self, goal: str, file: FileId, content: bytes) -> None:
        key = _key(goal, file)
        with self._writing(key) as transaction:
            insert = f"INSERT INTO {FILES} VALUES (%s, %s, %s, %s) ON CONFLICT DO NOTHING"
            transaction.change(insert, [[*key, content]])
            other = f"SELECT content {_THE_FILE} AND sha256(content) <> %s"
            for (stored,) in transaction.fetch(other, [*key, sha256(content).digest()]):
                refuse_other_content(file, stored, content)

    def read(self, goal: str, file: FileId, start: int = 0, size: int = -1) -> bytes | None:
        part = [min(start, _LARGEST_FILE) + 1, size if 0 <= size < _LARGEST_FILE else _LARGEST_FILE]
        query = f"SELECT substr(content, %s, %s) {_THE_FILE}"
        return next(iter(self._values(query, *part, *_key(goal, file))), None)

    def size(self, goal: str, file: FileId) -> int | None:
        query = f"SELECT length(content) {_THE_FILE}"
        return next(iter(self._values(query, *_key(goal, file))), None)

    def locate(self, goal: str, file: FileId) -> str:
        """A private copy on this machine, made afresh whenever it differs from the original."""
        content = self.read(goal, file)
        if self._copies.read(goal, file) != content:
            self._copies.remove(goal, file)
            if content is not None:
                self._copies.publish(goal, file, content)
        return self._copies.locate(goal, file)

    def names(self, goal: str, shelf: Shelf) -> Iterator[str]:
        query = (
            f"SELECT name FROM {FILES} WHERE goal = %s AND shelf = %s AND name > %s "
            f"ORDER BY name LIMIT {_NAMES_AT_ONCE}"
        )
        last = ""
        while names := self._values(query, plain(goal), shelf, last):
            yield from names
            last = names[-1]

    def remove(self, goal: str, file: FileId) -> None:
        self._copies.remove(goal, file)
        if self.size(goal, file) is not None:
            key = _key(goal, file)
            with self._writing(key) as transaction:
                transaction.change(f"DELETE {_THE_FILE}", [key])

    @contextmanager
    def _writing(self, key: list[str]) -> Iterator[Transaction]:
        with self._database.sharing(f"file {'/'.join(key)}") as transaction:
            assert transaction is not None
            yield transaction

    def _values(self, query: str, *values: object) -> list[Any]:
        with self._database.sharing() as transaction:
            return [value for (value,) in transaction.fetch(query, values)] if transaction else []


def _key(goal: str, file: FileId) -> list[str]:
    return [plain(goal), file.shelf, plain(file.name)]
