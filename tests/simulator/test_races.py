"""Rare interleavings and states, each held still so that no seed has to happen on it."""

import pytest

from support.rig import Rig
from turnkeep.testing import Problem

GOAL = """
objective = "Race."
[turn]
timeout = "1m"
check_timeout = "1m"
[[outcome]]
id = "main"
check = "false"
[[todo]]
id = "work"
title = "Work"
check = "slow"
"""


@pytest.mark.parametrize("failed_attempts", [0, 1])
@pytest.mark.parametrize("during_the_check", [True, False])
def test_a_fenced_holders_tokens_are_charged_once(failed_attempts, during_the_check):
    rig = Rig(GOAL, {"slow": lambda _: False})
    rig.next()
    for _ in range(failed_attempts):
        rig.done(tokens=1000)

    def take_over(_=None):
        if len(rig.records("turns")) == 1:
            rig.advance(600)
            rig.next("other")
        return True

    if during_the_check:
        rig.world.shell.commands["slow"] = take_over
    else:
        take_over()
    for _ in range(2):
        with pytest.raises(Problem, match="took it over"):
            rig.done(tokens=40)
    assert rig.status()["budget"]["tokens"]["spent"] == 1000 * failed_attempts + 40


def test_a_clock_set_back_does_not_prolong_a_wait_for_capacity():
    rig = Rig(GOAL, {"slow": lambda _: True})
    clock, answers = rig.world.clock, [75, None]

    def set_back_once():
        clock.wall -= 86_400
        clock.on_sleep = lambda: None

    clock.on_sleep = set_back_once
    assert rig.run(lambda _: answers.pop(0), once=True) == 0
    assert clock.awake < 10


def test_a_clock_set_back_just_before_a_sleep_does_not_prolong_it():
    rig = Rig(GOAL, {"slow": lambda _: True})
    rig.next()
    rig.done("wait", until="1m")

    def hear(entry):
        if entry["event"] == "sleeping":
            rig.world.clock.wall -= 86_400

    rig.world.listener.hear = hear
    assert rig.run(lambda _: None, once=True) == 0
    assert rig.world.clock.awake < 120


def test_a_writeback_that_lacks_its_receipt_gets_it_before_the_debit():
    """The two are committed together, so no crash in the simulator can part them."""
    rig = Rig(GOAL, {"slow": lambda _: True})
    rig.next()
    rig.write_back()
    (receipt,) = rig.records("writeback_receipts")
    rig.write_records(delete=[receipt])
    assert rig.done()["state"] == "settled"
    assert rig.records("writeback_receipts") == [receipt]


def test_a_worker_taken_over_just_before_it_moves_the_branch_cannot_move_it():
    rig = Rig(GOAL.replace("[turn]", "[turn]\ncommit = true"), {"slow": lambda _: True})
    trees, branch = rig.start_workers(2), rig.world.branches
    (first, second), advance = trees, branch.advance

    def take_over_and_advance(*arguments):
        branch.advance = advance
        rig.advance(600)
        assert rig.next(second)["todo"] == "work"
        return advance(*arguments)

    rig.next(first)
    trees[first]["work"] = "stale"
    branch.advance = take_over_and_advance
    with pytest.raises(Problem, match="took it over"):
        rig.done(agent=first)
    assert "work" not in branch.snapshots[branch.history[-1]]

    trees[second]["work"] = "fresh"
    assert rig.done(agent=second)["result"] == "done"
    assert branch.snapshots[branch.history[-1]]["work"] == "fresh"


@pytest.mark.parametrize("by_an_agent", [True, False])
def test_only_a_change_before_any_turn_is_taken_for_the_output_of_a_check(by_an_agent):
    text = GOAL.replace("[turn]", 'protect = ["report"]\n[turn]').replace('"false"', '"first"')
    begun = []

    def first(files):
        if not begun:
            begun.append(True)
            if by_an_agent:
                rig.next("other")
            files["report"] = "rewritten"
        return False

    rig = Rig(text.partition("[[todo]]")[0], {"first": first}, {"report": "as approved"})
    rig.next()
    assert rig.records("goals")[0].check_outputs == (None if by_an_agent else ["report"])
