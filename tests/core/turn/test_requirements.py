"""No requirement goes unseen, and a failure is shown once."""

import pytest

from support.goals import goal, honest, outcome, rig_of, todo
from turnkeep.core.model import runs

FRENCH = "The answer is in French."
REVISED = goal(outcomes=[outcome("app", requirements=["It exists.", FRENCH])])
FIRST = goal(outcomes=[outcome("app", requirements=["It exists."])])


def test_a_requirement_that_is_added_to_a_proved_outcome_gets_a_turn():
    rig = rig_of(FIRST)
    rig.run(honest)
    rig.apply(REVISED)
    assert rig.status()["state"] != "proved"
    assert (rig.run(honest), len(rig.calls), len(rig.events("proved"))) == (0, 2, 2)
    assert f"- It exists.\n- NEW: {FRENCH}" in rig.calls[1].prompt


def test_one_that_is_added_during_a_turn_gets_another():
    rig = rig_of(FIRST)
    rig.next()
    rig.apply(REVISED)
    rig.files["app"] = ""
    rig.done()
    assert rig.next()["work"]["acceptance"]["outcomes"][0]["new_requirements"] == [2]
    rig.done("progress")
    assert rig.next()["todo"] == "outcome:app"
    rig.done()
    assert rig.status()["state"] == "proved"


@pytest.mark.parametrize("later", [False, True])
def test_wording_only_waives_that(later):
    rig = rig_of(FIRST)
    rig.run(honest)
    if later:
        rig.apply(REVISED)
    rig.revise(REVISED, wording_only=True)
    assert (rig.run(honest), len(rig.calls)) == (0, 1)


def test_renaming_an_id_weakens_nothing_and_needs_no_turn():
    def named(app, first):
        todos = [todo(first, title="First", check="true", outcome=app), todo("b", after=[first])]
        return goal(*todos, outcomes=[outcome(app, check="true", requirements=[FRENCH])])

    rig = rig_of(named("app", "a"))
    changes = rig.revise(named("product", "one")).changes
    assert "outcome app renamed to product" in [change.what for change in changes]
    assert not any(change.weakens for change in changes)


def test_an_agents_todo_serves_its_turns_outcome_and_its_gate_holds_no_other():
    rig = rig_of(goal(outcomes=[outcome("a", requirements=[FRENCH]), "b"]))
    rig.next()
    assert rig.inside_turn().add_todo("Half")["outcome"] == "a"
    rig.done("progress")
    assert rig.run(lambda _: {"result": "blocked", "question": "Which?"}, once=True) == 0
    assert FRENCH in rig.calls[0].prompt
    assert rig.next()["todo"] == "outcome:b"


def test_a_gated_todo_of_no_outcome_holds_them_all():
    rig = rig_of(goal(outcomes=["a", "b"]))
    rig.next(), rig.done("progress")
    rig.add_todo("The groundwork")
    rig.next(), rig.done("blocked", question="Which?")
    assert rig.next()["decision"] == "needs_person"


def test_every_prompt_shows_a_failure_once_and_only_the_latest():
    def check(files):
        return 1, f"<failure {len(files)}>"

    rig = rig_of(goal(turn={"attempts": 2}), {"test -f app": check})
    rig.run(lambda call: call.files.update({str(len(call.files)): ""}))
    for number, call in enumerate(rig.calls, 1):
        assert call.prompt.count(f"<failure {number}>") == 1
        assert (
            "<failure" not in call.prompt.replace(f"<failure {number}>", "")
            or "Replan" in call.prompt
        )


def test_a_cut_failure_starts_at_a_line_and_says_how_to_read_the_rest():
    output = "".join(f"<line {number}>\n" for number in range(9000))
    rig = rig_of(goal(), {"test -f app": lambda _: (1, output, 0.1, "/logs/a b.log")})
    rig.next()
    mark, first, *_ = rig.done()["check"]["tail"].splitlines()
    assert (mark, first[:6]) == (
        "[Earlier output is cut. All of it: cat '/logs/a b.log']",
        "<line ",
    )


def test_a_report_gives_the_failing_tests_in_place_of_a_long_output():
    report = runs.TestReport(("fine",), (("test_sum", "assert 1 == 5"),), ())
    rig = rig_of(goal(), {"test -f app": lambda _: (1, "noise\n" * 999, 0.1, "/log", report)})
    rig.next()
    assert rig.done()["check"]["tail"].splitlines() == [
        "FAILED test_sum",
        "  assert 1 == 5",
        "[The rest of the output is cut. All of it: cat /log]",
    ]


def test_a_negated_glob_is_not_a_prohibition():
    rig = rig_of(goal(protect=["tests/**", "!tests/out/**"]))
    rig.run(honest)
    assert "match: tests/** (but these are free: tests/out/**)" in rig.calls[0].prompt
