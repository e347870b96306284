"""Proved stays proved."""

import pytest

from support.goals import events, goal, honest, outcome, rig_of, spent, take_turn, todo


def in_turn(*results):
    """A check that gives these results, whatever the tree."""
    left = list(results)
    return lambda _: left.pop(0)


@pytest.mark.parametrize("result", ["done", "progress"])
def test_a_turn_that_breaks_a_proved_outcome_fails(result):
    rig = rig_of(goal(todo("app", outcome="app"), "docs"))
    take_turn(rig)
    rig.next()
    rig.files["docs"] = rig.files.pop("app")
    for _ in range(3):
        failed = rig.done(result)
        assert failed["check"]["of"] == "outcome:app"
    assert failed["result"] == "failed"
    assert (rig.status()["todos"]["open"], rig.status()["outcomes"][0]["state"]) == (1, "failing")
    rig.next()
    assert rig.done(result)["check"]["of"] == "outcome:app"


def test_a_final_check_runs_only_for_the_final_proof():
    outcomes = [outcome("slow", final=True), "app"]
    rig = rig_of(goal(todo("slow", outcome="slow", check=None), "docs", outcomes=outcomes))
    assert rig.run(honest) == 0
    assert [call.todo for call in rig.calls] == ["slow", "docs", "outcome:app"]
    assert rig.world.shell.ran[-2:] == [
        "test -f slow",
        "test -f app",
    ]  # Once more, as it has failed.
    assert rig.world.shell.ran.count("test -f slow") == 1


def test_a_final_check_that_fails_is_no_proof_and_gets_a_turn():
    rig = rig_of(goal(outcomes=["app", outcome("slow", final=True)]), files={"app": ""})
    assert rig.run(honest) == 0
    assert [call.todo for call in rig.calls] == ["outcome:slow"]


def test_a_proof_is_stale_once_the_tree_changes_and_a_run_verifies_it_again_for_nothing():
    rig = rig_of(goal())
    rig.run(honest)
    rig.files["README"] = "Hello."
    status = rig.status()
    assert (status["state"], status["stale"]) == ("ready", True)
    assert status["outcomes"][0]["state"] == "stale"
    assert rig.run(honest) == 0
    assert (rig.status()["stale"], len(rig.calls), spent(rig.status())) == (False, 1, 1)


def test_a_proof_is_no_proof_of_a_revised_check_on_the_same_tree():
    rig = rig_of(goal())
    rig.run(honest)
    rig.apply(goal(outcomes=[outcome("app", check="has more")]))
    assert rig.status()["state"] == "ready"
    assert rig.next()["todo"] == "outcome:app"


def test_a_proof_that_no_longer_holds_gets_a_turn():
    rig = rig_of(goal())
    rig.run(honest)
    del rig.files["app"]
    assert rig.next()["todo"] == "outcome:app"
    assert rig.status()["proof"] is None


def test_a_proof_that_stands_is_not_checked_again():
    rig = rig_of(goal(), files={"app": ""})
    assert rig.run(honest) == rig.run(honest) == 0
    assert (rig.world.shell.ran, len(events(rig, "proved"))) == (["test -f app"], 1)


def test_there_is_no_proof_while_a_todo_is_open():
    rig = rig_of(goal(todo("app", outcome="app"), "docs"))
    take_turn(rig)
    assert (rig.status()["state"], rig.status()["proof"]) == ("ready", None)


@pytest.mark.parametrize(
    ("status", "kind", "words"),
    [
        (1, "failed", "failed (exit 1)"),
        (127, "could_not_run", "not found"),
        (126, "could_not_run", "not executable"),
        (None, "could_not_run", "timed out after 2h"),
    ],
)
def test_a_check_that_could_not_run_is_told_from_one_that_failed(status, kind, words):
    rig = rig_of(goal(), {"test -f app": lambda _: (status, "")})
    rig.next()
    for finding in (rig.done()["check"], rig.status()["outcomes"][0]["evidence"]):
        assert finding["status"] == kind
        assert words in finding["summary"]


def test_a_pass_on_the_tree_that_just_failed_counts_once_it_is_confirmed():
    rig = rig_of(goal(), {"test -f app": in_turn(False, True, True)})
    assert rig.run(lambda _: None) == 0
    assert len(rig.world.shell.ran) == 3


def test_runs_that_disagree_are_flaky_and_no_proof():
    rig = rig_of(goal("one"), {"test -f one": in_turn(False, True, False)})
    rig.next()
    rig.done()
    assert rig.done()["check"]["status"] == "flaky"
    assert rig.status()["todos"]["done"] == 0


def test_a_check_that_alternates_never_proves_the_goal():
    rig = rig_of(goal(), {"test -f app": in_turn(*[False, True] * 50)})
    assert rig.run(lambda _: None) == 12
    assert "flaky" in rig.status()["gates"][0]["question"]


def test_a_pass_on_another_tree_needs_no_second_run_before_the_final_proof():
    rig = rig_of(goal("a", "b"))
    rig.next(), rig.done()
    assert take_turn(rig)["result"] == "done"
    assert len(rig.world.shell.ran) == 2
