"""What every store does alike."""

import random
from concurrent.futures import ThreadPoolExecutor

import orjson
import pytest

from adapters.stores.ledgers import (
    DEBITS,
    GOAL,
    KEYWORDS,
    MARKS,
    NOTES,
    balanced_debits,
    debit,
    everything,
    notes,
    put,
)
from turnkeep.core.base.problem import BadInput, Damaged
from turnkeep.core.ports.store import Span

pytestmark = pytest.mark.parametrize("kind", ["memory", "file", "sqlite", "postgres"])

EMPTY = dict.fromkeys(KEYWORDS.columns)
AWKWARD = '\'; DROP TABLE notes; -- %s ? \\ "二"  🙂\t\r\n\0\x01\x02'
LETTERS = ["\0", "\x01", "\x02", "%", "A", "_", "a", "é", "\ud7ff", "\uffff", "🙂", "\U0010ffff"]


def test_a_new_store_is_empty(store):
    assert store.goals() == []
    assert store.inspect(GOAL) == []
    with store.reading(GOAL) as rows:
        assert rows.get(NOTES, "a") is None
        assert rows.scan(NOTES, Span()) == []


def test_values_come_back_exactly(store):
    nested = {"z": [-0.0, 0, False, None, 1e308, 2**63 - 1], "a": AWKWARD}
    rows = {
        "": EMPTY,
        AWKWARD: {"select": AWKWARD, "limit": -(2**63), "end": 0.1, "check": True, "table": nested},
        "digits": {"select": "007", "limit": 0, "end": 5e-324, "check": False, "table": "1"},
        "large": EMPTY | {"select": "é" * 300_000, "end": 1_798_265_843.123456, "table": 1.0},
    }
    put(store, KEYWORDS, rows)
    assert orjson.dumps(everything(store, KEYWORDS)) == orjson.dumps(rows)
    assert store.inspect(GOAL) == []


def test_a_whole_number_in_a_real_column_comes_back_as_a_float(store):
    put(store, KEYWORDS, {"a": EMPTY | {"end": 3}})
    assert repr(everything(store, KEYWORDS)["a"]["end"]) == "3.0"


@pytest.mark.parametrize(
    "cell", [{"select": "\udc80"}, {"limit": 2**63}, {"end": float("nan")}, {"table": ["\udc80"]}]
)
def test_a_value_that_cannot_be_stored_is_refused_by_its_column(store, cell):
    with pytest.raises(BadInput, match=next(iter(cell))):
        put(store, KEYWORDS, {"a": EMPTY, "b": EMPTY | cell})
    assert everything(store, KEYWORDS) == {}


def test_a_key_of_invalid_text_finds_nothing(store):
    put(store, NOTES, notes("a"))
    with store.reading(GOAL) as rows:
        assert rows.get(NOTES, "\udc80") is None
        assert rows.get(NOTES, "a") == {"text": "x"}


def test_a_table_may_hold_keys_alone(store):
    put(store, MARKS, {"a": {}})
    put(store, MARKS, {"a": {}, "b": {}})
    assert everything(store, MARKS) == {"a": {}, "b": {}}


def test_goals_are_kept_apart_and_listed_while_they_have_a_row(store):
    for goal in ("b", "a", "Z"):
        put(store, NOTES, notes("k", text=goal), goal)
    put(store, MARKS, {"k": {}}, "c")
    put(store, NOTES, {}, "nothing")
    with store.writing("b") as rows:
        rows.delete(NOTES, ["k", "absent"])
    assert store.goals() == ["Z", "a", "c"]
    assert everything(store, goal="a") == notes("k", text="a")


def test_a_transaction_that_raises_writes_nothing(store):
    put(store, NOTES, notes("kept"))

    def interrupted():
        with store.writing(GOAL) as rows:
            rows.delete(NOTES, ["kept"])
            rows.put(NOTES, notes(*map(str, range(1500))))
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    put(store, NOTES, notes("later"))
    assert everything(store) == notes("kept", "later")


def test_the_callers_own_errors_are_not_taken_for_the_stores(store):
    for transaction in (store.writing, store.reading):
        with pytest.raises(FileNotFoundError), transaction(GOAL):
            raise FileNotFoundError


def test_an_append_only_record_is_never_written_twice(store):
    put(store, DEBITS, notes("turn", text="first"))
    with pytest.raises(Damaged) as refusal:
        put(store, DEBITS, notes("other", "turn", text="second"))
    assert refusal.value.code == "record_exists"
    assert everything(store, DEBITS) == notes("turn", text="first")


def test_a_reader_keeps_its_view_and_holds_back_no_writer(store):
    before = notes(*map(str, range(200)), text="old")
    put(store, NOTES, before)
    with store.reading(GOAL) as view:
        for text in ("new", "newer"):
            with store.writing(GOAL) as rows:
                rows.put(NOTES, notes(*before, "added", text=text))
                rows.delete(NOTES, ["7"])
        assert dict(view.scan(NOTES, Span())) == before
    assert everything(store)["0"] == {"text": "newer"}


def test_writes_are_seen_by_others_only_once_committed(store):
    with store.writing(GOAL) as rows:
        rows.put(NOTES, notes("a"))
        assert rows.get(NOTES, "a") == {"text": "x"}
        assert everything(store) == {}
    assert everything(store) == notes("a")


def test_threads_take_turns_at_one_goal(store):
    with ThreadPoolExecutor(8) as threads:
        charged = list(threads.map(lambda n: debit(store, str(n // 2), limit=15), range(48)))
    assert sum(charged) == len(balanced_debits(store)) == 15


def expected(model, span):
    keys = sorted((key for key in model if key.startswith(span.prefix)), reverse=span.reverse)
    if span.after is not None:
        keys = [key for key in keys if (key < span.after if span.reverse else key > span.after)]
    return [(key, model[key]) for key in keys[: span.limit]]


def test_any_changes_and_scans_match_a_sorted_dictionary(store):
    chance, model = random.Random(1), {}

    def word(longest=4):
        return "".join(chance.choices(LETTERS, k=chance.randint(0, longest)))

    def compare(rows):
        for _ in range(8):
            after, limit = chance.choice([None, word()]), chance.choice([None, 0, 1, 7])
            span = Span(word(2), after, limit, chance.random() < 0.5)
            assert rows.scan(NOTES, span) == expected(model, span)
            key = word(2)
            assert rows.get(NOTES, key) == model.get(key)

    for step in range(30):
        with store.writing(GOAL) as rows:
            for _ in range(3):
                keys = [word() for _ in range(chance.choice([1, 5, 40, 40, 2500 * (step == 9)]))]
                added = notes(*keys, text=str(step) * chance.choice([1, 1, 1, 20]))
                rows.put(NOTES, added)
                model |= added
                gone = [word(), *(key for key, _ in expected(model, Span(word(2) or "a")))]
                rows.delete(NOTES, gone)
                for key in gone:
                    model.pop(key, None)
            compare(rows)
        with store.reading(GOAL) as rows:
            compare(rows)
    assert everything(store) == model
    assert store.inspect(GOAL) == []


def test_a_long_transaction_may_rewrite_its_own_rows(store):
    keys = [f"{n * 7919 % 3300:04}" for n in range(3300)]
    with store.writing(GOAL) as rows:
        for start in range(0, 3300, 550):
            rows.put(NOTES, notes(*keys[start : start + 550]))
        rows.delete(NOTES, keys[10:])
    assert everything(store) == notes(*keys[:10])
    assert store.inspect(GOAL) == []
