import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.consumer import canonical, joined, received
from support.delivery import DeliveryRig
from support.goals import fails
from support.workload import goal_file, requirements
from turnkeep.core.base.documents import encode
from turnkeep.core.ports.ledger import Atomically, Publish
from turnkeep.interpreter.live import Interpreter
from turnkeep.testing import Problem

AWKWARD = 'é\u2028"\\\x1b\x9b😀\n '
NOISY = {"noisy": lambda _: (1, AWKWARD * 500)}


def size(output):
    return len(output.encode())


def least_budget(attempt):
    with fails(2) as refusal:
        attempt(1)
    assert refusal.value.code == "budget_too_small"
    return int(re.search(r"minimum is (\d+)", refusal.value.message)[1])


@pytest.fixture(scope="module")
def failing():
    rig = DeliveryRig(goal_file(check="noisy", objective=AWKWARD * 20), NOISY)
    rig.ask()
    rig.work()
    return rig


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
    rig = DeliveryRig()
    before = rig.ledger()
    least = least_budget(lambda budget: rig.ask(as_json=as_json, max_bytes=budget))
    assert rig.ledger() == before
    assert rig.captures() == []
    outputs = rig.to_the_end(rig.ask(as_json=as_json, max_bytes=least))
    assert len(outputs) > 1
    assert max(map(size, outputs)) <= least


def test_a_refusal_is_bounded_too():
    rig = DeliveryRig()
    rig.pause()
    least = least_budget(lambda budget: rig.ask(max_bytes=budget))
    assert size(rig.ask(max_bytes=least)) == least


def test_a_resumed_turn_is_the_same_document_with_the_latest_failure_beside_it():
    rig = DeliveryRig(goal_file(check="false"))
    first = rig.answer_to()
    rig.work()
    for again in rig.answer_to(), rig.answer_to(have=first["digest"]):
        assert (again["turn"], again["digest"]) == (first["turn"], first["digest"])
        assert again["failure"]["tail"] == "false: failed"


@pytest.mark.parametrize("as_json", [True, False])
def test_an_answer_says_how_to_report_every_result_and_to_add_todos(as_json):
    output = DeliveryRig().ask(as_json=as_json)
    for words in ("progress", "blocked --question", "--until", "--probe", "--note", "todo add"):
        assert words in output


def test_have_names_any_recent_document_of_this_agent_and_no_other():
    rig = DeliveryRig()
    first = rig.answer_to()
    rig.work()
    whole, delta = rig.answer_to(), rig.answer_to(have=first["digest"])
    assert delta["base"] == first["digest"]
    assert received(delta, first["context"]) == whole["context"]
    assert json.loads(rig.follow(delta["whole"]))["text"].encode() == canonical(whole["context"])
    assert rig.delivery(have="sha256:" + "0" * 64) == "full"
    assert rig.delivery(have=first["digest"], agent="other") == "full"
    with fails(2, match="--have cannot be 'yes'"):
        rig.ask(have="yes")


def test_a_baseline_whose_capture_is_lost_costs_only_the_delta():
    rig = DeliveryRig()
    first = rig.answer_to()
    rig.work()
    rig.replace_capture(first["turn"], None)
    assert rig.delivery(have=first["digest"]) == "full"


def test_a_patch_that_would_be_larger_is_not_sent():
    rig = DeliveryRig(goal_file(characters=30))
    first = rig.answer_to()
    rig.work()
    rig.apply(goal_file(characters=40, objective="Another.", stop=[], outcome_of=lambda _: 1))
    assert rig.delivery(have=first["digest"]) == "full"


def test_the_story_of_a_turn_has_exactly_what_was_delivered():
    rig = DeliveryRig()
    outputs = [rig.ask()]
    first = json.loads(outputs[0])
    outputs += [rig.ask(have=first["digest"]), rig.ask(as_json=False, max_bytes=900)]
    sent = rig.turn_history(first["turn"])["deliveries"]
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

    rig = DeliveryRig()
    rig.make_interpreter = Counting
    rig.ask()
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
    rig = DeliveryRig()
    capture = rig.next()
    rig.apply(goal_file(objective="Something else."))
    before = rig.ledger()
    outputs = rig.to_the_end(rig.read(max_bytes=3000))
    assert joined([*map(json.loads, outputs)]) == encode(capture)
    assert json.loads(rig.read(select="/work/stop"))["value"] == capture["work"]["stop"]
    listed = json.loads(rig.read(list="/work/stop"))["value"]
    assert [each["pointer"] for each in listed] == ["/work/stop/0", "/work/stop/1"]
    assert rig.read(select="/work/objective", as_json=False) == capture["work"]["objective"] + "\n"
    assert rig.ledger() == before


@pytest.mark.parametrize(("characters", "kilobytes", "reads"), [(710, 47, 1), (7290, 468, 8)])
def test_a_large_document_takes_few_reads(characters, kilobytes, reads):
    rig = DeliveryRig(goal_file(characters=characters))
    outputs = rig.to_the_end(rig.ask(progressive="off"))
    assert len(encode(rig.next())) // 1000 == kilobytes
    assert len(outputs) == reads


def test_the_figures_hold_with_every_requirement_intact():
    rig = DeliveryRig()
    assert len(encode(rig.next())) <= 20_000
    cold = rig.ask()
    assert json.loads(cold)["context"]["outcome"]["requirements"] == requirements(0)
    assert size(cold) + len(encode(rig.work())) + 100 <= 3500
    for agent, progressive in ("brief", "on"), ("whole", "off"):
        rig = DeliveryRig()
        held = rig.answer_to(agent=agent, progressive=progressive)
        for turn in range(1, 20):
            rig.done(agent=agent)
            warm = rig.ask(agent=agent, progressive=progressive, have=held["digest"])
            answer = json.loads(warm)
            held = answer | {"context": received(answer, held["context"])}
            unseen = len(encode(requirements(turn // 3))) if turn % 3 == 0 else 0
            assert size(warm) <= (1200 + unseen if progressive == "on" else 2500)


def test_the_brief_does_not_grow_with_todos_turns_or_notes():
    def size_after(todos, turns):
        rig = DeliveryRig(goal_file(todos=todos, outcome_of=lambda _: 0, budget={"turns": 5000}))
        for _ in range(turns):
            rig.next()
            rig.note("A note. " * 100, by_agent=True)
            rig.work()
        return size(rig.ask())

    assert size_after(10_000, 1000) <= size_after(20, 10) + 30  # Numbers gain digits.


def test_a_tiny_spend_does_not_spoil_the_digest_that_a_client_works_out():
    rig = DeliveryRig()
    rig.next()
    rig.advance(0.05)
    rig.done("progress", usd=0.00002)
    budget = received(rig.answer_to(progressive="off"))["budget"]
    assert (budget["usd"]["spent"], budget["hours"]["spent"]) == (0.0001, 0.0001)
