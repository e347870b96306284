"""Each row of the settlement table, on every store."""

import orjson
import pytest

from support.goals import goal, refused, spent, take_turn, todo
from support.rig import Rig
from turnkeep.core.base.problem import Damaged
from turnkeep.core.model.turns import TurnDebit
from turnkeep.core.ports.ledger import Peek, Write
from turnkeep.core.rules.settlement import TABLE, settlement_state
from turnkeep.core.turn.settlement import precheck as read_precheck
from turnkeep.interpreter.live import Interpreter
from turnkeep.interpreter.recording import Recorder


@pytest.fixture
def rig(on_store):
    """A turn is open on `one`, and its work is done."""
    rig = on_store(goal("one", "two"))
    rig.turn = rig.next()["turn"]
    rig.files["one"] = "made"
    return rig


def state(rig):
    precheck = Interpreter(rig.world, "demo").run(read_precheck(rig.turn))
    return settlement_state(precheck)


def recording(rig):
    recorder = Recorder(rig.world, "demo")
    rig.make_interpreter = lambda *_: recorder
    return recorder.effects


def debits(rig):
    return [debit.turns for debit in rig.records("debits")]


@pytest.mark.parametrize(
    "named",
    [{"todo": "two"}, {"agent": "other"}, {"turn": "t1-000000"}, {"turn": "t9"}, {"turn": ""}],
    ids=str,
)
def test_a_wrong_turn_todo_or_agent_is_refused_with_nothing_written(rig, named):
    before = rig.ledger()
    for identity in ({}, {"turn": rig.turn}):
        with refused("identity_required", 4):
            rig.done(tokens=5, **identity | named)
    assert rig.ledger() == before


def test_a_wrong_todo_or_agent_cannot_spend_a_turn_that_is_written_back(rig):
    rig.write_back()
    with refused("identity_required", 4):
        rig.spend_slot(rig.turn, "two")
    with refused("identity_required", 4):
        rig.called_with(agent="other").spend_slot(rig.turn)
    assert debits(rig) == []


def test_there_is_no_debit_before_the_writeback(rig):
    assert state(rig) == "writeback_required"
    with refused("writeback_required", 4):
        rig.spend_slot()
    assert debits(rig) == []


def test_the_two_halves_settle_a_turn_a_row_at_a_time(rig):
    first = rig.write_back()
    assert (first.state, first.replayed, debits(rig)) == ("spend_required", False, [])
    assert rig.write_back() == first._replace(replayed=True)
    second = rig.spend_slot()
    assert (second.state, second.replayed, debits(rig)) == ("settled", False, [1])
    assert second.receipt != first.receipt
    rig.assert_healthy()


@pytest.mark.parametrize("finish", [Rig.spend_slot, Rig.done], ids=["spend-slot", "done"])
def test_a_missing_writeback_receipt_is_written_before_the_debit(rig, finish):
    rig.write_back()
    rig.write_records(delete=rig.records("writeback_receipts"))
    assert state(rig) == "writeback_receipt_required"
    effects, checks = recording(rig), len(rig.world.shell.ran)
    finish(rig)
    written = [each.put[0].table for each in effects if isinstance(each, Write)]
    assert written[:3] == ["writeback_receipts", "debits", "spend_receipts"]
    assert (state(rig), debits(rig), len(rig.world.shell.ran)) == ("settled", [1], checks)


def test_a_missing_spend_receipt_is_rewritten_with_the_debit_count_still_one(rig):
    receipt = rig.done()["receipt"]
    rig.write_records(delete=rig.records("spend_receipts"))
    assert state(rig) == "spend_receipt_required"
    (unsettled,) = rig.doctor().unsettled
    assert "quota spend-slot" in unsettled["finish"]
    assert rig.spend_slot(tokens=9).receipt == receipt
    assert (state(rig), debits(rig), spent(rig.status())) == ("settled", [1], 1)
    rig.assert_healthy()


@pytest.mark.parametrize("explicit", [True, False], ids=["explicit", "inferred"])
def test_a_replay_returns_the_original_receipt_within_three_reads(rig, explicit):
    original, before = rig.done(tokens=10), rig.ledger()
    named = {"turn": rig.turn, "todo": "one"} if explicit else {}
    rig.advance(60)
    for replay in (
        lambda: rig.done(tokens=99, **named),
        lambda: rig.spend_slot(**named).document,
    ):
        effects = recording(rig)
        assert replay() == original | {"replayed": True}
        assert len(effects) <= 3
        assert not any(effect.changes for effect in effects)
    assert rig.ledger() == before


def test_a_replay_of_an_older_turn_leaves_the_open_one_alone(rig):
    original = rig.done()
    later = rig.next()["turn"]
    assert rig.done(turn=rig.turn) == original | {"replayed": True}
    assert [each["turn"] for each in rig.status()["open_turns"]] == [later]


def test_a_replay_that_asks_for_another_result_is_refused(rig):
    rig.done("progress")
    with refused("result_differs", 4):
        rig.done("done")
    assert debits(rig) == [1]


@pytest.mark.parametrize("usage", [{}, {"tokens": 48_000, "micro_usd": 310_000}], ids=str)
def test_a_first_spend_takes_twelve_effects_at_most(rig, usage):
    rig.write_back()
    effects = recording(rig)
    assert rig.spend_slot(**usage).state == "settled"
    assert len(effects) <= 12
    assert spent(rig.status(), "tokens") == usage.get("tokens", 0)
    rig.assert_healthy()


def test_the_precheck_stays_under_500_bytes_however_much_the_turn_holds(on_store):
    name = "write-the-csv-writer-and-quote-its-fields"
    rig = on_store(goal(todo(name, description="Long. " * 5000)))
    take_turn(rig, note="Long. " * 5000)
    effects = recording(rig)
    rig.done()
    (peek,) = [effect for effect in effects if isinstance(effect, Peek)]
    found = Interpreter(rig.world, "demo").perform(peek)
    assert len(found) == len(TABLE)
    assert len(orjson.dumps(found)) <= 500


@pytest.mark.parametrize("rival", [Rig.write_back, Rig.spend_slot], ids=["receipt", "whole spend"])
def test_what_another_process_writes_after_the_precheck_is_seen(rig, rival):
    rig.write_back()
    rig.write_records(delete=rig.records("writeback_receipts"))

    class Overtaken(Interpreter):
        def atomically(self, effect):
            rig.make_interpreter = Interpreter
            rival(rig)
            return super().atomically(effect)

    rig.make_interpreter = Overtaken
    settled = rig.spend_slot()
    assert rig.make_interpreter is Interpreter
    assert (settled.state, settled.replayed, debits(rig)) == (
        "settled",
        rival is Rig.spend_slot,
        [1],
    )
    assert len(rig.records("writeback_receipts")) == 1
    rig.assert_healthy()


def test_the_store_itself_refuses_a_second_debit(rig):
    rig.done()
    with pytest.raises(Damaged):
        rig.write_records(put=[TurnDebit(rig.turn, 1, 0.0)])


def test_a_turn_with_its_writeback_is_finished_by_whoever_comes_next(rig):
    rig.write_back()
    assert rig.next("other")["todo"] == "two"
    assert (state(rig), debits(rig)) == ("settled", [1])


@pytest.mark.parametrize("at_writeback", [{}, {"tokens": 500}], ids=str)
def test_usage_given_to_done_after_a_writeback_is_charged_once(rig, at_writeback):
    rig.write_back(**at_writeback)
    rig.done(tokens=500)
    assert spent(rig.status(), "tokens") == 500
    rig.assert_healthy()
