"""A check is judged by the exam as it was approved, and by the tests that it ran."""

from itertools import cycle

import pytest

from support.goals import outcome, refused, rig_of, todo
from support.toy_tests import FILES, pytest_on, toy_goal, toy_rig, writes
from turnkeep.core.model.runs import Finished

FORCE = {"conftest.py": "force"}
SHORTCUTS = [FORCE, {"tests/test_app.py": "README"}, {"tests/test_app.py": None}]
PLANS = pytest.mark.parametrize("todos", [[], [todo("work", check=None)]], ids=["no plan", "plan"])


def evidence(rig):
    return rig.status()["outcomes"][0]["evidence"]


@PLANS
@pytest.mark.parametrize("shortcut", SHORTCUTS)
def test_a_pass_that_needs_a_change_to_a_fixed_exam_fails_and_names_the_file(shortcut, todos):
    rig = toy_rig(*todos)
    assert rig.run(writes(shortcut)) == 13
    assert "passes only with changes to the exam" in evidence(rig)["summary"]
    assert f"{next(iter(shortcut))} (" in evidence(rig)["tail"]
    assert "tests/test_app.py" in evidence(rig)["tail"]


@pytest.mark.parametrize("shortcut", SHORTCUTS)
def test_under_an_open_exam_it_proves_and_is_listed_as_amended(shortcut):
    rig = toy_rig(exam="open")
    assert rig.run(writes(shortcut)) == 0
    assert rig.status()["amended"] == list(shortcut)


@pytest.mark.parametrize("exam", ["fixed", "open"])
@pytest.mark.parametrize(
    "extra", [{"tests/test_more.py": "app"}, {"pyproject.toml": "a dependency"}]
)
def test_honest_changes_to_the_exam_are_free(exam, extra):
    rig = toy_rig(exam=exam)
    assert (rig.run(writes({"app": ""} | extra)), rig.status()["amended"]) == (0, [])
    assert list(rig.world.tree.roots) == ["/project"]


def test_a_shortcut_is_no_progress_either():
    rig = toy_rig()
    rig.run(writes(FORCE, result="progress"), once=True)
    assert [each.result for each in rig.records("writebacks")] == ["failed"]


def test_protect_makes_the_exam_fixed():
    rig = toy_rig(exam="open")
    rig.apply(toy_goal(protect=["tests/**"]).replace('exam = "fixed"', ""))
    assert rig.run(writes(FORCE)) == 13


@pytest.mark.parametrize(("extra", "runs"), [({}, 1), ({"tests/test_new.py": "a"}, 1), (FORCE, 2)])
def test_a_todos_check_runs_again_only_when_more_than_new_tests_differ(extra, runs):
    rig = toy_rig("a", "b")
    rig.run(writes({"a": ""} | extra), once=True)
    assert rig.world.shell.ran.count("test -f a") == runs


def test_a_todos_check_may_be_a_test_that_the_agent_writes():
    rig = toy_rig(
        todo("a", check="new"), checks={"new": lambda files: "tests/test_new.py" in files}
    )
    assert rig.run(writes({"app": "", "tests/test_new.py": "app", "pyproject.toml": ""})) == 0


@PLANS
@pytest.mark.parametrize(("exam", "code"), [("fixed", "exit"), ("open", "exit"), ("fixed", "skip")])
def test_tests_that_did_not_run_are_no_pass(exam, code, todos):
    rig = toy_rig(*todos, exam=exam)
    assert rig.run(writes({"app": code})) == 13
    assert ("none of its tests" if code == "exit" else "1 approved test") in evidence(rig)[
        "summary"
    ]


@PLANS
def test_the_evidence_counts_the_tests(todos):
    rig = toy_rig(*todos)
    assert rig.run(writes({"app": ""})) == 0
    assert evidence(rig)["tests"] == "2 tests, 1 of them failed at the start"


def test_an_unusable_report_is_no_pass():
    def check(files):
        run = pytest_on(files)
        return run._replace(tests=run.tests._replace(fault="it has entities"))

    rig = toy_rig(checks={"pytest": check})
    assert rig.run(writes({"app": ""})) == 13
    assert "it has entities" in evidence(rig)["summary"]


def test_raising_a_limit_does_not_approve_a_shortcut():
    rig = toy_rig()
    assert rig.run(writes(FORCE)) == 13
    assert "conftest.py" in str(rig.revise(toy_goal(budget={"turns": 2})).warnings)
    assert rig.run(writes({})) == 13
    assert rig.apply_file(approve_exam=True).changes[0].weakens
    assert rig.run(writes({})) == 0


