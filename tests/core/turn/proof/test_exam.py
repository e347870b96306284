"""The agent cannot rewrite its exam."""

import pytest

from support.goals import goal, honest, outcome, refused, rig_of, take_turn
from support.programs import next_turn
from turnkeep.core.admin import steering
from turnkeep.core.admin.approval.applying import apply_file, init_goal
from turnkeep.core.admin.todos import add_todo, close_todo, drop_todo, retry_todo
from turnkeep.core.model.todos import NewTodo

TESTS = {"tests/a.py": "assert a", "tests/b.py": "assert b"}
PROTECTED = goal("app", protect=["tests/**"])

APPROVALS = {
    "apply": lambda caller: apply_file(caller, "/project/turnkeep.toml"),
    "init": lambda caller: init_goal(caller, "Easier", ["true"], []),
    "answer": lambda caller: steering.answer_gate(caller, "g1", "Yes."),
    "resume": lambda caller: steering.set_paused(caller, False),
    "retry": lambda caller: retry_todo(caller, "one"),
    "drop": lambda caller: drop_todo(caller, "one"),
    "close": lambda caller: close_todo(caller, "one"),
}


def apply(rig, text):
    rig.files["turnkeep.toml"] = text
    return rig.perform(APPROVALS["apply"](rig.caller))


def test_each_added_changed_or_deleted_file_is_named_with_how_to_restore_it():
    rig = rig_of(PROTECTED, files=TESTS)
    rig.next()
    rig.files.update({"app": "", "tests/a.py": "pass", "tests/conftest.py": "skip"})
    del rig.files["tests/b.py"]
    tail = rig.done()["check"]["tail"]
    for change in ("changed: tests/a.py", "deleted: tests/b.py", "added: tests/conftest.py"):
        assert f"{change}\n  restore: restore {change.split()[1]}" in tail
    assert rig.world.shell.ran == []
    rig.files.update(TESTS)
    del rig.files["tests/conftest.py"]
    assert rig.done()["result"] == "done"


def test_a_check_that_alters_a_protected_file_as_it_runs_is_no_pass():
    rig = rig_of(
        PROTECTED, {"test -f app": lambda files: not files.update({"tests/a.py": ""})}, TESTS
    )
    rig.next()
    assert "tests/a.py" in rig.done()["check"]["tail"]


def test_an_edit_outside_any_turn_stops_the_proof_until_it_is_undone():
    rig = rig_of(goal(protect=["tests/**"]), files=TESTS | {"app": ""})
    rig.files["tests/a.py"] = "pass"
    assert rig.run(lambda call: call.files.update(TESTS)) == 0
    assert "changed: tests/a.py" in rig.calls[0].prompt


def test_an_agent_that_doubts_a_check_asks_and_a_person_approves_the_change():
    rig = rig_of(PROTECTED, files=TESTS)
    assert rig.run(lambda _: {"result": "blocked", "question": "Is a.py wrong?"}) == 12
    rig.files["tests/a.py"] = "assert not a"
    (change,) = apply(rig, PROTECTED).changes
    assert change.weakens
    assert "tests/a.py" in change.what
    rig.answer("g1", "It was. I fixed it.")
    assert rig.run(honest) == 0


@pytest.mark.parametrize("marked", [{"inside_turn": True}, {"conversation": "chat-1"}], ids=str)
@pytest.mark.parametrize("approval", APPROVALS)
def test_approvals_are_refused_inside_a_turn(approval, marked):
    rig = rig_of(goal("one", "two"))
    rig.next()
    rig.done("blocked", question="May I?")
    rig.perform(next_turn(rig.caller._replace(conversation="chat-1")))
    before = rig.ledger()
    with refused("inside_turn", 4):
        rig.perform(APPROVALS[approval](rig.caller._replace(**marked)))
    assert rig.ledger() == before


def test_another_conversation_or_one_whose_turn_is_over_may_approve():
    rig = rig_of(goal("one", "two", "three"))
    holder, other = (rig.caller._replace(conversation=name) for name in ("chat-1", "chat-2"))
    rig.perform(next_turn(holder))
    assert rig.perform(drop_todo(other, "two"))["state"] == "dropped"
    take_turn(rig)
    assert rig.perform(drop_todo(holder, "three"))["state"] == "dropped"


def test_an_agent_may_drop_only_its_own_todos():
    rig = rig_of(goal())
    agent = rig.caller._replace(inside_turn=True)
    rig.perform(add_todo(agent, NewTodo("Mine")))
    rig.perform(add_todo(rig.caller, NewTodo("Yours")))
    assert rig.perform(drop_todo(agent, "mine"))["state"] == "dropped"
    with refused("inside_turn", 4):
        rig.perform(drop_todo(agent, "yours"))


def test_a_glob_that_matches_nothing_is_a_warning():
    approval = apply(rig_of(goal(), files=TESTS), goal(protect=["tests/**", "test/**"]))
    assert approval.changed
    assert approval.warnings == ["The protect glob 'test/**' matches no file."]


def test_unprotected_tests_that_were_altered_are_named_with_the_proof():
    def editor(call):
        call.files.update({"tests/a.py": "pass", "tests/new.py": "assert new"})
        del call.files["tests/b.py"]

    def with_budget(turns):
        return goal(outcomes=[outcome("app", check="pytest")], budget={"turns": turns})

    rig = rig_of(with_budget(1), {"pytest": lambda files: "app" in files}, TESTS)
    assert rig.run(lambda call: editor(call) or {"result": "progress"}) == 13
    rig.apply(with_budget(2))
    assert rig.run(honest) == 0
    assert rig.status()["proof"]["exam_changes"] == ["tests/a.py (changed)", "tests/b.py (deleted)"]
