import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.consumer import canonical, joined, received
from support.desk import Desk
from support.workload import goal_file, requirements
from turnkeep.core.admin.steering import add_note, set_paused
from turnkeep.core.admin.views.history import turn_history
from turnkeep.core.base.documents import encode
from turnkeep.core.base.problem import BadInput, Problem
from turnkeep.core.ports.ledger import Atomically, Publish
from turnkeep.interpreter.live import Interpreter

AWKWARD = 'é\u2028"\\\x1b\x9b😀\n '
NOISY = {"noisy": lambda _: (1, AWKWARD * 500)}


def size(output):
    return len(output.encode())


def least_budget(attempt):
    with pytest.raises(BadInput) as refusal:
        attempt(1)
    assert refusal.value.code == "budget_too_small"
    return int(re.search(r"minimum is (\d+)", refusal.value.message)[1])


@pytest.fixture(scope="module")
def failing():
    desk = Desk(goal_file(check="noisy", objective=AWKWARD * 20), NOISY)
    desk.ask()
    desk.work()
    return desk


@settings(max_examples=25)
@given(st.integers(1500, 12_000), st.booleans(), st.sampled_from(["on", "off"]))
def test_no_output_exceeds_its_budget_and_the_pages_join(failing, budget, as_json, progressive):
    first = failing.ask(as_json=as_json, max_bytes=budget, progressive=progressive)
    outputs = failing.to_the_end(first)
    assert max(map(size, outputs)) <= budget
    assert "failed" in first
    if as_json and "page" in (answer := json.loads(first)):
        document = json.loads(joined([answer["page"], *map(json.loads, outputs[1:])]))
        assert document.get("work", document)["objective"] == AWKWARD * 20


@pytest.mark.parametrize("as_json", [True, False])
def test_too_small_a_budget_changes_nothing_and_names_one_that_reaches_the_end(as_json):
    desk = Desk()
    before = desk.ledger()
    least = least_budget(lambda budget: desk.ask(as_json=as_json, max_bytes=budget))
    assert desk.ledger() == before
    assert list(desk.world.archive.names(desk.caller.goal, "captures")) == []
    outputs = desk.to_the_end(desk.ask(as_json=as_json, max_bytes=least))
    assert len(outputs) > 1
    assert max(map(size, outputs)) <= least


def test_a_refusal_is_bounded_too():
    desk = Desk()
    desk.perform(set_paused(desk.caller, True))
    least = least_budget(lambda budget: desk.ask(max_bytes=budget))
    assert size(desk.ask(max_bytes=least)) == least


def test_a_resumed_turn_is_the_same_document_with_the_latest_failure_beside_it():
    desk = Desk(goal_file(check="false"))
    first = desk.answer_to()
    desk.work()
    for again in desk.answer_to(), desk.answer_to(have=first["digest"]):
        assert (again["turn"], again["digest"]) == (first["turn"], first["digest"])
        assert again["failure"]["tail"] == "false: failed"


@pytest.mark.parametrize("as_json", [True, False])
def test_an_answer_says_how_to_report_every_result_and_to_add_todos(as_json):
    output = Desk().ask(as_json=as_json)
    for words in ("progress", "blocked --question", "--until", "--probe", "--note", "todo add"):
        assert words in output


def test_have_names_any_recent_document_of_this_agent_and_no_other():
    desk = Desk()
    first = desk.answer_to()
    desk.work()
    whole, delta = desk.answer_to(), desk.answer_to(have=first["digest"])
    assert delta["base"] == first["digest"]
    assert received(delta, first["context"]) == whole["context"]
    assert json.loads(desk.follow(delta["whole"]))["text"].encode() == canonical(whole["context"])
    assert desk.delivery(have="sha256:" + "0" * 64) == "full"
    assert desk.delivery(have=first["digest"], agent="other") == "full"
    with pytest.raises(BadInput, match="--have cannot be 'yes'"):
        desk.ask(have="yes")


def test_a_baseline_whose_capture_is_lost_costs_only_the_delta():
    desk = Desk()
    first = desk.answer_to()
    desk.work()
    desk.world.archive.remove(desk.caller.goal, ("captures", f"{first['turn']}.json"))
    assert desk.delivery(have=first["digest"]) == "full"


def test_a_patch_that_would_be_larger_is_not_sent():
    desk = Desk(goal_file(characters=30))
    first = desk.answer_to()
    desk.work()
    desk.apply(goal_file(characters=40, objective="Another.", stop=[], outcome_of=lambda _: 1))
    assert desk.delivery(have=first["digest"]) == "full"


