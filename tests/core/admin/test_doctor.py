"""`doctor` works every total out again, and changes nothing."""

import pytest
from attrs import evolve

from support.goals import goal, rig_of, take_turn, todo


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
    rig.write_records(**records)
    before = rig.ledger()
    damage = rig.doctor().damage
    assert rig.ledger() == before
    return " ".join(damage)


def test_an_open_turn_is_listed_and_is_no_damage(rig):
    diagnosis = rig.doctor()
    (turn,) = diagnosis.unsettled
    assert (diagnosis.damage, turn["todo"], turn["state"]) == ([], "c", "writeback_required")


@pytest.mark.parametrize(
    "table",
    [
        "charges",
        "dependencies",
        "events",
        "holds",
        "leases",
        "ready_todos",
        "usage",
        "todos",
        "turns",
        "debits",
        "writebacks",
    ],
)
def test_a_lost_record_is_found(rig, table):
    assert damage_after(rig, delete=rig.records(table)[:1])


def test_a_total_that_differs_from_the_records_is_named(rig):
    (head,) = rig.records("goals")
    wrong = evolve(head, spent=head.spent | {"tokens": 7})
    assert "tokens is 7, but the records give 100" in damage_after(rig, put=[wrong])


def test_a_lost_seal_is_found(rig):
    for name in rig.world.archive.names("demo", "seals"):
        rig.world.archive.remove("demo", ("seals", name))
    assert "protected files" in damage_after(rig)
