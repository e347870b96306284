"""A check that cannot work costs one host call, and what a check writes is not the agent's."""

from itertools import count

import pytest

from support.goals import goal, honest, outcome, rig_of, spent, todo

NO_PYTEST = (1, "/usr/bin/python3: No module named pytest\n")
CANNOT_RUN = [
    NO_PYTEST,
    (127, "/bin/sh: 1: .venv/bin/pytest: not found\n"),
    (2, "/bin/sh: 1: .: cannot open .venv/bin/activate: No such file\n"),
    (1, "/bin/sh: line 1: .venv/bin/activate: No such file or directory\n"),
    (2, "python: can't open file '/p/check.py': [Errno 2] No such file or directory\n"),
    (
        2,
        "make: pytest: No such file or directory\nmake: *** [Makefile:2: test] Error 127\n",
    ),
    (2, "make: *** No rule to make target 'test'.  Stop.\n"),
    (
        1,
        'npm error Missing script: "test"\nnpm error\nnpm error See:\nnpm error   npm run\n',
    ),
    (126, ""),
]
MERELY_FAILS = [
    (2, "E   ModuleNotFoundError: No module named 'export'\n1 error in 0.1s\n"),
    (1, "/bin/sh: 1: helper: not found\nFAILED test_a\nFAILED test_b\n2 failed\n"),
    (2, "/bin/sh: 1: cannot open result.txt: No such file\n"),
    (2, "make: *** No rule to make target 'new.c', needed by 'app'.  Stop.\n"),
    (None, ""),
]


def churn(call):
    call.files["work"] = call.files.get("work", "") + "x"


def rig_checked_by(answer, *todos):
    text = goal(*todos, outcomes=[outcome("app", check="check")], budget={"turns": 2})
    return rig_of(text, {"check": lambda _: answer})


@pytest.mark.parametrize("answer", CANNOT_RUN)
def test_a_check_that_cannot_run_is_a_gate_with_its_output_after_one_call(answer):
    rig = rig_checked_by(answer)
    assert (rig.run(churn), len(rig.calls)) == (12, 1)
    assert answer[1].strip() in rig.status()["gates"][0]["question"]


@pytest.mark.parametrize("answer", MERELY_FAILS)
def test_a_check_that_runs_and_fails_gets_its_attempts(answer):
    rig = rig_checked_by(answer)
    assert (rig.run(churn), len(rig.calls)) == (13, 6)


def test_one_missing_runner_costs_one_call_however_many_todos_need_it():
    todos = [todo(name, check=f"python -m pytest {name}") for name in "abc"]
    rig = rig_of(goal(*todos), {each["check"]: lambda _: NO_PYTEST for each in todos})
    assert (rig.run(churn), len(rig.calls)) == (12, 1)


def test_one_todos_mistyped_check_holds_no_other_todo():
    rig = rig_of(goal(todo("a", check="tset"), "b"))
    assert rig.run(honest) == 12
    assert [call.todo for call in rig.calls] == ["a", "b"]


def test_an_agent_may_build_the_program_that_the_check_runs():
    def built(files):
        return len(files.get("work", "")) > 2 or (127, "/bin/sh: 1: ./app: not found")

    def build(call):
        churn(call)
        return {"result": "done" if len(call.files["work"]) > 2 else "progress"}

    rig = rig_of(goal(outcomes=[outcome("app", check="./app")]), {"./app": built})
    assert (rig.run(build), len(rig.calls)) == (0, 3)


def test_an_agent_that_broke_the_check_may_mend_it():
    def check(files):
        return "app" in files if "runner" in files else NO_PYTEST

    def agent(call):
        call.files["app"] = ""
        if call.files.pop("runner", None) is None:
            call.files["runner"] = ""

    rig = rig_of(goal(), {"test -f app": check}, {"runner": ""})
    assert (rig.run(agent), len(rig.calls), spent(rig.status())) == (0, 2, 1)


def writing(path):
    runs = count()
    return {"test -f app": lambda files: files.update({path: str(next(runs))}) or "app" in files}


@pytest.mark.parametrize("todos", [[], ["app"]])
def test_a_checks_own_output_under_a_protected_path_is_no_breach(todos):
    rig = rig_of(goal(*todos, protect=["tests/**"]), writing("tests/last-run.txt"), {"tests/a": ""})
    assert (rig.run(honest), len(rig.calls)) == (0, 1)


@pytest.mark.parametrize("path", ["tests/a", "tests/conftest.py"])
def test_a_check_that_rewrites_the_exam_once_an_agent_has_worked_is_a_gate(path):
    rig = rig_of(goal("app", protect=["tests/**"]), writing(path), {"tests/a": ""})
    assert (rig.run(honest), len(rig.calls)) == (12, 1)
    assert path in rig.status()["gates"][0]["question"]


def test_a_checks_output_does_not_hide_an_idle_agent():
    rig = rig_of(goal(turn={"attempts": 1}), writing("report.txt"))
    assert rig.run(lambda _: {"result": "progress"}) == 12
    assert len(rig.calls) == 3
