import pytest

from turnkeep.core.base.problem import BadInput
from turnkeep.core.rules.switches import AskedSwitches, changed, resolve

SAVED = {"progressive": "off", "delta": "auto"}


@pytest.mark.parametrize(
    ("asked", "saved", "progressive", "delta"),
    [
        (AskedSwitches(), {}, ("on", "default"), ("auto", "default")),
        (AskedSwitches(inherited_context=""), SAVED, ("off", "saved"), ("auto", "saved")),
        (AskedSwitches(), {"context": "full"}, ("off", "saved"), ("off", "saved")),
        (AskedSwitches(context="full"), SAVED, ("off", "given"), ("off", "given")),
        (AskedSwitches(delta="OFF"), {}, ("on", "default"), ("off", "given")),
        (
            AskedSwitches(progressive="on", inherited_context="Full "),
            SAVED,
            ("on", "given"),
            ("off", "TURNKEEP_CONTEXT"),
        ),
    ],
)
def test_flags_beat_the_opt_out_which_beats_saved_settings(asked, saved, progressive, delta):
    assert resolve(asked, saved) == (progressive, delta)


def test_changing_one_switch_leaves_the_other_and_unrelated_settings_alone():
    change = AskedSwitches(progressive="on", inherited_context="full")
    assert changed(SAVED | {"other": 1}, change) == SAVED | {"progressive": "on", "other": 1}


def test_a_saved_opt_out_is_not_upgraded_by_a_change_to_one_switch():
    assert changed({"context": "full"}, AskedSwitches(delta="auto")) == SAVED


def test_a_mistyped_opt_out_is_refused_by_name():
    with pytest.raises(BadInput, match="TURNKEEP_CONTEXT cannot be 'ful'"):
        resolve(AskedSwitches(inherited_context="ful"), {})
