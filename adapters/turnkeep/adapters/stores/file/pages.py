"""A goal's numbered pages, each fixed once committed and checked against the link to it."""

import os
from collections.abc import Sequence
from itertools import count, takewhile
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias
from zlib import crc32

import orjson

from turnkeep.adapters import durable
from turnkeep.adapters.stores.failures import damaged, on_disk

FOLDER = "pages"
_CACHED_PAGES = 64

Link: TypeAlias = Sequence[int]
"""A page's number and its checksum."""


class Page(NamedTuple):
    leaf: bool
    keys: list[str]
    values: list[Any]
    """In a leaf, rows. Otherwise links, each to the page that starts at its key."""


def read_required(path: Path) -> bytes:
    with on_disk(path):
        try:
            return path.read_bytes()
        except FileNotFoundError:
            raise damaged(path.parent, f"{path.name} is missing") from None


class Pages:
    """The pages as one transaction sees them."""

    def __init__(self, goal_folder: Path, next_page: int) -> None:
        self.folder = goal_folder / FOLDER
        self.next_page = next_page
        self.retired: list[int] = []
        self.spare: list[int] = []
        """Written and replaced by this transaction, so no reader ever knew them."""
        self._first_new = next_page
        self._cache: dict[int, Page] = {}

    def path(self, number: int) -> Path:
        return self.folder / f"{number}.json"

    def read(self, link: Link) -> Page:
        number, checksum = link
        page = self._cache.pop(number, None)
        if page is None:
            content = read_required(self.path(number))
            if crc32(content) != checksum:
                raise damaged(self.folder, f"{number}.json does not match its checksum")
            page = Page(**orjson.loads(content))
            if len(self._cache) >= _CACHED_PAGES:
                del self._cache[next(iter(self._cache))]
        self._cache[number] = page
        return page

    def take(self, link: Link) -> Page:
        """Read a page that new ones will replace."""
        page, number = self.read(link), link[0]
        del self._cache[number]
        (self.retired if number < self._first_new else self.spare).append(number)
        return page

    def write(self, page: Page) -> Link:
        content = orjson.dumps(page._asdict(), option=orjson.OPT_APPEND_NEWLINE)
        if self.spare:
            number = self.spare.pop()
            with self.path(number).open("r+b") as file:  # Emptying it first makes ext4 flush it.
                file.truncate(file.write(content))
        else:
            number = self.next_page
            durable.write_new(self.path(number), content, synced=False)
            self.next_page += 1
        return number, crc32(content)

    def sync_new(self) -> None:
        new = set(range(self._first_new, self.next_page)).difference(self.spare)
        for number in new:
            with durable.opened(self.path(number)) as descriptor:
                os.fsync(descriptor)
        if new:
            durable.sync(self.folder)

    def remove_uncommitted(self) -> None:
        """Last first, so that what an interruption leaves still starts at the first new number."""
        paths = list(takewhile(Path.exists, map(self.path, count(self._first_new))))
        for path in reversed(paths):
            path.unlink()
