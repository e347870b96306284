"""Waiting costs nothing, whatever the clock does."""

from itertools import pairwise

import pytest

from support.goals import DAY, HOUR, MINUTE, events, goal, honest, rig_of, spent, take_turn, todo


def waiting(text, checks=None, **said):
    rig = rig_of(text, checks)
    rig.next()
    rig.done("wait", **said)
    return rig


def timed(rig, starts):
    """An honest agent that notes how long the machine has been awake at each call."""
    return lambda call: starts.append(rig.world.clock.awake) or honest(call)


def test_a_wait_starts_no_host_costs_nothing_and_survives_restarts():
    rig, starts = waiting(goal("app"), until="3h"), []
    for _ in range(2):
        assert rig.run(honest, wait=False) == 11
        rig.advance(HOUR)
    assert rig.run(timed(rig, starts)) == 0
    assert starts == [3 * HOUR]
    assert (spent(rig.status()), spent(rig.status(), "hours")) == (1, 0)


def test_a_wait_holds_only_its_todo_and_what_depends_on_it():
    rig = waiting(goal("ci", todo("release", after=["ci"]), "app"), until="1h")
    assert rig.run(honest) == 0
    assert [call.todo for call in rig.calls] == ["app", "ci", "release"]


def test_a_probe_backs_off_from_one_second_until_it_succeeds():
    times = [0]

    def probe(_):
        times.append(rig.world.clock.awake)
        return len(times) > 12

    rig = waiting(goal("app"), {"probe": probe}, probe="probe")
    assert rig.run(honest) == 0
    pauses = [later - earlier for earlier, later in pairwise(times)]
    assert pauses == [1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300, 300]
    assert len(rig.calls) == 1


def test_asking_again_and_again_does_not_hurry_a_probe():
    rig = waiting(goal("app"), probe="false")
    rig.advance(1)
    assert {rig.next()["decision"] for _ in range(5)} == {"waiting"}
    assert rig.world.shell.ran == ["false"]


@pytest.mark.parametrize(
    ("said", "named"),
    [
        ({"probe": "false"}, "status 1"),
        ({"probe": "hangs"}, "hung"),
        ({"probe": "misspelt"}, "status 127"),
        ({"until": "3d"}, "until 2027-01-18"),
    ],
    ids=str,
)
def test_a_wait_becomes_a_gate_at_its_deadline(said, named):
    rig = waiting(goal("app"), {"hangs": lambda _: (None, "")}, **said)
    assert rig.run(honest) == 12
    assert (rig.world.clock.awake, rig.calls, spent(rig.status())) == (DAY, [], 0)
    assert named in rig.status()["gates"][0]["question"]
    rig.answer("g1", "Go on without it.")
    assert rig.run(honest) == 0


@pytest.mark.parametrize("act", ["answer", "resume", "apply"])
def test_a_sleeping_run_wakes_promptly_for_a_person(act):
    def with_window(turns):
        return goal("one", "app", budget={"window": {"hours": 9, "turns": turns}})

    rig, starts = rig_of(with_window(1 if act == "apply" else 9)), []
    take_turn(rig)
    if act == "answer":
        rig.next()
        rig.done("blocked", question="Why?")
    if act == "resume":
        rig.pause()
    acts = {
        "answer": lambda: rig.answer("g1", "Because."),
        "resume": rig.resume,
        "apply": lambda: rig.apply(with_window(2)),
    }
    rig.world.clock.on_sleep = lambda: rig.world.clock.awake == 10 and acts[act]()
    assert rig.run_with(timed(rig, starts), stay=True) == 0
    assert starts == [10]


def test_a_laptops_sleep_brings_no_burst_of_turns_and_costs_no_hours():
    rig = rig_of(goal(*"abcdefgh", budget={"window": {"hours": 1, "turns": 2}}))
    assert rig.run(honest, wait=False) == 11
    rig.world.clock.wall += 7 * DAY

    def dozing(call):
        rig.world.clock.wall += 5 * MINUTE
        honest(call)

    assert rig.run(dozing, wait=False) == 11
    assert (len(rig.calls), spent(rig.status(), "hours")) == (4, 0)


def test_a_probe_that_was_slept_through_runs_once_and_not_for_each_missed_time():
    rig = waiting(goal("app"), probe="false")
    rig.world.clock.wall += 9 * HOUR
    assert rig.run(honest, wait=False) == 11
    assert rig.world.shell.ran == ["false"]


@pytest.mark.parametrize("jump", [10 * MINUTE, 400 * DAY])
def test_a_clock_that_is_set_back_reopens_no_window_and_turns_no_time_back(jump):
    rig, starts = rig_of(goal("one", "app", budget={"window": {"hours": 1, "turns": 1}})), []
    rig.next()
    rig.world.clock.wall -= jump
    take_turn(rig)
    assert rig.run(timed(rig, starts)) == 0
    assert HOUR <= starts[0] <= HOUR + 10 * MINUTE
    times = [event.at for event in rig.records("events")]
    assert times == sorted(times)
    rig.assert_healthy()


def test_a_wait_is_not_stretched_by_a_clock_that_is_set_back_during_it():
    def set_back():
        rig.world.clock.wall -= 30 * DAY
        rig.world.clock.on_sleep = lambda: None

    rig, starts = waiting(goal("app"), until="2h"), []
    rig.world.clock.on_sleep = set_back
    assert rig.run(timed(rig, starts)) == 0
    assert 2 * HOUR <= starts[0] <= 2 * HOUR + 10 * MINUTE
    assert events(rig, "gate") == []


def test_a_reboot_in_mid_turn_gives_no_negative_duration():
    rig = rig_of(goal("app"))
    rig.advance(DAY)
    rig.next()
    rig.world.clock.awake = 5
    rig.files["app"] = ""
    rig.done()
    assert spent(rig.status(), "hours") == 0
