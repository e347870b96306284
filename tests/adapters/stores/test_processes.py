"""Parallel processes, SIGKILL and a full disk, on the stores that last."""

import random
import shutil
import time
from contextlib import ExitStack, suppress
from itertools import count
from signal import SIGKILL

import pytest

from adapters.stores import jobs
from adapters.stores.jobs import exit_of, processes, running
from adapters.stores.ledgers import (
    GOAL,
    NOTES,
    balanced_debits,
    debit,
    everything,
    notes,
    opened,
    put,
)
from turnkeep.core.base.problem import Exit

lasting = pytest.mark.parametrize("kind", ["file", "sqlite", "postgres"])
local = pytest.mark.parametrize("kind", ["file", "sqlite"])


def all_sent(pipe):
    sent = set()
    with suppress(EOFError):
        while pipe.poll():
            sent.add(pipe.recv())
    return sent


@lasting
def test_64_processes_on_a_new_ledger_meet_no_lock_error_and_overdraw_nothing(kind, place, store):
    start = processes.Barrier(64)
    with ExitStack() as stack:
        racers = [
            stack.enter_context(running(jobs.race, kind, place, start, ["shared", str(n)], 50))
            for n in range(64)
        ]
        for racer in racers:
            racer.join(300)
    assert [racer.exitcode for racer in racers] == [0] * 64
    assert len(balanced_debits(store)) == 50


@lasting
def test_writers_killed_at_random_moments_lose_nothing_acknowledged(kind, place, store):
    chance, acknowledged = random.Random(2), set()
    for attempt in range(8):
        heard, told = processes.Pipe(duplex=False)
        with (
            running(jobs.debit_for_ever, kind, place, f"a{attempt}", told) as first,
            running(jobs.debit_for_ever, kind, place, f"b{attempt}", told) as second,
        ):
            assert heard.poll(120)
            time.sleep(chance.random() / 20)
            balanced_debits(store)
        assert first.exitcode == second.exitcode == -SIGKILL
        acknowledged |= all_sent(heard)
        assert acknowledged <= balanced_debits(store)
    assert store.inspect(GOAL) == []


@lasting
def test_a_killed_writer_leaves_neither_its_lock_nor_its_rows(kind, place, store):
    put(store, NOTES, notes("before"))
    assert exit_of(jobs.die_while_writing, kind, place) == -SIGKILL
    put(store, NOTES, notes("after", text="x" * 2000))
    assert everything(store).keys() == {"before", "after"}
    assert store.inspect(GOAL) == []


@pytest.mark.parametrize(("kind", "earlier"), [("file", 0), ("file", 20), ("sqlite", 0)])
def test_a_kill_before_any_file_operation_leaves_all_or_nothing(kind, place, earlier):
    for step in count():
        shutil.rmtree(place.parent, ignore_errors=True)
        with opened(kind, place) as store:
            for number in range(earlier):
                debit(store, str(number), text="x" * 100)
        status = exit_of(jobs.killed_at, step, place.parent, jobs.debit_many, kind, place, 12)
        with opened(kind, place) as store:
            assert len(balanced_debits(store)) in (earlier, earlier + 12)
            jobs.debit_many(kind, place, 12)
            assert len(balanced_debits(store)) == earlier + 12
            assert store.inspect(GOAL) == []
        if status != -SIGKILL:
            break
    assert status == 0
    assert step > 5


@local
def test_a_full_disk_is_reported_and_loses_nothing_acknowledged(kind, place):
    heard, told = processes.Pipe(duplex=False)
    job = (jobs.debit_for_ever, kind, place, "turn", told, 10_000)
    assert exit_of(jobs.with_room_for, 200_000, *job) == Exit.DAMAGED
    with opened(kind, place) as store:
        assert balanced_debits(store) == all_sent(heard) != set()
        assert debit(store, "once there is room")
        assert store.inspect(GOAL) == []


@local
@pytest.mark.parametrize("room", [0, 300])
def test_a_disk_that_is_full_from_the_start_leaves_no_damaged_ledger(kind, place, room):
    assert exit_of(jobs.with_room_for, room, jobs.debit_many, kind, place, 2000) == Exit.DAMAGED
    with opened(kind, place) as store:
        assert store.goals() == []
        assert debit(store, "once there is room")
