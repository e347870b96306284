"""One command, as a coroutine that gives way before each effect and may meet a fault at any.

A transaction holds the goal's lock, so nothing else runs during it, but faults strike inside it.
"""

from contextlib import closing

from returns.result import Failure

from simulator.auditor import Witness, demand
from simulator.plan import GOAL
from turnkeep.core.base.problem import Damaged, Problem
from turnkeep.core.model.record import from_row, table_of
from turnkeep.core.ports import ledger
from turnkeep.interpreter.live import Interpreter
from turnkeep.interpreter.recording import Crash

_EFFECTS_BETWEEN_FAULTS = 250
_FALLIBLE = (ledger.Read, ledger.Scan, ledger.Peek, ledger.Write, ledger.Publish, ledger.Atomically)
_INJECTED = ("store_unusable", "transaction_interrupted", "commit_unknown")


class Process(Interpreter):
    def __init__(self, world, caller):
        super().__init__(world, GOAL)
        self.witness = Witness(caller.agent, caller.inside_turn)
        self._depth = 0
        self._stall = 0.0
        self._light_fuse()

    def execute(self, program, refusals=()):
        """Gives the answer, the code of one of `refusals`, or None if neither arrived."""
        try:
            result = yield from self._interleave(program)
        except Crash:
            return None
        except Problem as problem:
            result = Failure(problem)
        finally:
            self.ports.branches.let_go(self.witness)
        if not isinstance(result, Failure):
            return result.unwrap()
        problem = result.failure()
        demand(problem.code in (*refusals, *_INJECTED), "no false alarm", problem.code, problem)
        return problem.code if problem.code in refusals else None

    def perform(self, effect):
        if trace := self.ports.trace:
            indent, shown = "  " * self._depth, repr(effect).partition("steps=")[0][:240]
            trace(f"{self.ports.clock.awake:9.2f} {self.witness.agent} {indent}{shown}")
        self._fuse -= 1
        if self._fuse or not self.ports.storm:
            return super().perform(effect)
        self._light_fuse()
        return self._misperform(effect)

    def read(self, effect):
        with self._rows() as rows:
            row = rows.get(table_of(effect.kind), effect.key)
        return row and self._decoded(effect.kind, effect.key, row)

    def scan(self, effect):
        with self._rows() as rows:
            found = rows.scan(table_of(effect.kind), effect.span)
        return [self._decoded(effect.kind, key, row) for key, row in found]

    def _decoded(self, kind, key, row):
        """Decoding is a fifth of the work, and a row that the memory store gave never changes."""
        known = self.ports.decoded.get((kind, key))
        if known is None or known[0] is not row:
            known = self.ports.decoded[kind, key] = row, from_row(kind, row)
        return known[1]

    def atomically(self, effect):
        self._depth += 1
        try:
            return super().atomically(effect)
        finally:
            self._depth -= 1

    def _interleave(self, steps):
        world = self.ports
        with closing(steps):
            try:
                effect = next(steps)
                while True:
                    pause, self._stall, world.clock.asked = self._stall + world.clock.asked, 0, 0
                    yield pause
                    world.auditor.acting = self.witness
                    try:
                        if isinstance(effect, ledger.ForGoal):
                            answer = yield from self._interleave(effect.steps)
                        else:
                            answer = self.perform(effect)
                    except Problem as problem:
                        effect = steps.throw(problem)
                    else:
                        effect = steps.send(answer)
            except StopIteration as end:
                return end.value

    def _light_fuse(self):
        """Most effects only read, so half of the faults wait for the next one that writes."""
        world = self.ports
        rate = (world.storm or 1) / _EFFECTS_BETWEEN_FAULTS
        self._fuse = 1 + int(world.random.expovariate(rate))
        self._aimed = world.random.random() < 0.5

    def _misperform(self, effect):
        world, committing = self.ports, isinstance(effect, ledger.Atomically)
        if self._aimed and not (effect.changes or committing):
            self._fuse, self._aimed = 1, True
            return super().perform(effect)
        luck = world.random.random()
        if luck < 0.25:
            world.note("stall")
            self._stall = world.plan.timeout * world.random.choice((0.05, 0.5, 1.2, 2))
            return super().perform(effect)
        if luck < 0.5 and isinstance(effect, _FALLIBLE):
            world.note("failed effect")
            if committing:
                super().perform(effect)
                raise Damaged("commit_unknown", "Injected.", "")
            raise Damaged(_INJECTED[luck < 0.4], "Injected.", "")
        world.note("crash in a transaction" if self._depth else "crash")
        if luck < 0.75:
            super().perform(effect)
        raise Crash(effect)
