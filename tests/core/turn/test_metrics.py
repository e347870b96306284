"""Measured goals."""

import pytest

from support.goals import events, goal, outcome, rig_of, todo

P95 = {"name": "p95", "direction": "lower", "target": 200}
FAST = outcome("fast", check="bench", metric=P95)


def measured(*todos, outcomes=(FAST,), files=None, **keys):
    def bench(files):
        return int(files.get("exit", 0)), f"p95: {files['p95']} ms"

    text = goal(*todos, outcomes=outcomes, **keys)
    return rig_of(text, {"bench": bench}, {"p95": "900"} | (files or {}))


def try_value(rig, value, note="", result="progress"):
    turn = rig.next()["turn"]
    rig.files["p95"] = str(value)
    rig.done(result, note=note)
    return turn


def shown(rig):
    return rig.next()["work"]["measurements"]["fast"]


def test_the_brief_carries_the_best_what_made_it_and_the_worse_attempts_since():
    rig = measured(turn={"commit": True})
    rig.world.tree.committed = {"p95": "900"}
    try_value(rig, 950, "Threads.")
    best = try_value(rig, 400, "An index.")
    try_value(rig, 450, "A cache.")
    rig.run(lambda call: call.files.update(p95="200"))
    prompt = rig.calls[0].prompt.partition("## Measurements")[2].partition("\n\n")[0]
    assert f"400 (commit-{best}) An index." in prompt
    assert "450" in prompt
    assert "A cache." in prompt
    assert "Threads." not in prompt
    assert rig.status()["state"] == "proved"
    values = [each.value for each in rig.records("measurements")]
    assert list(dict.fromkeys(values)) == [900, 950, 400, 450, 200]


def test_a_value_that_a_todos_turn_left_is_credited_to_that_turn():
    rig = measured(todo("index", check=None))
    turn = try_value(rig, 400, "An index.", "done")
    assert shown(rig)["best"] == {"value": 400, "turn": turn, "note": "An index."}


def test_a_luckier_measurement_of_the_same_tree_is_still_that_turns():
    noise = iter([900, 400, 399, 450, 451])
    checks = {"bench": lambda _: (0, f"p95={next(noise)}")}
    rig = rig_of(goal(outcomes=[FAST, "app"]), checks)
    best = try_value(rig, "index")
    worse = try_value(rig, "cache")
    assert shown(rig) == {
        "best": {"value": 399, "turn": best},
        "since": [{"value": 450, "turn": worse}],
    }


@pytest.mark.parametrize("value", ["", "nan", "inf", "-inf", "1e999", "201", "1,100"])
def test_a_missing_non_finite_or_short_value_is_a_failure(value):
    rig = measured(files={"p95": value})
    rig.next()
    assert "p95" in rig.done()["check"]["summary"]


def test_higher_can_be_better():
    rig = measured(outcomes=[FAST | {"metric": P95 | {"direction": "higher", "target": 1000}}])
    try_value(rig, 100)
    assert shown(rig)["best"]["value"] == 900
    try_value(rig, 1000)
    assert rig.next()["decision"] == "proved"


def test_a_value_from_a_check_that_failed_is_kept_but_is_not_the_best():
    rig = measured()
    rig.next()
    rig.files["exit"] = "1"
    turn = try_value(rig, 5, "Skipped the work.")
    assert shown(rig) == {
        "best": {"value": 900},
        "since": [{"value": 5, "turn": turn, "note": "Skipped the work."}],
    }


def test_a_value_won_by_breaking_a_proved_outcome_is_not_the_best():
    rig = measured(outcomes=["app", FAST], files={"app": ""}, turn={"attempts": 1})
    rig.next()
    del rig.files["app"]
    try_value(rig, 300)
    assert shown(rig)["best"]["value"] == 900


def test_a_metric_that_improves_is_progress_for_as_long_as_it_takes():
    rig = measured(budget={"turns": 99})

    def tuner(call):
        call.files["p95"] = str(int(call.files["p95"]) - 20)
        return {"result": "progress"}

    assert rig.run(tuner) == 0
    assert (len(rig.calls), events(rig, "stall")) == (35, [])


def test_a_metric_that_improves_through_the_agents_own_todos_is_progress_too():
    rig = measured(budget={"turns": 99})

    def tuner(call):
        if call.todo == "outcome:fast":
            return {"todos": [{"title": "Tune it"}]}
        return call.files.update(p95=str(int(call.files["p95"]) - 20))

    assert rig.run(tuner) == 0
    assert events(rig, "stall") == []


def test_a_new_target_keeps_the_best_and_a_new_measure_does_not():
    rig = measured()
    try_value(rig, 400)
    rig.apply(goal(outcomes=[FAST | {"metric": P95 | {"target": 100}}]))
    assert rig.status()["outcomes"][0]["best"] == 400
    rig.apply(goal(outcomes=[FAST | {"metric": P95 | {"name": "p99"}}]))
    assert rig.status()["outcomes"][0]["best"] is None


@pytest.mark.parametrize("named", [{"outcome": "fast"}, {}])
def test_every_turn_on_a_todo_of_a_measured_outcome_is_measured(named):
    rig = measured(todo("tune", check=None, **named), todo("tidy", check=None, **named))
    best = try_value(rig, 500, "A cache.")
    worse = try_value(rig, 700, "Threads.", "done")
    assert shown(rig) == {
        "best": {"value": 500, "turn": best, "note": "A cache."},
        "since": [{"value": 700, "turn": worse, "note": "Threads."}],
    }
    rig.run(lambda call: call.files.update(p95="200"))
    assert "Best result" not in rig.calls[0].prompt


def test_a_metric_that_improves_on_a_persons_todo_is_progress():
    rig = measured(todo("tune", check=None, outcome="fast"), budget={"turns": 99})

    def tuner(call):
        call.files["p95"] = str(value := int(call.files["p95"]) - 20)
        return {"result": "progress" if value > 200 else "done"}

    assert rig.run(tuner) == 0
    assert (len(rig.calls), events(rig, "stall")) == (35, [])