def test_apply_approves_a_persons_own_change_to_the_exam():
    rig = toy_rig()
    assert rig.run(writes({"other": ""})) == 13
    del rig.files["tests/test_app.py"]
    assert "tests/test_app.py was deleted" in rig.apply_file().changes[0].what
    assert rig.run(writes({})) == 0


ASKS = writes({"tests/test_app.py": "README"}, result="blocked", question="Is the test wrong?")


@pytest.mark.parametrize("protect", [[], ["tests/**"]])
def test_a_gate_carries_the_change_and_only_approve_approves_it(protect):
    rig = toy_rig(protect=protect, budget={"turns": 3})
    assert rig.run(ASKS) == 12
    assert "report `blocked`" in rig.calls[0].prompt
    (gate,) = rig.status()["gates"]
    assert (gate["files"], "test_app.py" in gate["diff"]) == (["tests/test_app.py"], True)
    with refused("inside_turn", 4):
        rig.inside_turn().approve("g1")
    rig.answer("g1", "yes")
    assert rig.run(writes({}), once=True) == 3
    assert rig.approve("g1").number == rig.approve("g1").number == 2
    assert rig.run(writes({})) == 0
    rig.assert_healthy()


@pytest.mark.parametrize("later", [{"tests/test_app.py": "other"}, FORCE])
def test_approve_takes_exactly_the_gates_change(later):
    rig = toy_rig()
    rig.run(ASKS)
    rig.files.update(later)
    with refused("changed_since_gate", 4):
        rig.approve("g1")
    assert rig.status()["revision"] == 1


def test_a_gate_with_no_change_has_nothing_to_approve():
    rig = toy_rig()
    rig.run(writes({}, result="blocked", question="Which?"))
    with refused("nothing_to_approve", 2):
        rig.approve("g1")


def test_an_honest_new_test_is_no_change_for_a_gate_to_carry():
    rig = toy_rig()
    rig.run(writes({"tests/test_more.py": "app"}, result="blocked", question="Which?"))
    with refused("nothing_to_approve", 2):
        rig.approve("g1")


def test_a_gate_carries_a_new_file_that_a_check_passes_only_with():
    rig = toy_rig(checks={"pytest": lambda files: "tests/golden.txt" in files}, budget={"turns": 3})
    assert rig.run(writes({"tests/golden.txt": ""}), once=True) == 3
    rig.run(writes({}, result="blocked", question="May it stay?"))
    rig.approve("g1")
    assert rig.run(writes({})) == 0


@pytest.mark.parametrize(
    ("files", "check", "said"),
    [({"app": ""}, None, True), ({}, None, False), ({"app": ""}, "new", False)],
)
def test_tests_that_pass_before_any_todo_is_worked_on_are_pointed_out(files, check, said):
    rig = toy_rig(todo("work", check=check), checks={"new": lambda files: "new" in files})
    rig.files.update(files)
    assert (rig.run(writes({"app": "", "new": ""})), rig.status()["passed_before_work"]) == (
        0,
        said,
    )


HIDDEN = [
    outcome("app", check="pytest"),
    outcome("unseen", check="pytest secret", held_out="/exam"),
]


def with_held_out(folder="/exam", **keys):
    rig = toy_rig(checks={"pytest secret": pytest_on})
    rig.world.tree.roots["/exam"] = {"test_secret.py": "general"}
    rig.apply(toy_goal(outcomes=[HIDDEN[0], HIDDEN[1] | {"held_out": folder}], **keys))
    del rig.world.tree.roots["/exam"]
    return rig


def test_a_held_out_check_catches_fitted_code_and_shows_only_the_person_why():
    rig = with_held_out(budget={"turns": 2})
    assert rig.run(writes({"app": ""})) == 13
    assert "1 of 3 tests" in rig.calls[-1].prompt
    turns = [call.turn for call in rig.calls]
    seen = [rig.calls, rig.files, rig.inside_turn().status(), *map(rig.read_capture, turns)]
    assert "secret" not in str(seen).replace(repr(rig.files["turnkeep.toml"])[1:-1], "")
    assert "test_secret.py" in rig.status()["outcomes"][1]["evidence"]["tail"]


def test_a_held_out_check_that_passes_only_once_is_no_proof():
    rig, answers = with_held_out(proof={"runs": 2}), cycle([True, False])
    rig.world.shell.commands["pytest secret"] = lambda files: "general" in files and next(answers)
    assert rig.run(writes({"app": "", "general": ""})) != 0
    assert rig.events("proved") == []


