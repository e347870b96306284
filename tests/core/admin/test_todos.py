"""Todos that people and agents add, and what `apply` does to them."""

import pytest

from support.goals import goal, honest, outcome, refused, rig_of, spent, take_turn, todo
from turnkeep.core.admin.todos import LISTED


def add(rig, title, **keys):
    return rig.add_todo(title, **keys)["id"]


def states(rig):
    listing = rig.list_todos(everything=True)
    return {entry["id"]: entry["state"] for entry in listing.todos}


@pytest.mark.parametrize(
    ("keys", "code"),
    [
        ({"id": "one"}, "duplicate_id"),
        ({"after": ("nothing",)}, "unknown_todo"),
        ({"id": "loop", "after": ("loop",)}, "unknown_todo"),
        ({"outcome": "nothing"}, "unknown_outcome"),
        ({"priority": 10**30}, "bad_priority"),
        ({"check": ""}, "empty_text"),
    ],
    ids=str,
)
def test_a_bad_todo_is_named_with_nothing_written(keys, code):
    rig = rig_of(goal("one"))
    before = rig.ledger()
    with refused(code, 2):
        add(rig, "Another", **keys)
    assert rig.ledger() == before


def test_adding_the_same_todo_again_adds_nothing_and_a_namesake_gets_its_own_id():
    rig = rig_of(goal())
    assert add(rig, "Write it") == add(rig, "Write it")
    ids = {add(rig, "Write it", priority=number) for number in (0, 1, 2, 3)}
    assert ids == set(states(rig))
    assert len(ids) == 4
    rig.assert_healthy()


def test_repeating_the_add_of_any_namesake_adds_nothing():
    rig = rig_of(goal())
    for title in ("导出报告", "写测试", "写文档", "发布"):
        assert add(rig, title) == add(rig, title)
    assert len(states(rig)) == 4


def test_apply_keeps_added_todos_and_all_progress():
    rig = rig_of(goal("one", "two", "three"))
    take_turn(rig)
    add(rig.inside_turn(), "Extra", after=("two",))
    rig.apply(goal("three", "one", "four"))
    assert states(rig) == {
        "one": "done",
        "two": "dropped",
        "three": "open",
        "four": "open",
        "extra": "open",
    }
    assert spent(rig.status()) == 1
    rig.assert_healthy()


def test_only_a_changed_outcome_loses_its_proof():
    rig = rig_of(goal(outcomes=["api", "app"]))
    rig.run(honest)
    rig.apply(goal(outcomes=["api", outcome("app", requirements=["It is blue."])]))
    status = rig.status()
    assert [each["state"] for each in status["outcomes"]] == ["proved", "unchecked"]
    assert status["state"] == "ready"


def test_a_todo_added_after_the_proof_reopens_the_goal():
    rig = rig_of(goal(), files={"app": ""})
    assert rig.next()["decision"] == "proved"
    add(rig, "Polish")
    assert rig.next()["todo"] == "polish"


def test_a_persons_todo_added_during_a_run_does_not_excuse_a_failed_check():
    rig = rig_of(goal())
    assert rig.run(lambda _: add(rig, "Also write docs") and None, once=True) == 3


def test_retry_reopens_a_todo_and_holds_back_what_depends_on_it():
    rig = rig_of(goal("one", todo("two", after=["one"], priority=5)))
    take_turn(rig)
    rig.retry_todo("one")
    assert rig.next()["todo"] == "one"
    assert rig.next("other")["decision"] == "waiting"
    rig.assert_healthy()


def test_a_todo_that_is_done_cannot_be_dropped():
    rig = rig_of(goal("one"))
    take_turn(rig)
    with refused("todo_done", 2):
        rig.drop_todo("one")


def test_a_long_list_is_bounded_and_shows_open_todos_first():
    finished = [todo(f"old-{number}", status="done") for number in range(60)]
    rig = rig_of(goal(*finished, "new"))
    shown, total = rig.list_todos()
    assert (len(shown), total, shown[-1]["id"]) == (LISTED, 61, "new")
    assert len(states(rig)) == 61
