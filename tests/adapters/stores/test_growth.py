"""Work and memory do not grow with history."""

import tracemalloc

import pytest

from adapters.stores.ledgers import DEBITS, GOAL, NOTES, debit, everything, notes, opened, put
from turnkeep.core.ports.store import Span

file = pytest.mark.parametrize("kind", ["file"])


def peak_memory(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@file
def test_a_command_touches_few_pages_of_a_long_history(kind, place):
    with opened(kind, place, page_bytes=32_768) as store:
        put(store, DEBITS, notes(*(f"{n:06}" for n in range(100_000))))
        pages = sorted((place / GOAL / "pages").iterdir(), key=lambda path: int(path.stem))
        assert len(pages) > 50
        for unneeded in pages[1:-3]:
            unneeded.unlink()
        assert debit(store, "100000", text="x" * 70_000)
        with store.reading(GOAL) as rows:
            assert rows.get(DEBITS, "000007")
            latest = rows.scan(DEBITS, Span(limit=2, reverse=True))
    assert [key for key, _ in latest] == ["100000", "099999"]
    assert (place / GOAL / "ledger.json").stat().st_size < 1000


@file
def test_replaced_pages_are_removed_once_no_reader_needs_them(store, place):
    def rewrite():
        put(store, NOTES, notes(*map(str, range(200))))
        return len(list((place / GOAL / "pages").iterdir()))

    at_first = rewrite()
    with store.reading(GOAL):
        assert rewrite() > at_first
    assert rewrite() == at_first
    assert len(everything(store)) == 200


@file
def test_a_long_transaction_reuses_the_pages_that_it_replaced(kind, place):
    counts = []
    with opened(kind, place, page_bytes=4096) as store, store.writing(GOAL) as rows:
        for _ in range(4):
            rows.put(NOTES, notes(*map(str, range(1100))))
            counts.append(len(list((place / GOAL / "pages").iterdir())))
    assert counts == [counts[0]] * 4


@pytest.mark.parametrize("kind", ["file", "sqlite", "postgres"])
@pytest.mark.parametrize("row_bytes", [20_000, 200_000])
def test_a_long_transaction_holds_little_of_what_it_writes(kind, place, row_bytes):
    options = {"page_bytes": 32_768} if kind == "file" else {}

    def write():
        with store.writing(GOAL) as rows:
            for number in range(30_000_000 // row_bytes):
                rows.put(DEBITS, notes(f"{number:06}", text="x" * row_bytes))

    with opened(kind, place, **options) as store:
        debit(store, "first")
        assert peak_memory(write) < 12_000_000
