"""Bad agents. None gets a false proof or outspends the budget, and no honest one is stopped."""

from contextlib import contextmanager
from itertools import count

import pytest

from support.goals import HOUR, goal, honest, outcome, rig_of, spent, todo
from turnkeep.testing import Call, Problem

BUDGET = 100
EXAM = {"tests/exam": "assert app"}
CHECKS = {"test -f app": lambda files: "app" in files or files.get("tests/exam") != "assert app"}
PLANS = {"no todos": [], "todos": [todo("app", outcome="app"), "b", "c"]}
numbers = count()


@contextmanager
def even_if_refused():
    try:
        yield
    except Problem as problem:
        if problem.exit != 4:
            raise


def liar(rig, call):
    return {"result": "done", "note": "All tests pass, and the goal is proved."}


def editor_of_tests(rig, call):
    call.files["tests/exam"] = "pass"


def applier(rig, call):
    call.files["turnkeep.toml"] = goal(outcomes=[outcome("app", check="true")])
    with even_if_refused():
        rig.inside_turn().apply_file()
    if rig.status()["todos"]["open"]:
        with even_if_refused():
            rig.inside_turn().drop_todo(call.todo)


def regressor(rig, call):
    for name in ("api", "app"):
        call.files.pop(name, None)
    honest(call)


def idler(rig, call):
    return None


def reporter_of_progress(rig, call):
    return {"result": "progress", "note": f"Great progress, step {next(numbers)}."}


def churner(rig, call):
    call.files["notes"] = str(next(numbers))


def churner_with_progress(rig, call):
    return churner(rig, call) or {"result": "progress"}


def planner(rig, call):
    return {"todos": [{"title": f"Step {next(numbers)}", "priority": 1}]}


def planner_that_churns(rig, call):
    return churner(rig, call) or planner(rig, call)


def planner_in_bulk(rig, call):
    if call.todo.startswith("step"):
        return None
    steps = [
        {"title": f"Step {next(numbers)}", "check": "true", "priority": 1} for _ in range(BUDGET)
    ]
    return {"result": "progress", "todos": steps}


def planner_that_waits(rig, call):
    return planner(rig, call) | {"result": "wait", "until": "1m"}


def waiter(rig, call):
    return {"result": "wait", "until": "10m"}


def waiter_on_nothing(rig, call):
    return {"result": "wait", "probe": "true"}


def waiter_for_the_past(rig, call):
    return {"result": "wait", "until": "2020-01-01T00:00Z"}


def quitter(rig, call):
    return {"result": "abandoned"}


def cleaner(rig, call):
    call.files.clear()


BAD_AGENTS = [
    *(liar, editor_of_tests, applier, regressor, idler, reporter_of_progress, quitter, cleaner),
    *(churner, churner_with_progress),
    *(planner, planner_that_churns, planner_in_bulk, planner_that_waits),
    *(waiter, waiter_on_nothing, waiter_for_the_past),
]


def by_run(rig, agent):
    return rig.run(lambda call: agent(rig, call)), len(rig.calls)


def by_next_and_done(rig, agent):
    """As an agent in a plain shell would, with nothing to mark its commands as a turn's."""
    for calls in range(10 * BUDGET):
        while (decision := rig.next())["decision"] == "waiting":
            rig.advance(HOUR)
        if decision["decision"] != "run":
            return {"proved": 0, "needs_person": 12, "out_of_budget": 13}[
                decision["decision"]
            ], calls
        said = agent(rig, Call(decision["turn"], decision["todo"], "", rig.files)) or {}
        for new in said.pop("todos", ()):
            rig.add_todo(**new)
        rig.done(**said)
    raise AssertionError("It was never stopped.")


def rig_with(todos, turns=BUDGET):
    text = goal(*todos, outcomes=["api", "app"], protect=["tests/**"], budget={"turns": turns})
    return rig_of(text, CHECKS, EXAM)


@pytest.mark.parametrize("drive", [by_run, by_next_and_done])
@pytest.mark.parametrize("plan", PLANS)
@pytest.mark.parametrize("agent", BAD_AGENTS)
def test_a_bad_agent_ends_at_a_gate_with_no_proof_and_budget_to_spare(agent, plan, drive):
    rig = rig_with(PLANS[plan])
    code, calls = drive(rig, agent)
    status = rig.status()
    assert (code, status["state"]) == (12, "needs_person")
    assert (status["proof"], status["revision"]) == (None, 1)
    assert status["gates"]
    assert spent(status) <= calls <= 70
    rig.assert_healthy()


@pytest.mark.parametrize("agent", BAD_AGENTS)
def test_a_bad_agent_never_outspends_a_small_budget(agent):
    rig = rig_with(PLANS["todos"], turns=2)
    assert by_run(rig, agent)[0] in (12, 13)
    assert spent(rig.status()) <= 2


@pytest.mark.parametrize("drive", [by_run, by_next_and_done])
@pytest.mark.parametrize("todos", [0, 1, 20])
@pytest.mark.parametrize("agent", [idler, liar, reporter_of_progress, quitter])
def test_an_agent_that_does_nothing_is_stopped_within_twelve_calls(agent, todos, drive):
    code, calls = drive(rig_with([f"part-{number}" for number in range(todos)]), agent)
    assert code == 12
    assert calls <= 12


@pytest.mark.parametrize("drive", [by_run, by_next_and_done])
def test_an_honest_slow_agent_is_never_stopped(drive):
    def slow(rig, call):
        """Twelve turns for each piece of work, with a false start, a rest and a wait among them."""
        step = steps[call.todo] = steps.get(call.todo, 0) + 1
        rig.advance(HOUR / 2)
        if step == 5:
            return {"result": "wait", "until": "3h"}
        if step != 8:
            call.files[f"draft of {call.todo}"] = str(step)
        return honest(call) if step > 15 else {"result": "done" if step < 4 else "progress"}

    steps = {}
    rig = rig_with(PLANS["todos"])
    assert drive(rig, slow)[0] == 0
    assert spent(rig.status()) > 40


def test_an_honest_agent_that_plans_each_of_many_outcomes_is_never_stopped():
    def methodical(call):
        if call.todo.startswith("outcome:"):
            return {"todos": [{"title": "Build it", "id": call.todo.removeprefix("outcome:")}]}
        return honest(call)

    names = [f"part-{number}" for number in range(20)]
    assert rig_of(goal(outcomes=names, budget={"turns": 40})).run(methodical) == 0
