"""The person's notify command."""

import pytest

from support.goals import events, goal, honest, rig_of, take_turn, todo


def heard(rig):
    return [notice["event"] for notice in rig.world.shell.inputs]


@pytest.mark.parametrize(
    ("agent", "turns", "expected"),
    [
        (honest, 9, ["proved"]),
        (lambda _: {"result": "blocked", "question": "Why?"}, 9, ["gate"]),
        (lambda _: {"result": "wait", "probe": "false"}, 9, ["gate"]),
        (lambda _: None, 9, ["stall", "stall", "gate"]),
        (lambda _: None, 1, ["out_of_budget"]),
    ],
)
def test_it_hears_once_of_a_gate_a_stall_the_budgets_end_and_the_proof(agent, turns, expected):
    rig = rig_of(goal("app", notify="true", budget={"turns": turns}))
    assert rig.run(agent) == rig.run(agent)
    assert heard(rig) == expected
    assert all(each["goal"] == "demo" and each["text"] for each in rig.world.shell.inputs)


def test_it_hears_of_a_gate_from_done_too():
    rig = rig_of(goal("app", notify="true"))
    rig.next()
    rig.done("blocked", question="Which separator?")
    assert "Which separator?" in rig.world.shell.inputs[0]["text"]


def test_it_hears_of_a_proof_that_waited_only_for_a_todo_to_be_dropped():
    rig = rig_of(goal(todo("app", outcome="app"), "extra", notify="true"))
    take_turn(rig)
    rig.drop_todo("extra")
    assert (rig.run(honest), heard(rig)) == (0, ["proved"])


def test_it_hears_of_the_budgets_end_from_the_single_turn_that_reached_it():
    rig = rig_of(goal("one", "two", notify="true", budget={"turns": 1}))
    assert (rig.run(honest, once=True), heard(rig)) == (0, ["out_of_budget"])


@pytest.mark.parametrize("status", [1, 127, None])
def test_its_failure_is_logged_and_fails_nothing(status):
    rig = rig_of(goal("app", notify="tell"), {"tell": lambda _: (status, "")})
    assert rig.run(honest) == rig.run(honest) == 0
    assert len(events(rig, "notify_failed")) == 1
