"""What each event of a host's hook leads to, whichever host sent it."""

import pytest

from support.delivery import READER, DeliveryRig
from turnkeep.core.base.commands import PLAIN
from turnkeep.core.ports.host_hooks import Conversation, HookEvent
from turnkeep.core.turn.inside_host import on_event


def tell(rig, kind, inside_turn=False, **facts):
    event = HookEvent(kind, Conversation("any", READER, None), **facts)
    return rig.perform(on_event(rig.caller._replace(inside_turn=inside_turn), event, PLAIN))


@pytest.mark.parametrize(
    ("kind", "facts", "delivery"),
    [
        ("resumed", {}, "delta"),
        ("started", {}, "full"),
        ("started", {"inside_turn": True}, "delta"),
        ("cleared", {"inside_turn": True}, "full"),
        ("compacting", {}, "full"),
        ("compacting", {"subagent": "sub"}, "delta"),
        ("compacted", {}, "full"),
        ("subagent_started", {"subagent": "sub"}, "delta"),
        ("subagent_started", {"subagent": "sub", "subagents_pass_as_parent": True}, "full"),
    ],
)
def test_a_baseline_lasts_until_an_event_puts_it_in_doubt(kind, facts, delivery):
    rig = DeliveryRig()
    tell(rig, "tools_used", shown=[rig.ask()])
    assert bool(tell(rig, kind, **facts).context) == (kind == "compacted")
    assert rig.delivery() == delivery


def test_the_next_tools_are_wanted_only_while_an_answer_is_still_to_be_shown():
    rig = DeliveryRig()
    answer = rig.ask()
    assert not tell(rig, "tools_used").wants_next_tools
    assert tell(rig, "tools_used", shown_later=True).wants_next_tools
    assert not tell(rig, "tools_used", shown=[answer], shown_later=True).wants_next_tools
