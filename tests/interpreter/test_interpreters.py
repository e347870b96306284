"""The same programs, live, dry, recorded and crashing."""

import pytest

from support.goals import goal, honest, rig_of, spent, take_turn, todo
from turnkeep.core.base.problem import BadInput, Damaged
from turnkeep.core.model.head import Note
from turnkeep.core.ports.clock import Sleep
from turnkeep.core.ports.ledger import Atomically, Publish, Scan, Write
from turnkeep.core.ports.store import FileId
from turnkeep.interpreter.dry import DryRun
from turnkeep.interpreter.live import Interpreter
from turnkeep.interpreter.recording import Crash, Crasher, Recorder

NOTE = Note(1, 0.0, "person", "Hello.")


def using(rig, interpreter):
    rig.make_interpreter = lambda *_: interpreter
    return interpreter


@pytest.mark.parametrize("kind", [Interpreter, DryRun])
def test_a_transaction_that_fails_leaves_none_of_its_writes(kind):
    def failing():
        yield from Write(put=[NOTE])
        assert (yield from Scan(Note)) == [NOTE]
        raise BadInput("no", "No.", "")

    interpreter = kind(rig_of(goal()).world, "demo")
    with pytest.raises(BadInput):
        interpreter.perform(Atomically(failing()))
    assert interpreter.perform(Scan(Note)) == []


def test_a_ports_problem_is_raised_inside_the_program():
    def publishing_twice():
        yield from Publish(FileId("seals", "a"), b"one")
        try:
            yield from Publish(FileId("seals", "a"), b"two")
        except Damaged as damage:
            return damage.code

    assert Interpreter(rig_of(goal()).world, "demo").run(publishing_twice()) == "file_exists"


@pytest.mark.parametrize(("after", "slept"), [(False, 1), (True, 11)])
def test_a_crash_comes_just_before_or_just_after_its_effect(after, slept):
    def sleeping():
        for seconds in (1, 10, 100):
            yield from Sleep(seconds)

    world = rig_of(goal()).world
    with pytest.raises(Crash):
        Crasher(world, "demo", 1, after=after).run(sleeping())
    assert world.clock.awake == slept


def test_a_dry_run_lists_the_changes_of_the_live_one_and_makes_none():
    text = goal(todo("app", outcome="app"), notify="true", turn={"commit": True})
    live, dry = rig_of(text), rig_of(text)
    before = dry.ledger()
    recorder = using(live, Recorder(live.world, "demo"))
    preview = using(dry, DryRun(dry.world, "demo"))
    assert live.run(honest) == dry.run(honest) == 0

    changes = [type(effect).__name__ for effect in recorder.effects if effect.changes]
    assert [effect["effect"] for effect in preview.effects] == changes
    assumed = {effect["effect"] for effect in preview.effects if effect.get("assumed") == "pass"}
    assert assumed == {"RunHost", "RunCheck", "Notify"}
    assert (dry.ledger(), dry.calls, dry.world.shell.ran) == (before, [], [])
    assert (dry.world.archive.files, dry.world.tree.commits) == ({}, {})


def test_a_dry_run_reads_the_real_ledger_under_its_own_writes():
    rig = rig_of(goal("one", "two"))
    take_turn(rig)
    using(rig, DryRun(rig.world, "demo"))
    assert rig.next()["todo"] == "two"
    assert rig.done()["state"] == "settled"
    assert spent(rig.status()) == 2
    rig.make_interpreter = Interpreter
    assert spent(rig.status()) == 1


def test_the_effects_of_a_turn_do_not_grow_with_history():
    rig = rig_of(goal(*(f"t{number}" for number in range(70)), budget={"turns": 99}))
    rows_read = []

    class Counting(Recorder):
        def scan(self, effect):
            rows = super().scan(effect)
            self.effects.extend(rows)
            return rows

    for _ in range(60):
        counting = using(rig, Counting(rig.world, "demo"))
        take_turn(rig, tokens=5)
        rig.status()
        rig.advance(90)
        rows_read.append(len(counting.effects))
    assert rows_read[-1] == rows_read[20]
