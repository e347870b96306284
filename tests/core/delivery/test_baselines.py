import json

import pytest

from support.delivery import READER, DeliveryRig
from support.workload import STOP, goal_file, requirements

forms = pytest.mark.parametrize("as_json", [True, False])


@pytest.fixture
def rig():
    return DeliveryRig()


def is_delta(rig, **options):
    rig.ask(**options)
    return rig.records("deliveries")[-1].delivery == "delta"


@forms
def test_an_answer_among_other_output_is_a_baseline(rig, as_json):
    rig.show("unrelated", f"building\n{rig.ask(as_json=as_json)}{{}}\n".replace("\n", "\r\n"))
    rig.work()
    assert is_delta(rig, as_json=as_json)


@forms
@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda output: f"log: {output}", id="embedded"),
        pytest.param(lambda output: f"{output[:-1]} and more", id="run on"),
        pytest.param(json.dumps, id="quoted"),
        pytest.param(lambda output: output[:-30], id="truncated"),
        pytest.param(lambda output: f"{output[:400]}…{output[440:]}", id="cut in the middle"),
        pytest.param(lambda output: output.replace("checked", "chucked", 1), id="altered"),
    ],
)
@pytest.mark.parametrize("max_bytes", [None, 1500])
def test_spoilt_output_establishes_nothing(rig, as_json, spoil, max_bytes):
    outputs = rig.to_the_end(rig.ask(as_json=as_json, max_bytes=max_bytes))
    if max_bytes:  # What follows a page's text is not part of the document.
        outputs[0] = outputs[0].partition(" Read on: ")[0][: None if as_json else -4]
    rig.show(*map(spoil, outputs))
    assert not is_delta(rig, as_json=as_json)


@forms
def test_pages_are_a_baseline_only_once_the_missed_range_is_read_again(rig, as_json):
    first, missed, *rest = rig.to_the_end(rig.ask(as_json=as_json, max_bytes=900))
    rig.show(first)
    rig.show("".join(rest))
    (baseline,) = rig.records("recipients")[0].baselines
    (_, start), _ = baseline["seen"]
    assert not baseline["held"]
    rig.show(missed.replace("checked", "chucked"))
    assert not rig.records("recipients")[0].baselines[0]["held"]
    rig.show(rig.read(as_json=as_json, digest=baseline["digest"], cursor=start, max_bytes=1500))
    assert is_delta(rig, as_json=as_json)


def test_a_delta_that_was_not_seen_ends_the_chain(rig):
    rig.show(rig.ask())
    for _ in range(2):
        rig.work()
        rig.show(warm := rig.ask())
        assert json.loads(warm)["delivery"] == "delta"
    assert [rig.delivery(), rig.delivery()] == ["delta", "full"]


def test_a_delta_against_what_a_harness_keeps_is_not_the_conversations_baseline(rig):
    rig.show(rig.ask(have=rig.answer_to()["digest"]))
    assert rig.delivery() == "full"


def test_a_baseline_belongs_to_one_conversation_subagent_and_agent(rig):
    output = rig.ask()
    for stranger in "another", f"{READER}/subagent":
        rig.ask(reader=stranger)
        rig.show(rig.ask(reader=stranger, agent="other").replace("other", "agent"), reader=stranger)
    rig.show(output)
    assert rig.delivery(reader="another") == "full"
    assert rig.delivery(reader=f"{READER}/subagent") == "full"
    assert rig.delivery(reader=None) == "full"
    assert rig.delivery(agent="other") == "full"
    assert rig.delivery() == "delta"


def test_deltas_do_not_keep_a_baseline_from_expiring(rig):
    rig.show(rig.ask())
    rig.advance(3000)
    rig.show(warm := rig.ask())
    rig.advance(601)
    assert [json.loads(warm)["delivery"], rig.delivery()] == ["delta", "full"]


@pytest.mark.parametrize("change", [{"progressive": "off"}, {"delta": "off"}, {"context": "full"}])
def test_a_change_of_mode_drops_every_baseline_even_when_it_is_changed_back(rig, change):
    rig.show(output := rig.ask())
    digest = json.loads(output)["digest"]
    assert rig.delivery(reader="another", have=digest, **change) == "full"
    assert rig.delivery(reader="another", have=digest) == "full"
    assert rig.delivery() == "full"


def test_one_who_holds_the_text_is_not_sent_a_patch(rig):
    rig.show(rig.ask(as_json=False))
    assert rig.delivery() == "full"


def test_a_delta_seen_after_a_compaction_establishes_nothing(rig):
    rig.show(rig.ask())
    warm = rig.ask()
    rig.compact()
    rig.show(warm)
    assert rig.delivery() == "full"


def test_while_a_subagent_shares_the_conversations_name_all_is_sent_whole(rig):
    rig.show(rig.ask())
    rig.note_subagent("sub", working=True)
    for _ in range(2):
        rig.show(output := rig.ask())
        assert json.loads(output)["delivery"] == "full"
    rig.note_subagent("sub", working=False)
    assert rig.delivery() == "delta"


def test_an_unannounced_subagent_that_was_shown_a_delta_is_given_the_brief(rig):
    rig.show(cold := rig.ask())
    assert rig.brief_for_subagent(cold) is None
    assert requirements(0)[7] in rig.brief_for_subagent(rig.ask())


def test_a_delta_in_text_names_what_still_holds_and_gives_a_new_outcome_whole():
    rig = DeliveryRig(goal_file(outcome_of=lambda todo: todo // 2))
    rig.show(rig.ask(as_json=False))
    rig.work()
    rig.show(same := rig.ask(as_json=False))
    rig.work()
    changed = rig.ask(as_json=False)
    assert "still hold: Goal; Stop conditions; Outcome o0." in same
    assert "Requirement" not in same
    assert all(text in changed for text in requirements(1))
    assert "Outcome o0" not in changed


@pytest.mark.parametrize("characters", [200, 3000])
def test_a_reminder_is_the_open_turns_whole_brief_and_moves_nothing_else(characters):
    rig = DeliveryRig(goal_file(characters=characters, check="false"))
    rig.ask()
    rig.work()
    rig.advance(60)
    before = rig.ledger()
    reminder = rig.brief_again()
    after = rig.ledger()
    assert len(reminder.encode()) <= 9500
    assert all(text in reminder for text in (*STOP, "false: failed", "turnkeep done --turn"))
    assert len(rig.to_the_end(reminder)) == (1 if characters == 200 else 3)
    assert {name for name in after if after[name] != before[name]} == {"deliveries", "recipients"}
    assert rig.brief_again("another") is None
    rig.done("abandoned")
    assert rig.brief_again() is None
