"""Format versions, and the upgrade from an older one."""

from contextlib import ExitStack
from itertools import count
from signal import SIGKILL

import pytest

from adapters.stores import jobs
from adapters.stores.jobs import exclaim, exit_of, running
from adapters.stores.ledgers import GOAL, NOTES, everything, notes, opened, put
from support.postgres import execute
from turnkeep.core.base.problem import Damaged

lasting = pytest.mark.parametrize("kind", ["file", "sqlite", "postgres"])
TEXT = "x" * 600
ORIGINAL, UPGRADED = notes("a", "b", text=TEXT), notes("a", "b", text=f"{TEXT}!")


@pytest.fixture(autouse=True)
def ledger_of_format_1(kind, place):
    with opened(kind, place) as store:
        put(store, NOTES, ORIGINAL)


def rows_in(kind, place, *migrations):
    with opened(kind, place, migrations=migrations) as store:
        return everything(store)


def backed_up(kind, place):
    if kind == "postgres":
        found = execute(place, "SELECT key, text FROM turnkeep_format_1.notes")
        return {key: {"text": text} for key, text in found}
    return rows_in(kind, place.with_name(f"{place.stem}.format-1{place.suffix}"))


@lasting
def test_an_older_ledger_is_backed_up_and_upgraded_once(kind, place):
    assert rows_in(kind, place, exclaim) == rows_in(kind, place, exclaim) == UPGRADED
    assert backed_up(kind, place) == ORIGINAL


@lasting
def test_an_upgrade_takes_only_the_steps_that_the_ledger_lacks(kind, place):
    rows_in(kind, place, exclaim)
    assert rows_in(kind, place, exclaim, exclaim, exclaim)["a"] == {"text": f"{TEXT}!!!"}


@lasting
def test_a_newer_ledger_is_refused_and_left_alone(kind, place, store):
    assert everything(store) == ORIGINAL
    rows_in(kind, place, exclaim)
    for use in (store.goals, lambda: everything(store), lambda: put(store, NOTES, notes("c"))):
        with pytest.raises(Damaged, match=r"has format 2.*Upgrade turnkeep"):
            use()
    assert "has format 2" in store.inspect(GOAL)[0]
    assert rows_in(kind, place, exclaim) == UPGRADED


@lasting
def test_inspecting_an_older_ledger_does_not_upgrade_it(kind, place):
    with opened(kind, place, migrations=[exclaim]) as store:
        assert store.inspect(GOAL) == []
    assert rows_in(kind, place) == ORIGINAL


@lasting
def test_an_upgrade_that_is_killed_changes_nothing_and_is_done_again(kind, place):
    assert exit_of(jobs.upgrade, kind, place, jobs.exclaim_and_die) == -SIGKILL
    assert rows_in(kind, place) == ORIGINAL
    with opened(kind, place) as store:
        put(store, NOTES, notes("since"))
    assert rows_in(kind, place, exclaim).keys() == {"a", "b", "since"}
    assert rows_in(kind, place, exclaim)["a"] == UPGRADED["a"]
    assert backed_up(kind, place) == ORIGINAL | notes("since")


@pytest.mark.parametrize("kind", ["file", "sqlite"])
def test_an_upgrade_survives_being_killed_ever_later(kind, place):
    job = (jobs.upgrade, kind, place, exclaim)
    step = next(n for n in count() if exit_of(jobs.killed_at, n, place.parent, *job) != -SIGKILL)
    assert step > 3
    assert rows_in(kind, place, exclaim) == UPGRADED
    assert backed_up(kind, place) == ORIGINAL


@lasting
def test_processes_that_meet_an_older_ledger_together_upgrade_it_once(kind, place):
    with ExitStack() as stack:
        all_ = [stack.enter_context(running(jobs.upgrade, kind, place, exclaim)) for _ in range(6)]
        for process in all_:
            process.join(120)
    assert [process.exitcode for process in all_] == [0] * 6
    assert rows_in(kind, place, exclaim) == UPGRADED
    assert backed_up(kind, place) == ORIGINAL
