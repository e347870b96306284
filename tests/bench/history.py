"""A long history in a minute: the real programs play it on fakes, and its rows are copied.

A played turn is a `next` and a `done`, a minute after the last. It changes a file and passes its
check, and a todo takes as many turns as leave at least a tenth of the todos open. Turns beyond
those played repeat the records of the first under new numbers, with the totals kept in step.
"""

import time
from functools import partial
from math import ceil

from attrs import evolve

from bench.workload import GOAL, goal_file
from turnkeep.adapters.fakes.world import FakeWorld
from turnkeep.core.admin.approval.applying import apply_file
from turnkeep.core.admin.storage.collecting import collect
from turnkeep.core.base.program import expect
from turnkeep.core.delivery.pages import ReplyOptions
from turnkeep.core.ledger.lookups import read_head
from turnkeep.core.ledger.transaction import transact
from turnkeep.core.ledger.usage import count_spend
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.goal import GOAL_FILE
from turnkeep.core.model.head import Event
from turnkeep.core.model.ids import turn_id
from turnkeep.core.model.tables import KINDS, tables
from turnkeep.core.model.turns import Claim
from turnkeep.core.ports.ledger import Scan, Write
from turnkeep.core.ports.store import Span
from turnkeep.core.rules.budget import added
from turnkeep.core.rules.switches import AskedSwitches
from turnkeep.core.turn import done as finishing
from turnkeep.core.turn.next import Request, deliver_next
from turnkeep.interpreter.live import Interpreter

_CALLER = Caller(GOAL, "agent", "/where-the-project-was")
_TURN_SECONDS = 60
_ROWS_AT_ONCE = 5000


class History:
    def __init__(self, todos, turns, *, played=None):
        """Repeats have no captures, so `store gc` then keeps only a tenth of the played turns'."""
        played = played or turns
        self._goal = goal_file(todos)
        self._files = {GOAL_FILE: self._goal}
        self._world = FakeWorld({_CALLER.root: self._files}, {})
        self._world.clock.wall = time.time() - turns * _TURN_SECONDS
        self._interpreter = Interpreter(self._world, GOAL)
        self._perform(apply_file(_CALLER, f"{_CALLER.root}/{GOAL_FILE}"))
        for_each_todo = ceil(played / (todos * 0.9))
        for number in range(1, played + 1):
            turn = self._play(number, "progress" if number % for_each_todo else "done")
            if number == 1:
                self._repeat(turn, turns - played)
        if played < turns:
            self._perform(collect(_CALLER, played // 10 * _TURN_SECONDS))
        self._spent = turns, played // for_each_todo

    def copy_to(self, project):
        project.write(GOAL_FILE, self._goal)
        project.commit_all()
        with project.wiring() as wiring:
            for (goal, file), content in self._world.archive.files.items():
                wiring.archive.publish(goal, file, content)
            for table in tables():
                with self._world.store.reading(GOAL) as source:
                    _copy_table(table, source, wiring.store)
        project.assert_spent(*self._spent)
        return project

    def _play(self, number, result):
        self._perform(
            deliver_next(_CALLER, Request(ReplyOptions(True), AskedSwitches(), None, None))
        )
        self._files["work.txt"] = str(number)
        self._world.clock.advance(_TURN_SECONDS)
        settled = self._perform(finishing.done(_CALLER, finishing.NamedTurn(), Claim(result), {}))
        assert (settled.result, settled.replayed) == (result, False), settled
        return settled.turn

    def _repeat(self, first, times):
        stored = (record for kind in KINDS for record in self._interpreter.perform(Scan(kind)))
        records = [record for record in stored if getattr(record, "turn", None) == first]
        repeat = partial(_write_repeat, first, records, self._interpreter.run(read_head()))
        for _ in range(times):
            self._world.clock.advance(_TURN_SECONDS)
            self._interpreter.run(transact(repeat))

    def _perform(self, program):
        return expect(self._interpreter.run(program))


def _write_repeat(first, records, head_after_first, txn):
    turn, copies = turn_id(txn.count("turns"), b""), []
    for record in records:
        if isinstance(record, Event):
            txn.log(record.event, record.text, turn=turn, todo=record.todo, agent=record.agent)
            continue
        changes = {"turn": turn} | ({"at": txn.now} if hasattr(record, "at") else {})
        if hasattr(record, "id"):
            changes["id"] = record.id.replace(first, turn)
        copies.append(evolve(record, **changes))
    txn.update(unmetered=added([txn.head.unmetered, head_after_first.unmetered]))
    yield from Write(put=[*copies, (yield from count_spend(txn, head_after_first.spent))])


def _copy_table(table, source, store):
    after = None
    while rows := source.scan(table, Span(after=after, limit=_ROWS_AT_ONCE)):
        with store.writing(GOAL) as target:
            target.put(table, dict(rows))
        after = rows[-1][0]
