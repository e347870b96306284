"""`doctor` works every total out again, and changes nothing."""

import pytest
from attrs import evolve

from support.goals import goal, rig_of, take_turn, todo
from turnkeep.core.budget.records import Charge, Tab
from turnkeep.core.hold.records import Hold
from turnkeep.core.ledger.doctor import doctor
from turnkeep.core.ledger.effects import Atomically, Write
from turnkeep.core.ledger.head import Event, Head
from turnkeep.core.ledger.port import FileId
from turnkeep.core.todo.records import Dependency, Ready, Todo
from turnkeep.core.turn.records import Lease, Turn, TurnDebit, Writeback
from turnkeep.interpreter.live import Interpreter


@pytest.fixture
def rig():
    """A settled turn, a gate and an open turn."""
    rig = rig_of(goal("a", "b", "c", todo("d", after=["c"]), protect=["x"]), files={"x": ""})
    take_turn(rig, tokens=100)
    rig.next()
    rig.done("blocked", question="Why?")
    rig.next()
    return rig


def damage_after(rig, **records):
    Interpreter(rig.world, "demo").perform(Atomically(iter(Write(**records))))
    before = rig.ledger()
    damage = rig.perform(doctor(rig.caller)).damage
    assert rig.ledger() == before
    return " ".join(damage)


def test_an_open_turn_is_listed_and_is_no_damage(rig):
    diagnosis = rig.perform(doctor(rig.caller))
    (turn,) = diagnosis.unsettled
    assert (diagnosis.damage, turn["todo"], turn["state"]) == ([], "c", "writeback_required")


@pytest.mark.parametrize(
    "kind", [Charge, Dependency, Event, Hold, Lease, Ready, Tab, Todo, Turn, TurnDebit, Writeback]
)
def test_a_lost_record_is_found(rig, kind):
    assert damage_after(rig, delete=rig.records(kind)[:1])


def test_a_total_that_differs_from_the_records_is_named(rig):
    (head,) = rig.records(Head)
    wrong = evolve(head, spent=head.spent | {"tokens": 7})
    assert "tokens is 7, but the records give 100" in damage_after(rig, put=[wrong])


def test_a_lost_seal_is_found(rig):
    for name in rig.world.archive.names("demo", "seals"):
        rig.world.archive.remove("demo", FileId("seals", name))
    assert "protected files" in damage_after(rig)
