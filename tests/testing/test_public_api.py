"""`turnkeep.testing`, used as a user's own test would use it."""

import textwrap

import pytest

import turnkeep.testing
from turnkeep.testing import Call, Problem, Simulation

GOAL = """
objective = "The app works."

[[outcome]]
id = "app"
check = "pytest"
"""
CHECKS = {"pytest": lambda files: "app.py" in files or (1, "no module named app")}


def test_the_example_in_its_docstring_runs():
    example = textwrap.dedent(turnkeep.testing.__doc__.split("\n\n")[1])
    assert "assert" in example
    exec(example, {"Simulation": Simulation, "GOAL": GOAL})


def test_an_agent_gets_a_call_with_the_brief_and_the_tree():
    simulation = Simulation(GOAL, CHECKS, {"README": "Hello."})
    assert simulation.run(lambda call: call.files.update({"app.py": ""})) == 0
    (call,) = simulation.calls
    assert isinstance(call, Call)
    assert (call.todo, call.files["README"]) == ("outcome:app", "Hello.")
    assert "no module named app" in call.prompt


def test_turns_can_be_taken_a_step_at_a_time():
    simulation = Simulation(GOAL, CHECKS)
    simulation.next()
    simulation.done("wait", until="2h")
    assert simulation.next()["decision"] == "waiting"
    simulation.advance(7200)
    simulation.next()
    simulation.done("blocked", question="Which name?")
    simulation.answer(simulation.status()["gates"][0]["id"], "app.py")
    assert simulation.next()["work"]["answers"][0]["answer"] == "app.py"
    simulation.files["app.py"] = ""
    assert simulation.done()["result"] == "done"
    assert simulation.next()["decision"] == "proved"


def test_a_revision_keeps_the_goal_that_was_given_no_id():
    simulation = Simulation(GOAL, CHECKS)
    name = simulation.status()["goal"]
    simulation.apply(f"{GOAL}\n[budget]\nturns = 3  # for {name}")
    assert (simulation.status()["goal"], simulation.status()["revision"]) == (name, 2)


def test_a_refusal_is_a_problem_with_the_commands_exit():
    with pytest.raises(Problem) as caught:
        Simulation(GOAL).done()
    assert (caught.value.code, caught.value.exit) == ("identity_required", 4)


def test_simulations_share_nothing():
    files = {"README": "Hello."}
    one, other = Simulation(GOAL, CHECKS, files), Simulation(GOAL, CHECKS, files)
    one.run(lambda call: call.files.update({"app.py": ""}))
    assert (other.status()["state"], files) == ("ready", {"README": "Hello."})
