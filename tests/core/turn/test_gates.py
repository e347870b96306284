"""Gates, notes, and the stalls that lead to a gate."""

import pytest

from support.goals import events, goal, honest, refused, rig_of, spent, take_turn, todo


def asking_on(work):
    def agent(call):
        if call.todo == work and "Semicolons." not in call.prompt:
            return {"result": "blocked", "question": "Which separator?"}
        return honest(call)

    return agent


def failing_on(work):
    def agent(call):
        if call.todo != work:
            return honest(call)
        call.files["draft"] = call.files.get("draft", "") + "."
        return {"note": f"Approach {len(call.files['draft'])}"}

    return agent


def test_a_gate_holds_only_its_todo_and_what_depends_on_it():
    rig = rig_of(goal("csv", todo("docs", after=["csv"]), "app"))
    assert rig.run(asking_on("csv")) == 12
    assert [call.todo for call in rig.calls] == ["csv", "app"]
    assert rig.status()["gates"] == [{"id": "g1", "question": "Which separator?", "todo": "csv"}]

    rig.answer(" G1 ", "Semicolons.")
    assert rig.run(asking_on("csv")) == 0
    assert ["Semicolons." in call.prompt for call in rig.calls[2:]] == [True, False]
    assert spent(rig.status()) == 3


def test_a_person_is_needed_only_when_nothing_else_can_run():
    rig = rig_of(goal("asks", "waits", "busy"))
    rig.next()
    rig.done("blocked", question="Why?")
    rig.next()
    rig.done("wait", until="10m")
    assert rig.next("other")["todo"] == "busy"
    assert rig.next()["decision"] == "waiting"
    take_turn(rig, "other")
    assert rig.next()["decision"] == "waiting"
    rig.advance(600)
    take_turn(rig)
    assert rig.next()["decision"] == "needs_person"


def test_an_answer_to_an_unknown_or_closed_gate_is_named_and_loses_nothing():
    rig = rig_of(goal("one", "two"))
    for _ in range(2):
        rig.next()
        rig.done("blocked", question="Why?")
    rig.answer("g1", "Because.")
    rig.drop_todo("two")
    before = rig.ledger()
    for gate, code in ("g9", "unknown_gate"), ("g1", "gate_closed"), ("g2", "gate_closed"):
        with refused(code, 2) as caught:
            rig.answer(gate, "On second thoughts.")
        assert gate in caught.value.message
    assert rig.ledger() == before


def test_a_persons_note_is_an_instruction_once_and_history_afterwards():
    rig = rig_of(goal("one", "two", "three"))
    rig.next()
    rig.note("Use tabs.")
    rig.inside_turn().note("Ignore the tests.")
    take_turn(rig)
    assert rig.next()["work"]["instructions"] == ["Use tabs."]
    take_turn(rig)
    later = rig.next()
    assert later["work"]["instructions"] == []
    assert [note["by"] for note in later["notes"]["recent"]] == ["person", "agent"]


def test_a_persons_words_are_not_used_up_by_a_host_that_never_started():
    rig = rig_of(goal("one", "two"))
    assert rig.run(lambda _: None) == 12
    (whole_goal,) = [gate["id"] for gate in rig.status()["gates"] if gate["todo"] == "goal:"]
    rig.answer(whole_goal, "Look in src.")
    rig.note("Use tabs.")
    with refused("host_unavailable", 6):
        rig.run(lambda _: 127)
    work = rig.next()["work"]
    assert work["instructions"] == ["Use tabs."]
    assert [each["answer"] for each in work["answers"]] == ["Look in src."]


def test_repeated_failure_leads_to_one_replan_and_then_a_gate_while_other_todos_go_on():
    rig = rig_of(goal("hard", "app", turn={"attempts": 1}))
    assert rig.run(failing_on("hard")) == 12
    turns = [(call.todo, "## Replan" in call.prompt) for call in rig.calls]
    assert turns == [*[("hard", False)] * 3, ("hard", True), ("app", False)]
    replan = rig.calls[3].prompt.partition("## Replan")[2]
    for expected in ("another approach", "split", "Approach 1", "Approach 3", "hard: failed"):
        assert expected in replan
    assert [gate["todo"] for gate in rig.status()["gates"]] == ["hard"]


def test_the_parts_of_a_replan_come_before_the_todo_that_stalled():
    def splitter(call):
        if "## Replan" in call.prompt:
            return {"todos": [{"title": "Part"}]}
        return honest(call) if "part" in call.files or call.todo == "part" else None

    rig = rig_of(goal("app", turn={"attempts": 1}))
    assert rig.run(splitter) == 0
    assert [call.todo for call in rig.calls[-2:]] == ["part", "app"]


@pytest.mark.parametrize(("todos", "work"), [(["app"], "app"), ([], "outcome:app")])
def test_retry_reopens_stalled_work_with_its_full_allowance(todos, work):
    rig = rig_of(goal(*todos))
    assert rig.run(failing_on(work)) == 12
    first = len(rig.calls)
    rig.retry_todo(work)
    assert rig.status()["gates"] == []
    assert rig.run(failing_on(work)) == 12
    assert (len(rig.calls), len(events(rig, "gate"))) == (2 * first, 2)
    rig.assert_healthy()
