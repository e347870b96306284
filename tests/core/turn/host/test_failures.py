"""The table of host failures, with one host: only real work costs a turn."""

import tomllib
from typing import get_args

from support.goals import MINUTE, goal, honest, rig_of, spent
from support.host_news import ended
from turnkeep.cli.text.status import spending_lines, stuck_lines
from turnkeep.core.ports.host import EndingKind
from turnkeep.core.rules.hosts.failures import TABLE


def then_honest(*answers):
    left = list(answers)
    return lambda call: left.pop(0) if left else honest(call)


def test_every_ending_has_its_row():
    assert set(TABLE) == set(get_args(EndingKind))


def test_a_provider_that_is_down_is_backed_off_from_at_no_cost():
    rig = rig_of(goal("app", turn={"attempts": 1}))
    assert rig.run(then_honest(*[[ended("down")]] * 4)) == 0
    assert (rig.world.clock.awake, spent(rig.status())) == (15, 1)


def test_a_reset_that_has_passed_is_backed_off_from():
    rig = rig_of(goal("app"))
    assert rig.run(then_honest([ended("usage_limit", resets_at=rig.world.clock.wall - 60)])) == 0
    assert rig.world.clock.awake == 1


def test_an_overflowed_conversation_gives_way_to_a_fresh_one_with_the_whole_brief():
    rig = rig_of(goal("app", turn={"attempts": 1, "conversation": "continue"}))
    assert rig.run(then_honest([ended("context_overflow", 900, conversation="long")])) == 0
    assert rig.calls[1].resume is None
    assert all(part in rig.calls[1].prompt for part in ("The app works.", "another conversation"))
    assert spent(rig.status()) == 1


def test_work_that_overflows_every_conversation_fails():
    rig = rig_of(goal("app", turn={"attempts": 1}))
    assert rig.run(lambda _: [ended("context_overflow", 900)], once=True) == 3
    assert len(rig.calls) == 3


def test_a_command_that_fails_at_once_costs_one_turn_and_asks_with_its_output():
    rig = rig_of(goal("a", "b", "app"))
    assert rig.run(lambda _: [ended("failed", detail="HTTP 429: slow down")]) == 12
    (gate,) = rig.status()["gates"]
    assert (spent(rig.status()), "slow down" in gate["question"]) == (1, True)
    rig.answer(gate["id"], "Mended.")
    assert rig.run(honest) == 0
    rig.assert_healthy()


def test_a_failure_after_time_or_a_change_is_the_works_own_and_opens_no_gate():
    slow, busy = rig_of(goal("app")), rig_of(goal("app"))
    assert slow.run(lambda _: slow.advance(MINUTE) or 1, once=True) == 3
    assert busy.run(lambda call: call.files.update(draft="") or 1, once=True) == 3
    assert slow.status()["gates"] == busy.status()["gates"] == []


def test_the_gate_and_the_status_name_what_was_denied_and_the_line_that_allows_it():
    rig, command = rig_of(goal("app")), 'npm install "left pad"'
    assert rig.run(lambda _: [ended("finished", 10)._replace(denied=(command,))]) == 12
    (gate,), (denied,) = rig.status()["gates"], rig.status()["denied"]
    assert command in gate["question"]
    assert denied["fix"] in gate["question"]
    assert denied["fix"] in stuck_lines(rig.status(), str)
    keys = tomllib.loads(denied["fix"].partition(": ")[2])
    assert keys == {"allow": [command]}
    rig.apply(goal("app", host=keys))
    assert rig.status()["denied"] == []


def test_a_denial_is_forgotten_once_the_work_is_done():
    rig = rig_of(goal("app"))
    assert rig.run(lambda call: honest(call) or [ended("finished")._replace(denied=("ls",))]) == 0
    assert rig.status()["denied"] == []


def test_a_partial_figure_is_shown_as_partial():
    rig = rig_of(goal("a", "app"))
    assert rig.run(lambda call: honest(call) or [ended("finished", 10)], once=True) == 0
    assert "partial" not in rig.status()["budget"]["tokens"]
    assert rig.run(lambda call: honest(call) or [ended("finished", 10)._replace(partial=True)]) == 0
    assert "20 tokens (partial)" in next(spending_lines(rig.status(), str))
