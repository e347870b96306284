"""Every meter, the window, a pause, and the outlook."""

import pytest

from support.goals import HOUR, MINUTE, goal, honest, refused, rig_of, spent, take_turn
from support.host_news import working

FOUR = ("a", "b", "c", "app")
TWO_TURNS_WORTH = {"turns": 2, "tokens": 2000, "usd": 0.2, "hours": 1}


def costly(rig):
    def agent(call):
        rig.advance(30 * MINUTE)
        honest(call)
        return {"usage": {"tokens": 1000, "usd": 0.1}}

    return agent


@pytest.mark.parametrize(("meter", "limit"), TWO_TURNS_WORTH.items())
def test_each_meter_stops_the_run_and_a_raised_limit_carries_on(meter, limit):
    rig = rig_of(goal(*FOUR, budget={meter: limit}))
    assert rig.run(costly(rig)) == rig.run(costly(rig)) == 13
    status = rig.status()
    assert (status["state"], spent(status, meter), len(rig.calls)) == ("out_of_budget", limit, 2)
    assert meter in status["reason"]
    rig.apply(goal(*FOUR, budget={meter: limit * 2}))
    assert rig.run(costly(rig)) == 0
    assert [call.todo for call in rig.calls] == list(FOUR)
    rig.assert_healthy()


@pytest.mark.parametrize(("meter", "limit"), TWO_TURNS_WORTH.items())
def test_each_meter_fills_a_window_which_reopens_as_its_oldest_spend_leaves(meter, limit):
    window = {"hours": 5, "working_hours" if meter == "hours" else meter: limit}
    rig = rig_of(goal(*FOUR, budget={"window": window}))
    began = rig.world.clock.wall
    assert rig.run(costly(rig), wait=False) == 11
    assert (len(rig.calls), rig.status()["until"]) == (2, began + 30 * MINUTE + 5 * HOUR)
    assert rig.run(costly(rig)) == 0
    assert spent(rig.status()) == 4


@pytest.mark.parametrize("meter", TWO_TURNS_WORTH)
def test_a_limit_of_zero_allows_nothing(meter):
    rig = rig_of(goal("app", budget={meter: 0}))
    assert (rig.run(honest), rig.calls) == (13, [])


def test_the_largest_limits_do_not_overflow():
    rig = rig_of(goal("app", budget={"turns": 2**63 - 1, "usd": 1e308, "hours": 1e308}))
    assert rig.run(costly(rig)) == 0
    assert rig.plan_quota()[0]["likely"]["limited_by"] == "turns"


def test_open_turns_count_against_the_window():
    rig = rig_of(goal(*FOUR, budget={"window": {"hours": 5, "turns": 2}}))
    assert [rig.next(agent)["decision"] for agent in "xyz"] == ["run", "run", "waiting"]


def test_a_host_that_reports_as_it_goes_is_cut_short_at_the_limit():
    rig = rig_of(goal("app", budget={"tokens": 2500}))
    assert rig.run(lambda _: [working(1000 * step) for step in range(1, 99)]) == 13
    assert (spent(rig.status(), "tokens"), spent(rig.status())) == (3000, 1)


def test_any_host_is_cut_short_when_the_hours_run_out():
    rig = rig_of(goal("app", budget={"hours": 0.25}))
    assert rig.run(lambda _: [working()]) == 13
    assert spent(rig.status(), "hours") == 0.25


def test_no_further_attempt_starts_once_a_limit_is_reached():
    rig = rig_of(goal("app", budget={"tokens": 100}))
    assert rig.run(lambda _: {"usage": {"tokens": 100}}) == 13
    assert len(rig.calls) == 1


def test_usage_is_charged_for_every_attempt():
    rig = rig_of(goal("app"))
    rig.next()
    for _ in range(3):
        rig.done(tokens=100, usd=0.1)
    assert (spent(rig.status(), "tokens"), spent(rig.status(), "usd")) == (300, 0.3)


def test_a_limit_that_the_host_does_not_meter_is_never_silent():
    rig = rig_of(goal("app", budget={"usd": 5}))
    rig.run(honest)
    (warning,) = [each for each in rig.world.listener.entries if each["event"] == "warning"]
    assert "usd" in warning["text"]
    assert rig.status()["budget"]["usd"]["unmetered"] == 1


def test_a_dollar_limit_that_cannot_be_metered_is_refused_before_any_turn():
    rig = rig_of(goal("app", budget={"usd": 5}))
    rig.world.host.traits = rig.world.host.traits._replace(reports_tokens=True)
    with refused("unmeterable_limit", 2):
        rig.run(honest)
    assert (rig.calls, rig.status()["open_turns"]) == ([], [])


def test_a_pause_lets_the_open_turn_settle_and_starts_no_other_until_resume():
    def paused_in_a_false_start(call):
        rig.pause()
        return honest(call) if len(rig.calls) > 1 else None

    rig = rig_of(goal("one", "app"))
    assert rig.run(paused_in_a_false_start, wait=False) == rig.run(honest, wait=False) == 11
    assert rig.next()["decision"] == rig.status()["state"] == "paused"
    assert ([call.todo for call in rig.calls], spent(rig.status())) == (["one", "one"], 1)
    rig.resume()
    assert rig.run(honest) == 0


def test_the_outlook_covers_every_goal_in_order_and_writes_nothing():
    rig = rig_of(goal(*"abcdefgh", budget={"tokens": 5000}))
    take_turn(rig, tokens=1000), take_turn(rig, tokens=1000)
    rig.next()
    rig.done("wait", until="2h")
    rig.files["turnkeep.toml"] = goal("x", id="a-paused-one")
    rig.apply_file()
    rig.called_with(goal="a-paused-one").pause()
    before = rig.ledger()

    ready, paused = rig.plan_quota()
    assert (ready["goal"], ready["could_run"]) == ("demo", list("defgh"))
    assert [(each["todo"], each["until"]) for each in ready["waiting"]] == [
        ("c", rig.world.clock.wall + 2 * HOUR)
    ]
    assert ready["likely"] == {"turns": 3, "limited_by": "tokens", "todos": 3, "open": 6}
    assert (paused["state"], paused["could_run"], paused["likely"]["todos"]) == ("paused", [], None)
    assert rig.ledger() == before