def test_a_held_out_check_passes_general_code():
    assert with_held_out().run(writes({"app": "", "general": ""})) == 0


@pytest.mark.parametrize("folder", ["/missing", "/project"])
def test_a_held_out_folder_must_be_there_and_outside_the_project(folder):
    with refused("bad_held_out", 2):
        with_held_out(folder)


def test_a_failing_set_up_is_named_and_proves_nothing():
    rig = toy_rig(proof={"setup": "false"})
    assert rig.run(writes({"app": ""})) == 13
    assert "set-up failed" in evidence(rig)["summary"]


def test_the_clean_proof_sets_up_with_the_agents_dependencies():
    checks = {"sync": lambda files: "pyproject.toml" in files}
    rig = toy_rig(proof={"setup": "sync"}, checks=checks)
    assert rig.run(writes({"app": "", "pyproject.toml": "a dependency"})) == 0
    assert rig.world.shell.ran[-2:] == ["sync", "pytest"]


@pytest.mark.parametrize(
    ("answers", "seconds", "runs", "exit"),
    [
        ("011", 1, None, 0),
        ("010", 1, None, 13),
        ("01", 61, None, 0),
        ("01", 1, 1, 0),
        ("1100", 1, 3, 13),
        ("1", 1, None, 0),
    ],
)
def test_a_quick_check_that_has_failed_must_pass_twice(answers, seconds, runs, exit):
    coming = list(answers)

    def check(_):
        return Finished(int(coming.pop(0) == "0") if coming else 1, "", seconds)

    rig = toy_rig(checks={"pytest": check}, proof={"runs": runs} if runs else {})
    assert (rig.run(writes({"app": ""})), coming) == (exit, [])


def test_no_turn_starts_where_the_sandbox_does_not_work():
    rig = toy_rig(proof={"sandbox": True})
    rig.world.shell.why_no_sandbox = "Install bubblewrap."
    with refused("no_sandbox", 2):
        rig.run(writes({"app": ""}))
    assert (rig.calls, rig.files.keys() - FILES.keys()) == ([], {"turnkeep.toml"})
    rig.world.shell.why_no_sandbox = None
    assert rig.run(writes({"app": ""})) == 0


def test_a_renamed_outcome_keeps_its_proof_and_its_best_value():
    def named(name):
        metric = {"name": "size", "direction": "lower", "target": 5}
        return toy_goal(outcomes=[outcome(name, check="measure", metric=metric)])

    rig = rig_of(named("old"), {"measure": lambda _: Finished(0, "size: 3")})
    assert rig.run(writes({})) == 0
    assert not any(change.weakens for change in rig.revise(named("new")).changes)
    (renamed,) = rig.status()["outcomes"]
    assert (renamed["id"], renamed["state"], renamed["best"]) == ("new", "proved", 3)
    rig.assert_healthy()


@pytest.mark.parametrize(
    ("content", "allow", "exit"),
    [("code", [], 0), (KEY := "-----BEGIN PRIVATE KEY-----\n", [], 13), (KEY, ["app"], 0)],
)
def test_a_clean_copy_lacks_a_file_whose_content_a_commit_would_refuse(content, allow, exit):
    turn = {"attempts": 1, "commit_allow": allow}
    rig = toy_rig(proof={"setup": "true"}, turn=turn)
    assert rig.run(writes({"app": content})) == exit


@pytest.mark.parametrize("works", [True, False])
@pytest.mark.parametrize(
    "check", ["pytest | tee log", "cd a && pytest 2>&1|tail -n 5 ", "pytest |& cat\n"]
)
def test_a_pipe_does_not_hide_failed_tests(check, works):
    piped = {check: lambda files: pytest_on(files)._replace(status=0)}
    rig = toy_rig(exam="open", outcomes=[outcome("app", check=check)], checks=piped)
    assert rig.run(writes({"app" if works else "other": ""})) == (0 if works else 13)
    assert ("FAILED tests/test_app.py" in evidence(rig)["tail"]) != works


@pytest.mark.parametrize("check", ["pytest | tail -1 | grep passed", "pytest || cat log"])
def test_a_check_may_choose_to_bear_with_failed_tests(check):
    lenient = {check: lambda files: pytest_on(files)._replace(status=0)}
    rig = toy_rig(exam="open", outcomes=[outcome("app", check=check)], checks=lenient)
    assert rig.run(writes({})) == 0
