"""The guard's order, and which work it picks."""

from support.goals import HOUR, goal, honest, rig_of, spent, take_turn, todo

ONE_TURN = {"turns": 1, "window": {"hours": 5, "turns": 1}}


def verdict(rig):
    return rig.should_run()["decision"]


def test_a_pause_comes_before_an_open_turn_and_a_proof():
    working, proved = rig_of(goal("one")), rig_of(goal(), files={"app": ""})
    assert (working.next()["decision"], proved.next()["decision"]) == ("run", "proved")
    for rig in (working, proved):
        rig.pause()
        assert rig.next()["decision"] == "paused"


def test_an_open_turn_comes_before_a_proof_and_the_budget():
    rig = rig_of(goal(budget=ONE_TURN))
    turn = rig.next()["turn"]
    rig.files["app"] = "made"
    rig.advance(HOUR)
    assert rig.next("other")["decision"] == "proved"
    assert rig.next()["turn"] == turn


def test_verification_and_the_proof_come_before_a_gate_and_the_budget():
    rig = rig_of(goal(budget=ONE_TURN))
    rig.next()
    rig.files["draft"] = ""
    rig.done("blocked", question="Which colour?")
    assert rig.next()["decision"] == "needs_person"
    rig.files["app"] = "made by hand"
    assert verdict(rig) == "ready"
    assert rig.next()["decision"] == "proved"
    assert rig.status()["gates"] == []


def test_a_wait_comes_before_the_budget_and_that_before_the_window():
    rig = rig_of(goal("one", budget=ONE_TURN))
    rig.next()
    rig.files["draft"] = ""
    rig.done("wait", until="1h")
    assert "is waiting" in rig.next()["reason"]
    rig.advance(HOUR)
    assert rig.next()["decision"] == "out_of_budget"
    rig.apply(goal("one", budget=ONE_TURN | {"turns": 2}))
    assert "window is full" in rig.next()["reason"]
    rig.advance(4 * HOUR)
    assert rig.next()["todo"] == "one"


def test_the_best_ready_todo_is_by_priority_then_file_order_after_its_dependencies():
    rig = rig_of(
        goal(
            todo("last", priority=-1),
            "z",
            "app",
            todo("urgent-but-later", priority=9, after=["z", "high"]),
            todo("high", priority=2),
        )
    )
    assert rig.run(honest) == 0
    assert [call.todo for call in rig.calls] == ["high", "z", "urgent-but-later", "app", "last"]


def test_a_dropped_todo_holds_nothing_back():
    rig = rig_of(goal("first", todo("then", after=["first"])))
    rig.drop_todo("first")
    assert rig.next()["todo"] == "then"


def test_a_goal_with_no_todos_runs_on_its_outcomes():
    rig = rig_of(goal(outcomes=["api", "app"]))
    assert rig.run(honest) == 0
    assert [call.todo for call in rig.calls] == ["outcome:api", "outcome:app"]
    assert "test -f api: failed" in rig.calls[0].prompt


def test_a_goal_that_is_already_met_spends_nothing():
    rig = rig_of(goal(), files={"app": ""})
    assert rig.run(honest) == 0
    assert (rig.calls, spent(rig.status()), rig.status()["state"]) == ([], 0, "proved")


def test_status_and_should_run_neither_verify_nor_probe_nor_write():
    unverified, probing = rig_of(goal()), rig_of(goal("one"))
    probing.next()
    probing.done("wait", probe="true")
    probing.advance(HOUR)
    for rig, expected in (unverified, "ready"), (probing, "waiting"):
        before = rig.ledger()
        assert verdict(rig) == rig.status()["state"] == expected
        assert (rig.world.shell.ran, rig.ledger()) == ([], before)


def test_spent_and_reserved_turns_never_exceed_the_limit(on_store):
    rig = on_store(goal("a", "b", "c", "d", budget={"turns": 3}))
    take_turn(rig)
    assert [rig.next(agent)["decision"] for agent in "xyz"] == ["run", "run", "waiting"]
    assert rig.status()["budget"]["turns"] == {"limit": 3, "spent": 1, "reserved": 2}
    rig.done("blocked", agent="x", question="May I?")
    assert rig.next("z")["todo"] == "d"


def test_work_that_is_set_aside_needs_a_person():
    rig = rig_of(goal(todo("sign", owner="person"), todo("app", after=["sign"])))
    assert (rig.run(honest), rig.calls) == (12, [])
