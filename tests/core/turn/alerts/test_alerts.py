"""Alerts: what they say, and what becomes of one that fails."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.goals import DAY, goal, honest, refused, rig_of, todo
from turnkeep.core.admin.alerts import add_routes, remove_route, try_routes
from turnkeep.core.base.commands import PLAIN
from turnkeep.core.base.problem import Damaged
from turnkeep.core.rules.alerts import inert
from turnkeep.core.rules.secrets import urls_in
from turnkeep.core.turn.alerts.stopping import record_stop

DOWN = "It is down."


def with_routes(text, checks=None, **faults):
    rig = rig_of(text, checks)
    rig.world.alerts.faults = faults
    return rig


def sent(rig):
    return [alert.route for alert in rig.world.alerts.sent]


def asks(_):
    return {"result": "blocked", "question": "Commas?", "usage": {"usd": 0.25}}


@pytest.mark.parametrize(
    ("agent", "turns", "headline", "parts"),
    [
        (asks, 9, "Needs you", ["Commas?", "Next: turnkeep answer g1"]),
        (honest, 9, "Proved", ["Spent: 1 of 9 turns", "Next: turnkeep report"]),
        (lambda _: None, 1, "Out of budget", ["Spent: 1 of 1 turns", "Next: turnkeep budget"]),
    ],
)
def test_one_names_the_goal_the_event_the_cost_and_what_to_type(agent, turns, headline, parts):
    rig = with_routes(goal("app", budget={"turns": turns}), phone=None)
    assert rig.run(agent) == rig.run(agent)
    (alert,) = rig.world.alerts.sent
    assert alert.title == f"{headline}: The app works."
    assert [part for part in parts if part not in PLAIN(alert.body)] == []


def test_only_the_route_that_failed_is_tried_again_and_status_says_so_meanwhile():
    rig = with_routes(goal("app"), phone=DOWN, mail=None)
    assert rig.run(honest) == 0
    assert [(it["route"], it["fault"]) for it in rig.status()["undelivered"]] == [("phone", DOWN)]
    rig.world.alerts.faults["phone"] = None
    rig.world.clock.sleep(10)
    rig.run(honest)
    assert (sent(rig), rig.status()["undelivered"]) == (["phone", "mail", "phone"], [])
    rig.assert_healthy()


def test_a_sleeping_run_wakes_to_try_again_and_gives_up_in_the_end():
    rig = with_routes(goal("app"), phone=DOWN)
    rig.next()
    rig.done("wait", until="20h")
    rig.perform(record_stop(rig.caller, 6, "It is signed out."))
    assert len(sent(rig)) == 3
    assert rig.run_with(honest, poll=DAY) == 0
    given_up = rig.status()["undelivered"][0]
    assert (given_up["event"], given_up["tries"], given_up["retry_at"]) == ("stopped", 9, None)


def test_a_command_that_fails_on_one_event_still_hears_of_the_next():
    rig = with_routes(goal("app", notify="false"))
    rig.run(asks)
    rig.answer("g1", "Yes.")
    rig.run(honest)
    assert [each["event"] for each in rig.world.shell.inputs] == ["gate", "proved"]


def test_a_route_that_is_gone_is_forgotten_by_a_run_and_not_by_an_agent():
    rig = with_routes(goal("app"), phone=DOWN)
    rig.run(asks)
    rig.world.alerts.faults.clear()
    rig.world.clock.sleep(10)
    rig.next()
    assert rig.status()["undelivered"]
    rig.run(asks)
    assert rig.status()["undelivered"] == []


def test_a_new_route_hears_of_nothing_old():
    rig = with_routes(goal("app"))
    rig.run(asks)
    rig.perform(add_routes(rig.caller, "ntfy://topic"))
    rig.run(asks)
    assert sent(rig) == []


def test_a_done_inside_a_runs_turn_leaves_the_alert_to_the_run():
    rig = with_routes(goal(todo("app", outcome="app")))
    rig.next()
    rig.inside_turn().done("blocked", question="Commas?")
    rig.world.alerts.faults["phone"] = None
    rig.run(asks)
    assert sent(rig) == ["phone"]


def test_a_stop_is_sent_even_when_the_ledger_cannot_be_written(monkeypatch):
    def full(*_):
        raise Damaged("store_unusable", "The disk is full.", "Free some space.")

    rig = with_routes(goal("app"), phone=None)
    monkeypatch.setattr(rig.world.store, "writing", full)
    with refused("store_unusable", 5):
        rig.perform(record_stop(rig.caller, 5, "The disk is full."))
    assert "The disk is full." in PLAIN(rig.world.alerts.sent[0].body)


def test_a_trial_goes_by_every_route_and_clears_the_failures_of_one_that_works():
    rig = with_routes(goal("app", notify="true"), phone=DOWN, mail=DOWN)
    rig.run(asks)
    rig.world.alerts.faults["phone"] = None
    assert rig.perform(try_routes(rig.caller)) == {"phone": None, "mail": DOWN, "command": None}
    assert [each["route"] for each in rig.status()["undelivered"]] == ["mail"]


def test_an_agent_cannot_add_remove_or_try_a_route():
    rig = with_routes(goal("app"), phone=None)
    agent = rig.inside_turn().caller
    for program in add_routes(agent, "ntfy://x"), remove_route(agent, "phone"), try_routes(agent):
        with refused("inside_turn", 4):
            rig.perform(program)
    assert (list(rig.world.alerts.faults), sent(rig)) == (["phone"], [])


TRIGGERS = [
    *("@everyone", "<!channel>", "<b>x</b>", "[x](y)", "*x*", "_x_", "`x`", "~x~", "||x||"),
    *("https://", "example.org", "192.0.2.1", "/start", "#general", "&lt;", "\u202e", "\n", "\x1b"),
]


@given(st.lists(st.sampled_from([*TRIGGERS, "plain", "example.\u200borg"])))
def test_no_text_triggers_anything(parts):
    line = inert(" ".join(parts), 10_000)
    assert [each for each in TRIGGERS if each in line] == []
    assert not re.search(r"[@<>*`]", line)


def test_ordinary_text_is_left_as_it_is():
    text = "Is max_size 1.5 MB, and/or 2 (as in src/app)? Q&A: it's “größer”, 日本語."
    assert inert(text, 400) == text


def test_urls_may_be_listed_in_any_usual_way():
    text = "\ufeffa://1?to=x,y&from=My Name, b://2;c://3 d://4\r\n\r\n e://5 \n"
    assert urls_in(text) == ["a://1?to=x,y&from=My Name", "b://2", "c://3", "d://4", "e://5"]
