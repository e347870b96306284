"""What `surface.json` holds stays. Additions pass, and `make surface` pins them too."""

import json

from release.surface import PINNED, extended, losses, today


def test_nothing_public_is_dropped_or_changed(tmp_path):
    pinned, now = json.loads(PINNED.read_text()), today(tmp_path)
    assert list(losses(pinned, now)) == []


def test_the_fields_and_exits_of_every_pinned_command_are_pinned():
    pinned = json.loads(PINNED.read_text())
    commands = {name.removesuffix(" --json") for name in pinned["commands"] if "--json" in name}
    # `demo` prints what `status` does, and the other two speak their hosts' protocols.
    assert {name for name in commands if f"json of {name}" not in pinned} == {"demo", "hook", "mcp"}
    assert set(pinned["exits seen"].values()) == set(pinned["exits"].values()) - {0, 1}


def test_a_loss_is_told_from_an_addition_and_outlives_a_new_pinning():
    pinned = {"part": {"gone": None, "changed": "number", "loose": None}}
    now = {"part": {"changed": "string", "loose": "string", "new": None}, "other": {"new": 1}}
    told = ["part: gone is gone", "part: changed was number, and is string"]
    assert list(losses(pinned, now)) == told
    assert sorted(losses(extended(pinned, now), now)) == sorted(told)
    assert extended(pinned, now)["other"] == {"new": 1}
