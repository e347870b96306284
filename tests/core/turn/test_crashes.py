"""A crash before and after every effect, and then the same command."""

from functools import partial

import pytest
from attrs import evolve

from support.crashes import crashes, lasting
from support.goals import goal, honest, rig_of, spent, todo

GOAL = goal(todo("app", outcome="app"), protect=["tests/**"], turn={"commit": True})
FILES = {"tests/test_app.py": "assert app"}


def ledger_of(rig):
    """The ledger, but for its record of each call and brief: a restarted host gets them again."""
    ledger = rig.ledger()
    attempts = [evolve(attempt, calls=None) for attempt in ledger["attempts"]]
    return ledger | {"deliveries": None, "recipients": None, "attempts": attempts}


def take(rig):
    rig.next()
    rig.files["app"] = "made"


def finish(rig):
    return rig.done(note="Made it.", tokens=700, usd=0.25)


def drive(rig):
    assert rig.run(honest) == 0


@pytest.mark.parametrize(
    ("before", "command", "later"),
    [([], take, [finish]), ([take], finish, []), ([], drive, [])],
    ids=["next", "done", "run"],
)
def test_the_same_command_ends_with_the_same_ledger_and_one_debit(on_store, before, command, later):
    def make():
        rig = on_store(GOAL, files=FILES)
        for step in before:
            step(rig)
        return rig

    calm = make()
    for step in (command, *later):
        step(calm)
    expected = ledger_of(calm)
    assert [debit.turns for debit in expected["debits"]] == [1]

    for rig, where in crashes(make, command):
        for step in (command, *later):
            step(rig)
        assert ledger_of(rig) == expected, where
        assert list(rig.world.tree.commits.values()) == [["app"]], where


def test_a_turn_never_exists_without_its_capture():
    for rig, where in crashes(partial(rig_of, GOAL, files=FILES), take):
        for turn in rig.records("turns"):
            assert rig.read_capture(turn.turn), where


def test_a_capture_that_a_crash_left_unused_does_not_block_a_later_turn():
    for rig, where in crashes(partial(rig_of, GOAL, files=FILES), take):
        rig.advance(5)
        take(rig)
        assert finish(rig)["state"] == "settled", where
        rig.assert_healthy()


def test_a_host_whose_result_is_known_is_never_started_again():
    def run(rig):
        rig.run(lambda call: honest(call) or {"usage": {"tokens": 40}})

    make = partial(rig_of, GOAL, files=FILES)
    heard = False
    for rig, where in crashes(make, run, lasting):
        heard |= where.startswith("after") and where.endswith("AwaitHost")
        run(rig)
        assert len(rig.calls) <= (1 if heard else 2), where
        assert spent(rig.status(), "tokens") == 40, where
    assert heard


def test_a_false_claim_and_a_want_of_capacity_still_settle_once():
    def agent(call):
        if "busy" not in call.files:
            call.files["busy"] = "once"
            return 75
        return honest(call) if "The last attempt failed" in call.prompt else None

    for rig, where in crashes(partial(rig_of, goal("app")), lambda rig: rig.run(agent), lasting):
        assert rig.run(agent) == 0, where
        assert [debit.turns for debit in rig.records("debits")] == [1], where
        rig.assert_healthy()


def test_the_proof_is_notified_whatever_crashes():
    def run(rig):
        rig.run(honest, once=True)

    make = partial(rig_of, goal(todo("app", outcome="app"), notify="true"))
    for rig, where in crashes(make, run, lasting):
        run(rig)
        assert {notice["event"] for notice in rig.world.shell.inputs} == {"proved"}, where


def test_init_is_finished_by_the_same_command():
    def make():
        rig = rig_of(goal())
        del rig.files["turnkeep.toml"]
        return rig

    def init(rig):
        return rig.init("Another", "true")

    for rig, where in crashes(make, init):
        if len(rig.goals()) == 1:
            init(rig)
        (started,) = set(rig.goals()) - {"demo"}
        assert started in rig.files["turnkeep.toml"], where
