"""Turns a second on PostgreSQL: real `next` and `done`, with no process start, host or check."""

import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from itertools import cycle
from multiprocessing import get_context

from simulator.auditor import audit_ledger, demand
from simulator.world import ROOT, raw_rows
from soak.trial import goal_file
from support.postgres import execute, shared_server
from support.programs import next_turn
from turnkeep.adapters.fakes.world import FakeWorld
from turnkeep.cli.wiring import Wiring
from turnkeep.core.admin.approval.applying import apply_file
from turnkeep.core.base.program import expect
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.turns import Claim
from turnkeep.core.turn.done import NamedTurn, done
from turnkeep.interpreter.live import Interpreter

_TODOS_A_SECOND = 400


def soak(sizes):
    for clients, goals in (1, 1), (sizes.clients, 1), (sizes.clients, sizes.goals):
        names = [f"goal-{number}" for number in range(goals)]
        with shared_server().database() as url, _world(url) as world:
            todos = _TODOS_A_SECOND * sizes.seconds // goals + 2 * clients
            for name in names:
                world.tree.roots[ROOT]["goal.toml"] = goal_file(todos, todos, name, "true")
                command = apply_file(Caller(name, "person", ROOT), f"{ROOT}/goal.toml")
                expect(Interpreter(world, name).run(command))
            execute(url, "ANALYZE")
            with ProcessPoolExecutor(clients, get_context("spawn")) as pool:
                work = partial(_work, url, names, time.time() + 2 + clients, sizes.seconds)
                sums = sum(pool.map(work, range(clients)), Counter())
            ledgers = [raw_rows(world.store, name) for name in names]
        for rows in ledgers:
            audit_ledger(rows)
        turns = sums["turns"]
        demand(sum(len(rows["debits"]) for rows in ledgers) == turns + clients, "one debit", turns)
        print(
            f"throughput: goals {goals}, clients {clients}: "
            f"{turns * clients / sums['seconds']:.0f} turns a second. A turn takes "
            f"{sums['locks'] / turns:.0f} write transactions, holds its goal's lock for "
            f"{1000 * sums['locked'] / turns:.1f} ms, and costs its client "
            f"{1000 * sums['cpu'] / turns:.1f} ms of CPU"
        )


@contextmanager
def _world(url):
    world = FakeWorld({ROOT: {}}, {})
    with (
        tempfile.TemporaryDirectory() as home,
        closing(Wiring({"TURNKEEP_HOME": home}, url)) as wiring,
    ):
        world.store, world.archive, world.clock = wiring.store, wiring.archive, wiring.clock
        yield world


class _Timed(Interpreter):
    def __init__(self, ports, goal, sums):
        super().__init__(ports, goal)
        self._sums = sums

    @contextmanager
    def open_writing(self):
        with super().open_writing() as rows:
            began = time.monotonic()
            yield rows
        self._sums.update(locks=1, locked=time.monotonic() - began)


def _work(url, goals, start, seconds, number):
    sums, first = Counter(), number * 37 % len(goals)
    with _world(url) as world:
        _take_turn(world, goals[first], number, Counter())  # It pays for imports and connections.
        time.sleep(max(0.0, start - time.time()))
        began, cpu = time.monotonic(), time.process_time()
        for goal in cycle(goals[first:] + goals[:first]):
            if time.monotonic() - began > seconds:
                break
            _take_turn(world, goal, number, sums)
        sums.update(seconds=time.monotonic() - began, cpu=time.process_time() - cpu)
    return sums


def _take_turn(world, goal, number, sums):
    caller, interpreter = Caller(goal, f"agent-{number}", ROOT), _Timed(world, goal, sums)
    assert expect(interpreter.run(next_turn(caller))).opened, "Raise _TODOS_A_SECOND."
    expect(interpreter.run(done(caller, NamedTurn(), Claim(), {"tokens": 1})))
    sums["turns"] += 1
