"""Goals' folders: creating, locking and upgrading them."""

import errno
import fcntl
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

from turnkeep.adapters import durable
from turnkeep.adapters.stores.empty import NoRows
from turnkeep.adapters.stores.failures import damaged, exists, on_disk
from turnkeep.adapters.stores.file import head as heads
from turnkeep.adapters.stores.file import pages
from turnkeep.adapters.stores.file.transaction import Transaction
from turnkeep.adapters.stores.formats import NEW_COLUMNS
from turnkeep.adapters.stores.names import is_plain, plain
from turnkeep.core.base.problem import Damaged
from turnkeep.core.ports.store import Rows, WritableRows

Migration: TypeAlias = Callable[[WritableRows], None]
"""Changes one goal's rows from one format to the next."""

MIGRATIONS: Sequence[Migration] = [lambda _: None] * len(NEW_COLUMNS)
"""The first leads from format 1 to format 2, and so on. Here a row may lack newer columns."""


class FileStore:
    """Any thread may use it: nothing is open between transactions."""

    def __init__(
        self,
        folder: Path,
        *,
        migrations: Sequence[Migration] = MIGRATIONS,
        page_bytes: int = 32_768,
    ) -> None:
        self._folder = folder
        self._migrations = migrations
        self._format = len(migrations) + 1
        self._page_bytes = page_bytes
        self._seen: set[Path] = set()

    def goals(self) -> list[str]:
        if not exists(self._folder):
            return []
        with on_disk(self._folder):
            folders = [path for path in self._folder.iterdir() if path.is_dir()]
        return sorted(path.name for path in folders if is_plain(path.name) and self._has_rows(path))

    @contextmanager
    def reading(self, goal: str) -> Iterator[Rows]:
        folder = self._folder / plain(goal)
        if not self._holds(folder):
            yield NoRows()
            return
        with self._snapshot(folder) as snapshot:
            if snapshot.head.format == self._format:
                yield snapshot
                return
        with _locked(folder, fcntl.LOCK_EX):
            self._upgraded_head(folder)
        with self._snapshot(folder) as snapshot:
            yield snapshot

    @contextmanager
    def writing(self, goal: str) -> Iterator[WritableRows]:
        folder = self._folder / plain(goal)
        if not self._holds(folder):
            self._create(folder)
            self._seen.add(folder)
        with (
            _locked(folder, fcntl.LOCK_EX),
            self._transaction(folder, self._upgraded_head(folder)) as transaction,
        ):
            yield transaction

    def inspect(self, goal: str) -> list[str]:
        folder = self._folder / plain(goal)
        try:
            if not self._holds(folder):
                return []
            with self._snapshot(folder) as snapshot:
                return list(_faults(snapshot.pages, list(snapshot.head.roots.values())))
        except Damaged as problem:
            return [problem.message]

    def close(self) -> None:
        pass

    def _holds(self, folder: Path) -> bool:
        seen = folder in self._seen
        if exists(folder):
            self._seen.add(folder)
            return True
        if seen:
            raise damaged(folder, "it was removed while in use")
        return False

    def _has_rows(self, folder: Path) -> bool:
        with self._snapshot(folder) as snapshot:
            return snapshot.has_rows()

    @contextmanager
    def _snapshot(self, folder: Path) -> Iterator[Transaction]:
        with _locked(_pages_of(folder), fcntl.LOCK_SH):
            yield Transaction(folder, heads.read(folder, self._format), self._page_bytes)

    @contextmanager
    def _transaction(self, folder: Path, head: heads.Head) -> Iterator[Transaction]:
        transaction = Transaction(folder, head, self._page_bytes)
        with on_disk(folder):
            _pages_of(folder)
            transaction.pages.remove_uncommitted()  # What a killed writer left.
        try:
            yield transaction
            if not transaction.changed and head.format == self._format:
                return
            with on_disk(folder):
                draft = transaction.prepare(self._format)
        except BaseException:
            with suppress(OSError):
                transaction.pages.remove_uncommitted()
            raise
        with on_disk(folder):
            transaction.commit(draft)

    def _create(self, folder: Path) -> None:
        """Build the folder aside, so that a goal's folder without a head is always damage."""
        with on_disk(folder), _built_aside(folder) as draft:
            empty = heads.Head(self._format, folder.name, 1, [], {}, {})
            heads.prepare(draft, empty).replace(draft / heads.NAME)

    def _upgraded_head(self, folder: Path) -> heads.Head:
        """Needs the write lock."""
        head = heads.read(folder, self._format)
        if head.format == self._format:
            return head
        backups = self._folder.with_name(f"{self._folder.name}.format-{head.format}")
        with on_disk(backups):
            _back_up(folder, backups / folder.name)
        with self._transaction(folder, head) as transaction:
            for migration in self._migrations[head.format - 1 :]:
                migration(transaction)
        return heads.read(folder, self._format)


def _pages_of(folder: Path) -> Path:
    if not exists(folder / pages.FOLDER):
        raise damaged(folder, f"its folder {pages.FOLDER} is missing")
    return folder / pages.FOLDER


@contextmanager
def _locked(folder: Path, mode: int) -> Iterator[None]:
    with ExitStack() as stack:
        with on_disk(folder):
            fcntl.flock(stack.enter_context(durable.opened(folder)), mode)
        yield


def _faults(of: pages.Pages, links: list[pages.Link]) -> Iterator[str]:
    for link in links:
        try:
            page = of.read(link)
        except Damaged as problem:
            yield problem.message
        else:
            yield from _faults(of, [] if page.leaf else page.values)


def _back_up(folder: Path, backup: Path) -> None:
    import shutil

    with suppress(FileNotFoundError):  # That of an upgrade which was cut short may be out of date.
        shutil.rmtree(backup)
    with _built_aside(backup) as draft:
        for path in (folder / heads.NAME, *_pages_of(folder).glob("*.json")):
            durable.write_new(draft / path.relative_to(folder), path.read_bytes())


@contextmanager
def _built_aside(folder: Path) -> Iterator[Path]:
    """A goal's folder to fill, which appears whole unless another process's was first."""
    import shutil

    draft = folder.with_name(f".{folder.name}.{os.urandom(6).hex()}.partial")
    try:
        durable.make_lasting_folder(draft / pages.FOLDER)
        yield draft
        durable.sync(draft / pages.FOLDER)
        durable.sync(draft)
        try:
            draft.rename(folder)
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                raise
        durable.sync(folder.parent)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
