"""Which checks a turn must pass, and what each result of a turn costs."""

import pytest

from support.goals import goal, honest, outcome, refused, rig_of, spent, take_turn, todo
from turnkeep.core.admin.todos import drop_todo


def test_a_failed_check_keeps_the_turn_open_until_its_attempts_are_used():
    rig = rig_of(goal("one"), {"test -f one": lambda _: (1, "x" * 50_000 + "the end")})
    turn = rig.next()["turn"]
    for left in (2, 1):
        failed = rig.done()
        assert (failed["state"], failed["attempts_left"]) == ("writeback_required", left)
        assert failed["check"]["tail"].endswith("the end")
        assert len(failed["check"]["tail"]) < 10_000
        assert (rig.next()["turn"], spent(rig.status())) == (turn, 0)
    last = rig.done()
    assert (last["state"], last["result"]) == ("settled", "failed")
    assert (spent(rig.status()), rig.status()["todos"]["open"]) == (1, 1)
    assert rig.done() == last | {"replayed": True}


def test_an_outcome_is_checked_with_its_last_todo_and_in_every_turn_after():
    rig = rig_of(goal(todo("a", outcome="app"), todo("b", outcome="app"), "c"), files={"app": ""})
    ran = []
    for _ in range(3):
        take_turn(rig)
        ran.append([command.split()[-1] for command in rig.world.shell.ran])
        rig.world.shell.ran.clear()
    assert ran == [["a"], ["b", "app"], ["c", "app"]]


def test_each_distinct_command_runs_once():
    same = {"check": "test -f app"}
    rig = rig_of(goal(todo("app", outcome="x"), outcomes=[outcome("x", **same)]))
    assert rig.run(honest) == 0
    assert rig.world.shell.ran == ["test -f app"]


def test_an_outcome_that_first_fails_keeps_its_last_todo_and_gets_its_own_turn_at_the_end():
    rig = rig_of(goal(todo("a", outcome="app"), "b"))
    assert rig.run(honest) == 0
    assert [call.todo for call in rig.calls] == ["a", "b", "outcome:app"]


def test_a_todo_with_no_check_is_only_claimed():
    rig = rig_of(goal(todo("a", check=None), "b"))
    take_turn(rig), take_turn(rig)
    status = rig.status()
    assert (status["todos"]["done"], status["todos"]["claimed"], status["state"]) == (2, 1, "ready")


def test_checks_come_from_the_newest_approved_revision_and_not_from_the_file():
    rig = rig_of(goal("one"))
    rig.next()
    rig.files["turnkeep.toml"] = goal(todo("one", check="true"))
    assert rig.done()["state"] == "writeback_required"
    assert rig.status()["file_differs"]
    rig.apply(rig.files["turnkeep.toml"])
    assert rig.done()["result"] == "done"
    assert not rig.status()["file_differs"]


def test_a_revision_that_lands_during_the_checks_is_checked_too():
    def revised_meanwhile(_):
        rig.apply(goal(todo("one", check="false")))
        return True

    rig = rig_of(goal("one"), {"test -f one": revised_meanwhile})
    rig.next()
    assert rig.done()["check"]["command"] == "false"


def test_a_verification_of_an_older_revision_is_no_proof():
    def revised_meanwhile(_):
        rig.apply(goal(outcomes=[outcome("app", check="false")]))
        return True

    rig = rig_of(goal(), {"test -f app": revised_meanwhile})
    assert rig.next()["todo"] == "outcome:app"


def test_no_more_attempts_go_to_a_todo_that_a_person_has_dropped():
    rig = rig_of(goal("one"), files={"app": ""})
    assert rig.run(lambda _: rig.perform(drop_todo(rig.caller, "one")) and None) == 0
    assert (len(rig.calls), rig.status()["todos"]["dropped"]) == (1, 1)


def test_a_check_that_changes_the_tree_each_time_can_still_prove_the_goal():
    def stamping(files):
        files["stamp"] = files.get("stamp", "") + "."
        return True

    rig = rig_of(goal(), {"test -f app": stamping})
    assert rig.run(honest) == 0
    assert rig.status()["state"] == "proved"


@pytest.mark.parametrize(
    ("said", "changes", "cost"),
    [
        ({"result": "progress"}, False, 1),
        ({"result": "abandoned"}, False, 1),
        ({"result": "blocked", "question": "Why?"}, False, 0),
        ({"result": "blocked", "question": "Why?"}, True, 1),
        ({"result": "wait", "until": "1h"}, False, 0),
        ({"result": "wait", "probe": "false"}, True, 1),
    ],
    ids=str,
)
def test_a_turn_is_free_only_if_it_asks_or_waits_with_the_tree_unchanged(said, changes, cost):
    rig = rig_of(goal("one"))
    rig.next()
    rig.files.update({"draft": ""} if changes else {})
    assert rig.done(**said, tokens=70, usd=0.5)["state"] == "settled"
    status = rig.status()
    assert status["budget"]["turns"] == {"limit": 25, "spent": cost, "reserved": 0}
    assert (spent(status, "tokens"), spent(status, "usd"), status["todos"]["open"]) == (70, 0.5, 1)
    rig.assert_healthy()


@pytest.mark.parametrize(
    ("said", "code"),
    [
        ({"result": "finished"}, "bad_result"),
        ({"result": "blocked"}, "bad_result"),
        ({"result": "blocked", "question": " "}, "empty_text"),
        ({"question": "Why?"}, "bad_result"),
        ({"result": "wait"}, "bad_result"),
        ({"until": "1h"}, "bad_result"),
        ({"result": "wait", "until": "soonish"}, "invalid_time"),
        ({"result": "wait", "until": "30"}, "invalid_time"),
        ({"note": "é" * 33_000}, "text_too_long"),
        ({"tokens": -1}, "bad_usage"),
        ({"tokens": 10**400}, "bad_usage"),
        ({"usd": float("nan")}, "bad_usage"),
    ],
    ids=lambda value: str(value)[:50],
)
def test_a_bad_claim_is_named_and_uses_no_attempt(said, code):
    rig = rig_of(goal("one"))
    rig.next()
    before = rig.ledger()
    with refused(code, 2):
        rig.done(**said)
    assert rig.ledger() == before
