import re
from os.path import commonprefix

import pytest

from support.delivery import DeliveryRig
from support.host_news import ended
from support.workload import goal_file, requirements

WELL = ended("finished", 10, conversation="c")


def calls(*news, conversation="continue", check="true", **switches):
    """Whether each call of a run was sent its requirements, and its prompt. The last fares well."""
    goal = goal_file(todos=2, check=check, turn={"conversation": conversation})
    rig, coming = DeliveryRig(goal, {"second": lambda files: len(files["work"]) > 1}), list(news)

    def agent(call):
        call.files["work"] = call.files.get("work", "") + "."
        return coming.pop(0) if coming else [WELL]

    assert rig.run_with(agent, switches=switches) == 0
    prompts = [call.prompt for call in rig.calls]
    assert [each.output for each in rig.records("deliveries")] == prompts
    return [all(text in prompt for text in requirements(0)) for prompt in prompts], prompts


@pytest.mark.parametrize("progressive", ["on", "off"])
@pytest.mark.parametrize("delta", ["auto", "off"])
def test_a_conversation_that_continues_is_not_sent_what_it_holds(progressive, delta):
    whole, prompts = calls(progressive=progressive, delta=delta)
    assert whole == [True, delta == "off"]
    assert "Piece 1" in prompts[1]
    assert (requirements(7)[0] in prompts[0]) == (progressive == "off")


def test_the_opt_out_sends_the_complete_decision_every_time():
    _, prompts = calls(inherited_context="full")
    assert [requirements(7)[0] in prompt for prompt in prompts] == [True, True]


def test_a_fresh_conversation_gets_the_brief_and_another_attempt_only_the_failure():
    whole, prompts = calls(conversation="fresh", check="second")
    assert whole == [True, False, True]
    assert "second: failed" in prompts[1]


@pytest.mark.parametrize("check", ["true", "second"])
def test_a_compacted_conversation_gets_the_whole_brief_once(check):
    compacting = WELL._replace(compacted=True)
    whole, _ = calls([compacting._replace(ending=None), compacting], check=check)
    assert whole == [True, True, False][: len(whole)]


@pytest.mark.parametrize(
    "news",
    [
        pytest.param(ended("conversation_lost"), id="lost"),
        pytest.param(ended("no_capacity", conversation="c"), id="unheard"),
        pytest.param(ended("interrupted", conversation="c"), id="interrupted"),
        pytest.param(ended("failed", 1, conversation="d"), id="another"),
    ],
)
def test_a_conversation_that_was_lost_or_never_got_its_prompt_gets_the_whole_brief(news):
    whole, _ = calls([WELL], [news])
    assert whole == [True, False, True]


def test_an_interrupted_conversation_that_had_its_prompt_is_only_told_to_go_on():
    whole, prompts = calls([ended("interrupted", 10, conversation="c")])
    assert whole == [True, False, False]
    assert prompts[1].startswith("You were interrupted.")


def prompts_of(rig):
    rig.run_with(lambda call: call.files.update({call.todo: "made"}))
    return [call.prompt for call in rig.calls]


def answers_of(rig):
    return [(rig.ask(as_json=False, reader=None), rig.work())[0] for _ in range(3)]


@pytest.mark.parametrize("briefs_of", [prompts_of, answers_of])
@pytest.mark.parametrize("characters", [1, 200])
def test_turns_on_one_outcome_share_a_prefix_that_a_provider_can_cache(briefs_of, characters):
    briefs = briefs_of(DeliveryRig(goal_file(todos=3, characters=characters)))
    shared = commonprefix(briefs)  # noqa: RUF071
    assert len(briefs) == 3
    assert all(0.7 * len(each.encode()) <= len(shared.encode()) for each in briefs)
    assert all(len(each.encode()) <= 3500 for each in briefs)
    assert not re.search(r"\bt\d+-|\bw\d|\d turns", shared)