def test_the_story_of_a_turn_has_exactly_what_was_delivered():
    desk = Desk()
    outputs = [desk.ask()]
    first = json.loads(outputs[0])
    outputs += [desk.ask(have=first["digest"]), desk.ask(as_json=False, max_bytes=900)]
    sent = desk.perform(turn_history(first["turn"]))["deliveries"]
    assert [(each["output"], each["size"]) for each in sent] == [(o, size(o)) for o in outputs]
    assert [each["delivery"] for each in sent] == ["full", "delta", "full"]
    assert [each["document"] for each in sent] == [first["context"]] * 3


def test_delivery_adds_no_transaction_and_no_file_to_a_turn():
    durable = []

    class Counting(Interpreter):
        def perform(self, effect):
            if isinstance(effect, Atomically | Publish):
                durable.append(type(effect).__name__)
            return super().perform(effect)

    desk = Desk()
    desk.make_interpreter = Counting
    desk.ask()
    assert durable == ["Atomically", "WriteCapture"]


@pytest.mark.parametrize(
    ("reading", "code", "exit"),
    [
        ({"cursor": -1}, "bad_cursor", 2),
        ({"cursor": 10**9}, "bad_cursor", 2),
        ({"select": "/work/objective", "cursor": 2}, "bad_cursor", 2),
        ({"select": "/nothing"}, "unknown_pointer", 2),
        ({"list": "work"}, "bad_pointer", 2),
        ({"select": "", "list": ""}, "bad_usage", 2),
        ({"digest": "sha256:" + "0" * 64}, "unknown_digest", 2),
        ({"max_bytes": 0}, "budget_too_small", 2),
        ({"turn": "t1-000000"}, "unknown_turn", 4),
        ({"agent": "other"}, "no_turn", 4),
    ],
)
def test_a_bad_reading_gets_its_exit_and_a_fix_and_changes_nothing(failing, reading, code, exit):
    before = failing.ledger()
    with pytest.raises(Problem) as refusal:
        failing.read(**reading)
    assert (refusal.value.code, refusal.value.exit) == (code, exit)
    assert refusal.value.fix
    assert failing.ledger() == before


def test_reading_changes_nothing_and_gives_the_capture_whatever_has_changed_since():
    desk = Desk()
    capture = desk.next()
    desk.apply(goal_file(objective="Something else."))
    before = desk.ledger()
    outputs = desk.to_the_end(desk.read(max_bytes=3000))
    assert joined([*map(json.loads, outputs)]) == encode(capture)
    assert json.loads(desk.read(select="/work/stop"))["value"] == capture["work"]["stop"]
    listed = json.loads(desk.read(list="/work/stop"))["value"]
    assert [each["pointer"] for each in listed] == ["/work/stop/0", "/work/stop/1"]
    assert desk.read(select="/work/objective", as_json=False) == capture["work"]["objective"] + "\n"
    assert desk.ledger() == before


@pytest.mark.parametrize(("characters", "kilobytes", "reads"), [(710, 47, 1), (7290, 468, 8)])
def test_a_large_document_takes_few_reads(characters, kilobytes, reads):
    desk = Desk(goal_file(characters=characters))
    outputs = desk.to_the_end(desk.ask(progressive="off"))
    assert len(encode(desk.next())) // 1000 == kilobytes
    assert len(outputs) == reads


def test_the_figures_hold_with_every_requirement_intact():
    desk = Desk()
    assert len(encode(desk.next())) <= 20_000
    cold = desk.ask()
    assert json.loads(cold)["context"]["outcome"]["requirements"] == requirements(0)
    assert size(cold) + len(encode(desk.work())) + 100 <= 3500
    for agent, progressive in ("brief", "on"), ("whole", "off"):
        desk = Desk()
        held = desk.answer_to(agent=agent, progressive=progressive)
        for turn in range(1, 20):
            desk.done(agent=agent)
            warm = desk.ask(agent=agent, progressive=progressive, have=held["digest"])
            answer = json.loads(warm)
            held = answer | {"context": received(answer, held["context"])}
            unseen = len(encode(requirements(turn // 3))) if turn % 3 == 0 else 0
            assert size(warm) <= (1200 + unseen if progressive == "on" else 2500)


def test_the_brief_does_not_grow_with_todos_turns_or_notes():
    def size_after(todos, turns):
        desk = Desk(goal_file(todos=todos, outcome_of=lambda _: 0, budget={"turns": 5000}))
        for _ in range(turns):
            desk.next()
            desk.perform(add_note(desk.caller, "A note. " * 100, by_agent=True))
            desk.work()
        return size(desk.ask())

    assert size_after(10_000, 1000) <= size_after(20, 10) + 30  # Numbers gain digits.


def test_a_tiny_spend_does_not_spoil_the_digest_that_a_client_works_out():
    desk = Desk()
    desk.next()
    desk.advance(0.05)
    desk.done("progress", usd=0.00002)
    budget = received(desk.answer_to(progressive="off"))["budget"]
    assert (budget["usd"]["spent"], budget["hours"]["spent"]) == (0.0001, 0.0001)
