"""When the Stop hook keeps a conversation going, and what the conversation is charged."""

import pytest

from support.programs import next_turn
from support.rig import Rig
from turnkeep.core.admin.steering import set_paused
from turnkeep.core.model.agents import Engagement
from turnkeep.core.ports.host import Tokens
from turnkeep.core.ports.host_hooks import Conversation
from turnkeep.core.turn.inside_host import MAX_PUSHES, meter, on_end, on_stop

GOAL = """\
objective = "Make it."
[[outcome]]
id = "made"
check = "made"
"""
OURS = Conversation("codex", "ours", "ours.jsonl")


class Inside(Rig):
    def __init__(self, more=""):
        super().__init__(GOAL + more, {"made": lambda files: "made" in files})

    def take(self, conversation="ours", **changes):
        self.perform(next_turn(self.caller._replace(conversation=conversation, **changes)))

    def stop(self):
        return self.perform(on_stop(OURS))

    def used(self, *tokens):
        self.world.transcripts.usage[OURS.transcript] = Tokens(*tokens)
        self.perform(meter(OURS))

    def spent(self, meter="tokens"):
        return self.status()["budget"][meter]["spent"]


def test_a_conversation_that_took_no_turn_is_neither_held_nor_charged():
    rig = Inside()
    rig.take("another")
    before = rig.ledger()
    rig.used(100)
    assert rig.stop() is None
    assert rig.ledger() == before


def test_a_host_that_run_started_is_left_to_run():
    rig = Inside()
    rig.take(inside_turn=True)
    assert rig.stop() is None


def test_the_agent_is_kept_going_until_the_goal_is_proved():
    rig = Inside()
    rig.take()
    assert "is still open" in rig.stop()
    rig.files["half"] = ""
    rig.done("progress")
    assert f"Go on with: turnkeep next --goal {rig.caller.goal} --agent=agent" in rig.stop()
    rig.take()
    rig.files["made"] = ""
    rig.done()
    rig.take()
    assert rig.stop() is None
    assert rig.records(Engagement) == []


@pytest.mark.parametrize(
    ("more", "report", "state"),
    [
        ("", {"result": "blocked", "question": "Which?"}, "needs_person"),
        ("", {"result": "wait", "until": "1h"}, "waiting"),
        ("[budget]\nturns = 1\n", {"result": "progress"}, "out_of_budget"),
    ],
)
def test_the_agent_may_stop_when_the_guard_has_no_turn_for_it(more, report, state):
    rig = Inside(more)
    rig.take()
    rig.done(**report)
    assert rig.status()["state"] == state
    assert rig.stop() is None


def test_the_agent_may_stop_in_the_middle_of_a_turn_when_the_goal_is_paused():
    rig = Inside()
    rig.take()
    rig.perform(set_paused(rig.caller, True))
    assert rig.stop() is None


@pytest.mark.parametrize("limit", ["tokens = 50", "window = { hours = 1, tokens = 50 }"])
def test_the_agent_may_stop_in_a_turn_that_has_used_up_the_budget(limit):
    rig = Inside(f"[budget]\n{limit}\n")
    rig.take()
    rig.used(10)
    rig.world.transcripts.usage[OURS.transcript] = Tokens(60)
    assert rig.stop() is None


def test_the_agent_may_stop_once_another_conversation_has_its_turn():
    rig = Inside()
    rig.take()
    rig.take("another")
    assert rig.stop() is None


def test_an_agent_that_did_nothing_since_the_last_push_may_stop():
    rig = Inside()
    rig.take()
    assert rig.stop()
    rig.take()
    assert rig.stop() is None
    rig.files["half"] = ""
    assert rig.stop()


def test_an_agent_that_edits_for_ever_and_never_reports_may_stop():
    rig = Inside()
    rig.take()
    orders = []
    for number in range(MAX_PUSHES + 1):
        rig.files["half"] = str(number)
        orders.append(bool(rig.stop()))
    assert orders == [True] * MAX_PUSHES + [False]


def test_only_usage_between_the_first_turn_and_the_stop_is_charged_and_only_once():
    rig = Inside("[host]\nprices = { input = 1000, cached = 100, output = 10000 }\n")
    rig.take()
    rig.used(5000, 0, 500)
    rig.used(5100, 1000, 510)
    rig.used(5100, 1000, 510)
    rig.used(5050, 0, 505)
    assert (rig.spent(), rig.spent("usd")) == (1110, 0.3)

    rig.files["half"] = ""
    rig.done("progress")
    rig.take()
    rig.used(5200, 1000, 510)
    rig.done("blocked", question="Which?")
    assert rig.stop() is None
    rig.used(9000, 1000, 510)
    assert rig.spent() == 1210
    assert "unmetered" not in rig.status()["budget"]["tokens"]
    rig.assert_healthy()


def test_a_conversation_that_ends_with_its_turn_open_is_still_metered_when_it_is_resumed():
    rig = Inside()
    rig.take()
    rig.used(100)
    rig.perform(on_end(OURS))
    rig.used(130)
    assert rig.spent() == 30


def test_a_transcript_without_usage_leaves_the_turn_unmetered():
    rig = Inside()
    rig.take()
    rig.perform(meter(OURS))
    rig.done("progress")
    assert rig.status()["budget"]["tokens"]["unmetered"] == 1
