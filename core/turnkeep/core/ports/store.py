"""The store's port: ordered tables of rows for each goal, and write-once files beside them.

A store knows nothing of turns or budgets. The core keeps its own totals and indexes as rows, so
every command needs only a few lookups by key and a few short scans.

Every method raises `Damaged` when what is stored is unreadable, damaged or of a newer format, or
when a write fails. Opening and reading create nothing.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from typing import Literal, NamedTuple, Protocol, TypeAlias

from turnkeep.core.model.record import Row, Table


class Span(NamedTuple):
    """Which rows a scan returns. Keys are ordered by code point."""

    prefix: str = ""
    after: str | None = None
    """Only keys that come later than this one in the direction of the scan."""
    limit: int | None = None
    reverse: bool = False


class Rows(Protocol):
    """One goal's tables. Callers never change a row that they got or gave."""

    def get(self, table: Table, key: str) -> Row | None: ...

    def scan(self, table: Table, span: Span) -> list[tuple[str, Row]]: ...


class WritableRows(Rows, Protocol):
    """Reads see the writes made so far."""

    def put(self, table: Table, rows: Mapping[str, Row]) -> None: ...

    def delete(self, table: Table, keys: Iterable[str]) -> None: ...


class Store(Protocol):
    def goals(self) -> list[str]:
        """The ids of the goals that have any row, sorted."""

    def reading(self, goal: str) -> AbstractContextManager[Rows]:
        """A consistent view. A goal that the store lacks has empty tables."""

    def writing(self, goal: str) -> AbstractContextManager[WritableRows]:
        """Hold the goal's write lock; commit durably on a clean exit, and nothing otherwise."""

    def inspect(self, goal: str) -> list[str]:
        """Read all that holds the goal, changing nothing. Returns a sentence for each fault."""

    def close(self) -> None: ...


Shelf: TypeAlias = Literal["captures", "seals"]


class FileId(NamedTuple):
    shelf: Shelf
    name: str
    """Letters, digits, `.`, `_` and `-`, starting with a letter or a digit."""


class Archive(Protocol):
    """A goal's write-once files. A change within a transaction may be undone with that."""

    def publish(self, goal: str, file: FileId, content: bytes) -> None:
        """Make the whole file durable or leave none. Only the same bytes may be published again."""

    def read(self, goal: str, file: FileId, start: int = 0, size: int = -1) -> bytes | None:
        """Up to `size` bytes from `start`, or None when there is no such file."""

    def size(self, goal: str, file: FileId) -> int | None: ...

    def locate(self, goal: str, file: FileId) -> str:
        """A path at which a host can read the file."""

    def names(self, goal: str, shelf: Shelf) -> Iterator[str]:
        """In no particular order."""

    def remove(self, goal: str, file: FileId) -> None: ...
