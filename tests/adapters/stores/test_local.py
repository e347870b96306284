"""The stores on a machine's own disk: what they create, and what they do about damage."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from sqlite_utils import Database

from adapters.stores.ledgers import (
    GOAL,
    KEYWORDS,
    NOTES,
    debit,
    everything,
    files_in,
    notes,
    opened,
    put,
)
from turnkeep.core.base.problem import BadInput, Damaged

local = pytest.mark.parametrize("kind", ["file", "sqlite"])
sqlite = pytest.mark.parametrize("kind", ["sqlite"])
file = pytest.mark.parametrize("kind", ["file"])


@pytest.fixture
def main_file(kind, place):
    with opened(kind, place) as store:
        put(store, NOTES, notes(*map(str, range(300)), text="precious " * 9))
    return place if kind == "sqlite" else place / GOAL / "ledger.json"


def assert_refused_and_untouched(store, place):
    before = files_in(place.parent)
    for use in (store.goals, lambda: everything(store), lambda: debit(store, "turn")):
        with pytest.raises(Damaged):
            use()
    assert store.inspect(GOAL)
    store.close()
    assert files_in(place.parent) == before


def alter(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute(statement)


@local
def test_reading_a_missing_ledger_creates_nothing(store, tmp_path):
    assert (store.goals(), everything(store), store.inspect(GOAL)) == ([], {}, [])
    assert list(tmp_path.iterdir()) == []


@local
def test_reading_changes_no_file(main_file, store, place):
    before = files_in(place.parent)
    assert (store.goals(), everything(store, goal="other"), store.inspect(GOAL)) == ([GOAL], {}, [])
    store.close()
    assert files_in(place.parent) == before


@local
def test_a_ledger_is_private(main_file, store, tmp_path):
    debit(store, "turn")
    assert {path.stat().st_mode & 0o777 for path in tmp_path.rglob("*")} == {0o600, 0o700}


@local
@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda content: b"", id="emptied"),
        pytest.param(lambda content: content[:1], id="one byte left"),
        pytest.param(lambda content: content[: len(content) // 2], id="halved"),
        pytest.param(lambda content: content[:-2], id="end cut off"),
        pytest.param(lambda content: bytes(len(content)), id="zeroed"),
        pytest.param(lambda content: b"not a ledger\n" * 400, id="other text"),
        pytest.param(lambda content: b"{}", id="empty object"),
    ],
)
def test_a_spoilt_ledger_is_never_taken_for_an_empty_one(main_file, store, place, spoil):
    main_file.write_bytes(spoil(main_file.read_bytes()))
    assert_refused_and_untouched(store, place)


@local
@pytest.mark.parametrize("replace", [Path.mkdir, lambda path: path.symlink_to("unmounted/ledger")])
def test_an_unreadable_ledger_is_never_replaced(main_file, store, place, replace):
    main_file.unlink()
    replace(main_file)
    assert_refused_and_untouched(store, place)


@local
def test_a_file_in_place_of_the_state_directory_is_reported(store, place):
    place.parent.write_text("a file")
    assert_refused_and_untouched(store, place)


@local
def test_a_state_directory_that_links_to_nowhere_is_not_an_empty_one(store, place):
    place.parent.symlink_to("unmounted")
    assert_refused_and_untouched(store, place)


@file
@pytest.mark.parametrize("name", ["ledger.json", "pages"])
def test_a_goal_that_lost_a_part_is_damaged(main_file, store, place, name):
    main_file.with_name(name).rename(place / ".aside")
    assert_refused_and_untouched(store, place)


@file
def test_an_edited_head_is_damaged(store, place):
    debit(store, "first")
    head = place / GOAL / "ledger.json"
    head.write_text(head.read_text().replace('"spent":1', '"spent":0'))
    assert_refused_and_untouched(store, place)


@file
@pytest.mark.parametrize("spoil", [Path.unlink, lambda path: path.write_text("{}")])
def test_a_lost_or_edited_page_is_named(main_file, store, spoil):
    spoil(main_file.with_name("pages") / "3.json")
    with pytest.raises(Damaged, match=r"3\.json"):
        everything(store)
    [fault] = store.inspect(GOAL)
    assert "3.json" in fault


@file
def test_a_copied_folder_is_not_a_second_budget(main_file, store, place):
    shutil.copytree(place / GOAL, place / "copy")
    with pytest.raises(Damaged, match=GOAL):
        everything(store, goal="copy")


@file
@pytest.mark.parametrize("goal", ["", "..", "../other", "a/b", "a\n"])
def test_a_goals_id_cannot_lead_out_of_the_folder(store, goal, tmp_path):
    with pytest.raises(BadInput):
        put(store, NOTES, notes("a"), goal)
    assert list(tmp_path.iterdir()) == []


@sqlite
@pytest.mark.parametrize(
    "statement", ["DROP TABLE marks", "PRAGMA application_id = 7", "PRAGMA user_version = 0"]
)
def test_a_database_that_is_not_a_whole_ledger_is_damaged(main_file, store, place, statement):
    alter(place, statement)
    assert_refused_and_untouched(store, place)


@sqlite
def test_a_lost_column_is_damage(main_file, store, place):
    alter(place, "ALTER TABLE notes RENAME COLUMN text TO other")
    with pytest.raises(Damaged, match="no such column"):
        everything(store)


@sqlite
def test_inspecting_finds_a_spoilt_page_that_commands_have_not_met(main_file, store):
    main_file.write_bytes(main_file.read_bytes()[:-4096] + bytes(4096))
    assert store.inspect(GOAL)


@local
def test_a_ledger_removed_while_in_use_is_not_started_afresh(store, place):
    debit(store, "first")
    shutil.rmtree(place.parent)
    with pytest.raises(Damaged, match="removed while in use"):
        debit(store, "second")


@sqlite
def test_a_lock_that_is_never_released_is_reported(main_file, place):
    with opened("sqlite", place, patience=0) as store, closing(sqlite3.connect(place)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(Damaged, match="locked for too long"):
            debit(store, "turn")


@sqlite
def test_the_database_has_real_tables_and_a_write_ahead_log(store, place):
    row = {"select": "a", "limit": 1, "end": 0.5, "check": True, "table": {"b": [1]}}
    put(store, KEYWORDS, {"k": row})
    with closing(Database(place)) as database:
        assert database.journal_mode == "wal"
        assert database["order"].pks == ["goal", "key"]
        shown = {"goal": GOAL, "key": "k", **row, "table": '{"b":[1]}'}
        assert list(database["order"].rows) == [shown]


@local
def test_an_existing_ledger_needs_no_heavy_library(main_file, kind, place):
    script = (
        "import sys; from adapters.stores.ledgers import *; store = open_store(*sys.argv[1:]);"
        "assert debit(store, 'turn') and store.goals() and everything(store); print(*sys.modules)"
    )
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    loaded = subprocess.check_output([sys.executable, "-c", script, kind, place], env=env).split()
    assert not {b"sqlite_utils", b"psycopg"}.intersection(loaded)
