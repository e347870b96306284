"""`doctor` works every total out again, and changes nothing."""

import pytest
from attrs import evolve

from support.goals import goal, rig_of, take_turn, todo
from turnkeep.core.admin.doctor import doctor
from turnkeep.core.model.blockers import Blocker
from turnkeep.core.model.head import Event, Head
from turnkeep.core.model.todos import Dependency, Ready, Todo
from turnkeep.core.model.turns import Lease, Turn, TurnDebit, Writeback
from turnkeep.core.model.usage import Charge, TurnUsage
from turnkeep.core.ports.ledger import Atomically, Write
from turnkeep.core.ports.store import FileId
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
    "kind",
    [Charge, Dependency, Event, Blocker, Lease, Ready, TurnUsage, Todo, Turn, TurnDebit, Writeback],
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
