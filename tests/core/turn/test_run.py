"""How `run` takes each way that a host can end."""

from itertools import pairwise

import pytest

from support.goals import DAY, HOUR, goal, honest, refused, rig_of, spent
from support.host_news import ended, working


def first(*answers):
    """An agent that gives these answers, and is honest after them."""
    left = list(answers)
    return lambda call: left.pop(0) if left else honest(call)


def test_a_failed_checks_output_reaches_the_next_attempt_of_the_same_turn():
    rig = rig_of(goal("app"), {"test -f app": lambda files: "app" in files or (1, "no app here")})
    assert rig.run(first(None)) == 0
    one, two = rig.calls
    assert one.turn == two.turn
    assert ("no app here" in one.prompt, "no app here" in two.prompt) == (False, True)
    assert spent(rig.status()) == 1


@pytest.mark.parametrize(
    ("answer", "named"),
    [
        (9, "status 9"),
        ({"reslt": "done"}, "reslt"),
        ({"result": "finished"}, "finished"),
        ({"result": "blocked"}, "question"),
        ({"result": "wait", "until": "whenever"}, "whenever"),
        ({"note": 5}, "note"),
        ({"usage": {"tokens": True}}, "tokens"),
        ({"usage": {"usd": -1}}, "usd"),
        ({"todos": [{"title": "A"}, {"title": "B", "after": ["nothing"]}]}, "nothing"),
        ([ended("finished", report=b"\xff{")], "JSON"),
        ([working()], "timed out"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_exit_or_a_malformed_result_is_a_failed_attempt_even_if_the_check_passes(
    answer, named
):
    rig = rig_of(goal("app", turn={"timeout": "1m"}), files={"app": ""})
    assert rig.run(first(answer)) == 0
    assert named in rig.calls[1].prompt.partition("The last attempt failed")[2]
    assert (spent(rig.status()), rig.status()["todos"]["total"]) == (1, 1)


def test_once_stops_after_one_turn_and_says_whether_it_failed():
    rig = rig_of(goal("one", "two"))
    assert rig.run(honest, once=True) == 0
    assert rig.run(lambda _: None, once=True) == 3
    assert (len(rig.calls), spent(rig.status())) == (4, 2)


def test_no_capacity_backs_off_from_one_second_and_settles_once():
    rig, times, agent = rig_of(goal("app")), [], first(*[75] * 5)
    assert rig.run(lambda call: times.append(rig.world.clock.wall) or agent(call)) == 0
    assert [later - earlier for earlier, later in pairwise(times)] == [1, 2, 4, 8, 16]
    assert len({(call.turn, call.prompt) for call in rig.calls}) == 1
    assert (spent(rig.status()), spent(rig.status(), "hours")) == (1, 0)


def test_no_capacity_without_waiting_keeps_the_turn_for_the_next_run():
    rig = rig_of(goal("app"))
    assert rig.run(first(75), wait=False) == 11
    assert (rig.status()["state"], spent(rig.status())) == ("waiting", 0)
    assert rig.run(honest) == 0
    assert rig.calls[0].turn == rig.calls[1].turn


@pytest.mark.parametrize("restarting", [False, True])
def test_no_capacity_for_a_day_becomes_a_gate_and_costs_nothing(restarting):
    rig = rig_of(goal("app"))
    began = rig.world.clock.wall
    while (code := rig.run(lambda _: 75, wait=not restarting)) == 11:
        rig.advance(HOUR)
    assert code == 12
    assert DAY <= rig.world.clock.wall - began <= DAY + HOUR
    assert rig.status()["budget"]["turns"] == {"limit": 25, "spent": 0, "reserved": 0}
    rig.answer(rig.status()["gates"][0]["id"], "It is back.")
    assert rig.run(honest) == 0


def test_a_host_that_cannot_start_releases_its_turn():
    rig = rig_of(goal("app"))
    with refused("host_unavailable", 6):
        rig.run(lambda _: 127)
    assert rig.status()["budget"]["turns"] == {"limit": 25, "spent": 0, "reserved": 0}
    rig.assert_healthy()


def test_a_script_that_worked_and_then_lacks_a_command_has_merely_failed():
    rig = rig_of(goal("app"))
    assert rig.run(lambda call: call.files.update(draft="") or 127, once=True) == 3
    assert spent(rig.status()) == 1


def test_a_host_that_keeps_vanishing_is_not_restarted_for_ever():
    rig = rig_of(goal("app", turn={"attempts": 1}))
    assert rig.run(lambda _: [ended("interrupted")], once=True) == 3
    assert len(rig.calls) < 100


def test_an_agent_may_finish_its_own_turn_with_done():
    rig = rig_of(goal("app"))
    assert rig.run(lambda call: honest(call) or (rig.done() and {"usage": {"tokens": 8}})) == 0
    assert (len(rig.calls), spent(rig.status()), spent(rig.status(), "tokens")) == (1, 1, 8)
    rig.assert_healthy()


def test_an_agent_may_split_a_failing_outcome_into_todos():
    def agent(call):
        if call.todo == "outcome:app":
            return {"todos": [{"title": "Lib"}, {"title": "App", "after": ["lib"]}]}
        return honest(call)

    rig = rig_of(goal())
    assert rig.run(agent) == 0
    assert [call.todo for call in rig.calls] == ["outcome:app", "lib", "app"]
