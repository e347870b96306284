"""Expiry alone loses nothing. Only a takeover fences the holder."""

from support.goals import HOUR, MINUTE, goal, honest, refused, rig_of, spent
from support.host_news import ended, working


def test_a_live_turn_is_not_taken_over(on_store):
    rig = on_store(goal("one"))
    rig.next("first")
    rig.advance(59 * MINUTE)
    assert rig.next("second")["decision"] == "waiting"


def test_expiry_alone_loses_nothing(on_store):
    rig = on_store(goal("one", "two"))
    rig.next("first")
    rig.advance(9 * HOUR)
    assert rig.next("second")["todo"] == "two"
    rig.files["one"] = "made"
    assert rig.done(agent="first")["result"] == "done"


def test_a_takeover_fences_the_holder_and_costs_its_turn(on_store):
    rig = on_store(goal("one"))
    old = rig.next("first")["turn"]
    rig.advance(HOUR)
    assert rig.next("second")["turn"] != old
    rig.files["one"] = "made"
    for _ in range(2):
        with refused("lease_lost", 4):
            rig.done(agent="first", tokens=300)
    assert rig.status()["todos"]["done"] == 0
    rig.done(agent="second")
    assert (spent(rig.status()), spent(rig.status(), "tokens")) == (2, 300)
    rig.assert_healthy()


def test_a_takeover_never_outspends_the_budget():
    rig = rig_of(goal("one", budget={"turns": 1}))
    rig.next("first")
    rig.advance(HOUR)
    assert rig.next("second")["decision"] == "out_of_budget"
    rig.files["one"] = "made"
    assert rig.done(agent="first")["result"] == "done"


def test_the_holders_next_and_done_renew_its_lease():
    rig = rig_of(goal("one"))
    rig.next("first")
    for renew in (rig.next, rig.done):
        rig.advance(50 * MINUTE)
        renew(agent="first")
    rig.advance(50 * MINUTE)
    assert rig.next("second")["decision"] == "waiting"


def test_a_slow_check_is_not_taken_over():
    def slow(_):
        rig.advance(100 * MINUTE)
        return rig.next("second")["decision"] == "waiting"

    rig = rig_of(goal("one"), {"test -f one": slow})
    rig.next("first")
    assert rig.done(agent="first")["result"] == "done"


def test_a_run_whose_laptop_slept_through_a_takeover_ends_its_host():
    def lid_closes():
        rig.world.clock.wall += 9 * HOUR
        rig.world.clock.on_sleep = lambda: None
        assert rig.next("second")["todo"] == "one"

    rig = rig_of(goal("one"))
    rig.world.clock.on_sleep = lid_closes
    assert rig.run(lambda _: [working()], once=True) == 4
    assert (len(rig.calls), spent(rig.status())) == (1, 1)
    assert spent(rig.status(), "hours") < 0.5


def test_a_run_keeps_its_turn_while_it_waits_for_a_reset_even_after_a_restart():
    rig = rig_of(goal("app"))
    limited = ended("usage_limit", resets_at=rig.world.clock.wall + 5 * HOUR)
    assert rig.run(lambda _: [limited], wait=False) == 11

    def another_agent_asks():
        assert rig.next("second")["decision"] == "waiting"

    rig.world.clock.on_sleep = another_agent_asks
    assert rig.run(honest) == 0
    assert rig.world.clock.awake == 5 * HOUR
    assert (spent(rig.status()), spent(rig.status(), "hours")) == (1, 0)
