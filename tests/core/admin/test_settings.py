from support.delivery import DeliveryRig
from support.goals import fails


def values(shown):
    return [(each["value"], each["source"]) for each in shown["settings"].values()]


def test_a_preview_writes_nothing_and_a_stale_revision_is_refused():
    rig = DeliveryRig()
    before = rig.ledger()
    preview = rig.preview_settings(delta="off")
    assert preview["changes"] == [{"name": "delta", "from": "auto", "to": "off"}]
    assert rig.ledger() == before

    rig.apply_settings(preview["revision"], progressive="off")
    with fails(4, match="at revision 1, not 0"):
        rig.apply_settings(preview["revision"], delta="off")
    assert values(rig.show_settings()) == [("off", "saved"), ("auto", "saved")]


def test_saved_settings_steer_delivery_below_the_opt_out_and_the_switches():
    rig = DeliveryRig()
    rig.apply_settings(0, progressive="off")
    assert "work" in rig.answer_to()["context"]
    assert "work" not in rig.answer_to(progressive="on", inherited_context="full")["context"]
    assert values(rig.show_settings("full")) == [("off", "TURNKEEP_CONTEXT")] * 2
