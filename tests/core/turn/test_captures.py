"""A turn's capture, on every store. Links and interrupted writes are the archive's own tests."""

import json
import math
import stat
from pathlib import Path

import pytest

from support.goals import fails, goal, honest, outcome, refused, rig_of, spent, todo
from turnkeep.core.base.documents import decode, encode

TEXT = "报告 🧑‍🚀  two  spaces\ttab \"double\" 'single' back\\slash \u2028 e\u0301\nnext line "


def test_a_capture_is_one_compact_lossless_line(on_store):
    metric = {"name": "drift", "direction": "lower", "target": -0.0}
    measured = outcome("app", requirements=[TEXT], metric=metric, final=True)
    rig = on_store(goal(todo("one", title=TEXT), outcomes=[measured], budget={"usd": 0.1}))
    decision = rig.next()
    content = rig.read_capture(decision["turn"])
    values = json.loads(content)

    compact = json.dumps(values, ensure_ascii=False, separators=(",", ":"))
    assert content == f"{compact}\n".encode()
    (kept,) = values["work"]["acceptance"]["outcomes"]
    assert values["work"]["todo"]["title"] == kept["requirements"][0] == TEXT
    assert math.copysign(1, kept["metric"]["target"]) == -1
    assert (kept["final"], kept["proved"]) == (True, False)
    assert b'"final":true' in content
    assert values["budget"]["usd"]["limit"] == 0.1
    assert values["budget"]["tokens"]["limit"] is None
    assert encode(rig.next()) == encode(decision) == content


@pytest.mark.parametrize("number", [math.nan, math.inf])
def test_a_number_that_json_lacks_never_reaches_a_capture(on_store, number):
    rig = on_store(goal("one"))
    metric = {"name": "drift", "direction": "lower", "target": number}
    with fails(2, match="target"):
        rig.apply(goal("one", outcomes=[outcome("app", metric=metric)]))
    with refused("unrepresentable_value", 2):
        encode(rig.next() | {"at": number})


@pytest.mark.parametrize("store", ["file", "sqlite"])
def test_a_capture_is_private(tmp_path, store):
    rig = rig_of(goal("one"), store=store, folder=tmp_path / "state")
    path = Path(rig.capture_path(rig.next()["turn"]))
    rig.world.store.close()
    assert path.is_relative_to(tmp_path / "state" / "captures")
    assert [stat.S_IMODE(each.stat().st_mode) for each in (path, path.parent)] == [0o600, 0o700]


def test_no_turn_opens_over_another_file_of_its_captures_name(on_store):
    turn = on_store(goal("one")).next()["turn"]
    rig = on_store(goal("one"))
    rig.replace_capture(turn, b"someone else's")
    with fails(5):
        rig.next()
    assert rig.read_capture(turn) == b"someone else's"
    assert rig.status()["budget"]["turns"]["reserved"] == 0


def test_an_indented_capture_is_recovered_with_its_bytes_untouched(on_store):
    rig = on_store(goal(todo("app", title=TEXT)))
    decision = rig.next()
    indented = json.dumps(dict(reversed(decision.items())), indent=4).encode()
    rig.replace_capture(decision["turn"], indented)
    assert rig.next() == decision
    assert rig.run(honest) == 0
    assert rig.read_capture(decision["turn"]) == indented
    rig.assert_healthy()


def test_a_retry_after_the_goal_changed_reads_the_original(on_store):
    rig = on_store(goal("app"))
    decision = rig.next()
    rig.apply(goal(todo("app", title="Retitled"), objective="Something else."))
    assert rig.next() == decision
    rig.run(honest)
    assert "The app works." in rig.calls[0].prompt
    assert "Retitled" not in rig.calls[0].prompt
    assert decode(rig.read_capture(decision["turn"])) == decision


SPOILT = {
    "missing": lambda _: None,
    "a value": lambda content: content.replace(b"The app works", b"The app sorta"),
    "a type": lambda content: content.replace(b'"proved":false', b'"proved":0'),
    "a second key": lambda content: b'{"todo":"other",' + content[1:],
    "cut": lambda content: content[:-20],
    "empty": lambda _: b"",
    "not text": lambda _: b"\xff\xfe\x00\xd8",
}


@pytest.mark.parametrize("how", SPOILT)
def test_a_missing_or_altered_capture_stops_recovery_until_it_is_abandoned(on_store, how):
    rig = on_store(goal("app"))
    turn = rig.next()["turn"]
    spoilt = SPOILT[how](rig.read_capture(turn))
    rig.replace_capture(turn, spoilt)
    before = rig.ledger()
    for command in (rig.next, rig.done, lambda: rig.run(honest)):
        with refused("capture_missing" if spoilt is None else "capture_altered", 5):
            command()
    assert (rig.calls, rig.ledger(), rig.read_capture(turn)) == ([], before, spoilt)
    diagnosis = rig.doctor()
    assert turn in diagnosis.damage[0]
    assert diagnosis.unsettled[0]["finish"].options["result"] == "abandoned"

    assert rig.done("abandoned")["state"] == "settled"
    assert rig.run(honest) == 0
    assert spent(rig.status()) == 2
    rig.assert_healthy()


def test_a_capture_that_the_host_spoils_stops_the_next_attempt(on_store):
    rig = on_store(goal("app"))
    with refused("capture_altered", 5):
        rig.run(lambda call: rig.replace_capture(call.turn, b"{}") or 75)
    assert len(rig.calls) == 1


def test_a_preview_or_a_plain_should_run_leaves_no_file(on_store):
    rig = on_store(goal("one"))
    before = rig.ledger()
    decision = rig.should_run()
    assert (decision["decision"], decision["todo"], decision["turn"]) == ("run", "one", None)
    assert rig.dry_run().next()["turn"]
    assert (rig.captures(), rig.ledger()) == ([], before)
