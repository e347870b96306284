import pytest

from support.desk import Desk
from turnkeep.core.admin.settings import apply_settings, preview_settings, show_settings
from turnkeep.core.base.problem import Refused
from turnkeep.core.rules.switches import AskedSwitches


def values(shown):
    return [(each["value"], each["source"]) for each in shown["settings"].values()]


def test_a_preview_writes_nothing_and_a_stale_revision_is_refused():
    desk = Desk()
    before = desk.ledger()
    preview = desk.perform(preview_settings(AskedSwitches(delta="off")))
    assert preview["changes"] == [{"name": "delta", "from": "auto", "to": "off"}]
    assert desk.ledger() == before

    desk.perform(apply_settings(AskedSwitches(progressive="off"), preview["revision"]))
    with pytest.raises(Refused, match="at revision 1, not 0"):
        desk.perform(apply_settings(AskedSwitches(delta="off"), preview["revision"]))
    assert values(desk.perform(show_settings())) == [("off", "saved"), ("auto", "saved")]


def test_saved_settings_steer_delivery_below_the_opt_out_and_the_switches():
    desk = Desk()
    desk.perform(apply_settings(AskedSwitches(progressive="off"), 0))
    assert "work" in desk.answer_to()["context"]
    assert "work" not in desk.answer_to(progressive="on", inherited_context="full")["context"]
    assert values(desk.perform(show_settings("full"))) == [("off", "TURNKEEP_CONTEXT")] * 2
