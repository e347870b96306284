"""A long history in minutes: the real programs play it on fakes, and its rows are copied.

Every turn is a `next` and a `done`, a minute after the last. Each changes a file and passes its
check, and a todo takes as many turns as leave at least a tenth of the todos open.
"""

import time
from math import ceil

from bench.workload import GOAL, goal_file
from turnkeep.adapters.fakes.world import FakeWorld
from turnkeep.core.caller import Caller
from turnkeep.core.care.collecting import collect
from turnkeep.core.context.handover import Request, deliver_next
from turnkeep.core.context.printing import Outlet
from turnkeep.core.context.switches import Asked
from turnkeep.core.goal.approval import apply_file
from turnkeep.core.ledger.port import Span
from turnkeep.core.ledger.tables import tables
from turnkeep.core.program import expect
from turnkeep.core.turn import settlement
from turnkeep.core.turn.claim import Claim
from turnkeep.core.work.tree import GOAL_FILE
from turnkeep.interpreter.live import Interpreter

_CALLER = Caller(GOAL, "agent", "/where-the-project-was")
_TURN_SECONDS = 60
_ROWS_AT_ONCE = 5000


class History:
    def __init__(self, todos, turns, *, captures=None):
        """With `captures`, `store gc` removes all but about that many as it goes."""
        self._goal = goal_file(todos)
        files = {GOAL_FILE: self._goal}
        self._world = FakeWorld({_CALLER.root: files}, {})
        self._world.clock.wall = time.time() - turns * _TURN_SECONDS
        self._perform(apply_file(_CALLER, f"{_CALLER.root}/{GOAL_FILE}"))
        for_each_todo = ceil(turns / (todos * 0.9))
        for number in range(1, turns + 1):
            self._perform(deliver_next(_CALLER, Request(Outlet(True), Asked(), None, None)))
            files["work.txt"] = str(number)
            self._world.clock.advance(_TURN_SECONDS)
            claim = Claim("progress" if number % for_each_todo else "done")
            settled = self._perform(settlement.done(_CALLER, settlement.Named(), claim, {}))
            assert (settled.result, settled.replayed) == (claim.result, False), settled
            if captures and number % captures == 0:
                self._perform(collect(_CALLER, captures * _TURN_SECONDS))
        self._spent = turns, turns // for_each_todo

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

    def _perform(self, program):
        return expect(Interpreter(self._world, GOAL).run(program))


def _copy_table(table, source, store):
    after = None
    while rows := source.scan(table, Span(after=after, limit=_ROWS_AT_ONCE)):
        with store.writing(GOAL) as target:
            target.put(table, dict(rows))
        after = rows[-1][0]
