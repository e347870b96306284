"""Tables as copy-on-write B-trees: a change writes new pages from its leaf up to the root."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import orjson

from turnkeep.adapters.stores.file.pages import Link, Page, Pages
from turnkeep.adapters.stores.spans import positions
from turnkeep.core.model.record import Row, Table
from turnkeep.core.ports.store import Span


class Trees:
    def __init__(self, pages: Pages, roots: dict[str, Link], page_bytes: int) -> None:
        self._pages = pages
        self._roots = roots
        self._page_bytes = page_bytes

    def get(self, table: Table, key: str) -> Row | None:
        link = self._roots.get(table.name)
        while link is not None:
            page = self._pages.read(link)
            at = bisect_right(page.keys, key) - 1
            if page.leaf:
                return page.values[at] if page.keys[at] == key else None
            link = page.values[at] if at >= 0 else None
        return None

    def scan(self, table: Table, span: Span) -> list[tuple[str, Row]]:
        root = self._roots.get(table.name)
        return [] if root is None else list(islice(self._walk(root, span), span.limit))

    def merge(self, name: str, changes: Mapping[str, Row | None]) -> None:
        root = self._roots.pop(name, None)
        level = self._rewrite(root, sorted(changes), changes)
        while len(level) > 1:
            level = self._write(level, leaf=False)
        for link in level.values():
            self._roots[name] = link

    def _walk(self, link: Link, span: Span) -> Iterator[tuple[str, Row]]:
        page = self._pages.read(link)
        found = positions(page.keys, span)
        if not page.leaf:  # The span may begin inside the child that starts before it.
            found = range(max(found.start - 1, 0), found.stop)
        for at in reversed(found) if span.reverse else found:
            if page.leaf:
                yield page.keys[at], page.values[at]
            else:
                yield from self._walk(page.values[at], span)

    def _rewrite(
        self, link: Link | None, keys: list[str], changes: Mapping[str, Row | None]
    ) -> dict[str, Link]:
        """The pages, by first key, that replace one once the changes at `keys` are made."""
        page = Page(True, [], []) if link is None else self._pages.take(link)
        if page.leaf:
            rows = dict(zip(page.keys, page.values, strict=True)) | {k: changes[k] for k in keys}
            kept = {key: rows[key] for key in sorted(rows) if rows[key] is not None}
            return self._write(kept, leaf=True)
        children: dict[str, Link] = {}
        ends = [*(bisect_left(keys, first) for first in page.keys[1:]), len(keys)]
        start = 0
        for first, child, end in zip(page.keys, page.values, ends, strict=True):
            changed, start = keys[start:end], end
            children |= self._rewrite(child, changed, changes) if changed else {first: child}
        return children if len(children) < 2 else self._write(children, leaf=False)

    def _write(self, entries: Mapping[str, Any], *, leaf: bool) -> dict[str, Link]:
        """Spread the entries evenly over as few pages as hold them."""
        keys = list(entries)
        sizes = [len(key) + len(orjson.dumps(value)) for key, value in entries.items()]
        total = sum(sizes)
        share = total / (total // self._page_bytes + 1)
        fewest = 1 if leaf else 2  # Each level must be narrower than the one below it.
        links: dict[str, Link] = {}
        start = filled = 0
        for end, size in enumerate(sizes, 1):
            filled += size
            # A huge row gets a page to itself, or reading its neighbours would cost as much.
            full = end == len(keys) or filled >= share or sizes[end] > self._page_bytes
            if end == len(keys) or (full and end - start >= fewest):
                part = keys[start:end]
                links[part[0]] = self._pages.write(Page(leaf, part, [entries[k] for k in part]))
                start, filled = end, 0
        return links
