import json

import pytest

from support.desk import READER, Desk
from support.workload import STOP, goal_file, requirements
from turnkeep.cli.text.command_line import CommandLine
from turnkeep.core.delivery import hooks
from turnkeep.core.model.deliveries import Delivery, Recipient

forms = pytest.mark.parametrize("as_json", [True, False])


@pytest.fixture
def desk():
    return Desk()


def is_delta(desk, **options):
    desk.ask(**options)
    return desk.records(Delivery)[-1].delivery == "delta"


@forms
def test_an_answer_among_other_output_is_a_baseline(desk, as_json):
    desk.show("unrelated", f"building\n{desk.ask(as_json=as_json)}{{}}\n".replace("\n", "\r\n"))
    desk.work()
    assert is_delta(desk, as_json=as_json)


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
def test_spoilt_output_establishes_nothing(desk, as_json, spoil, max_bytes):
    outputs = desk.to_the_end(desk.ask(as_json=as_json, max_bytes=max_bytes))
    if max_bytes:  # What follows a page's text is not part of the document.
        outputs[0] = outputs[0].partition(" Read on: ")[0][: None if as_json else -4]
    desk.show(*map(spoil, outputs))
    assert not is_delta(desk, as_json=as_json)


@forms
def test_pages_are_a_baseline_only_once_the_missed_range_is_read_again(desk, as_json):
    first, missed, *rest = desk.to_the_end(desk.ask(as_json=as_json, max_bytes=900))
    desk.show(first)
    desk.show("".join(rest))
    (baseline,) = desk.records(Recipient)[0].baselines
    (_, start), _ = baseline["seen"]
    assert not baseline["held"]
    desk.show(missed.replace("checked", "chucked"))
    assert not desk.records(Recipient)[0].baselines[0]["held"]
    desk.show(desk.read(as_json=as_json, digest=baseline["digest"], cursor=start, max_bytes=1500))
    assert is_delta(desk, as_json=as_json)


def test_a_delta_that_was_not_seen_ends_the_chain(desk):
    desk.show(desk.ask())
    for _ in range(2):
        desk.work()
        desk.show(warm := desk.ask())
        assert json.loads(warm)["delivery"] == "delta"
    assert [desk.delivery(), desk.delivery()] == ["delta", "full"]


def test_a_delta_against_what_a_harness_keeps_is_not_the_conversations_baseline(desk):
    desk.show(desk.ask(have=desk.answer_to()["digest"]))
    assert desk.delivery() == "full"


def test_a_baseline_belongs_to_one_conversation_subagent_and_agent(desk):
    output = desk.ask()
    for stranger in "another", f"{READER}/subagent":
        desk.ask(reader=stranger)
        desk.show(
            desk.ask(reader=stranger, agent="other").replace("other", "agent"), reader=stranger
        )
    desk.show(output)
    assert desk.delivery(reader="another") == "full"
    assert desk.delivery(reader=f"{READER}/subagent") == "full"
    assert desk.delivery(reader=None) == "full"
    assert desk.delivery(agent="other") == "full"
    assert desk.delivery() == "delta"


def test_deltas_do_not_keep_a_baseline_from_expiring(desk):
    desk.show(desk.ask())
    desk.advance(3000)
    desk.show(warm := desk.ask())
    desk.advance(601)
    assert [json.loads(warm)["delivery"], desk.delivery()] == ["delta", "full"]


@pytest.mark.parametrize("change", [{"progressive": "off"}, {"delta": "off"}, {"context": "full"}])
def test_a_change_of_mode_drops_every_baseline_even_when_it_is_changed_back(desk, change):
    desk.show(output := desk.ask())
    digest = json.loads(output)["digest"]
    assert desk.delivery(reader="another", have=digest, **change) == "full"
    assert desk.delivery(reader="another", have=digest) == "full"
    assert desk.delivery() == "full"


def test_one_who_holds_the_text_is_not_sent_a_patch(desk):
    desk.show(desk.ask(as_json=False))
    assert desk.delivery() == "full"


def test_a_delta_seen_after_a_compaction_establishes_nothing(desk):
    desk.show(desk.ask())
    warm = desk.ask()
    desk.perform(hooks.forget(READER))
    desk.show(warm)
    assert desk.delivery() == "full"


def test_while_a_subagent_shares_the_conversations_name_all_is_sent_whole(desk):
    desk.show(desk.ask())
    desk.perform(hooks.note_subagent(READER, "sub", working=True))
    for _ in range(2):
        desk.show(output := desk.ask())
        assert json.loads(output)["delivery"] == "full"
    desk.perform(hooks.note_subagent(READER, "sub", working=False))
    assert desk.delivery() == "delta"


def test_an_unannounced_subagent_that_was_shown_a_delta_is_given_the_brief(desk):
    desk.show(cold := desk.ask())
    assert (
        desk.perform(hooks.brief_for_subagent(desk.caller, READER, [cold], CommandLine())) is None
    )
    assert requirements(0)[7] in desk.perform(
        hooks.brief_for_subagent(desk.caller, READER, [desk.ask()], CommandLine())
    )


def test_a_delta_in_text_names_what_still_holds_and_gives_a_new_outcome_whole():
    desk = Desk(goal_file(outcome_of=lambda todo: todo // 2))
    desk.show(desk.ask(as_json=False))
    desk.work()
    desk.show(same := desk.ask(as_json=False))
    desk.work()
    changed = desk.ask(as_json=False)
    assert "still hold: Goal; Stop conditions; Outcome o0." in same
    assert "Requirement" not in same
    assert all(text in changed for text in requirements(1))
    assert "Outcome o0" not in changed


@pytest.mark.parametrize("characters", [200, 3000])
def test_a_reminder_is_the_open_turns_whole_brief_and_moves_nothing_else(characters):
    desk = Desk(goal_file(characters=characters, check="false"))
    desk.ask()
    desk.work()
    desk.advance(60)
    before = desk.ledger()
    reminder = desk.perform(hooks.brief_again(desk.caller, READER, CommandLine()))
    after = desk.ledger()
    assert len(reminder.encode()) <= 9500
    assert all(text in reminder for text in (*STOP, "false: failed", "turnkeep done --turn"))
    assert len(desk.to_the_end(reminder)) == (1 if characters == 200 else 3)
    assert {name for name in after if after[name] != before[name]} == {"deliveries", "recipients"}
    assert desk.perform(hooks.brief_again(desk.caller, "another", CommandLine())) is None
    desk.done("abandoned")
    assert desk.perform(hooks.brief_again(desk.caller, READER, CommandLine())) is None
