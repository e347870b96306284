"""The debit and the receipts, which settle a turn that is written back."""

from collections.abc import Mapping
from typing import NamedTuple, NotRequired, TypedDict

from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.lookups import require
from turnkeep.core.ledger.transaction import Transaction
from turnkeep.core.ledger.usage import count_spend, read_usage
from turnkeep.core.model.ids import receipt_id, turn_key
from turnkeep.core.model.outcomes import Finding
from turnkeep.core.model.record import Record
from turnkeep.core.model.turns import (
    Lease,
    SpendReceipt,
    Turn,
    TurnDebit,
    Writeback,
    WritebackReceipt,
)
from turnkeep.core.ports.ledger import Debit, Peek, WriteReceipt
from turnkeep.core.rules.budget import NO_USAGE, TOKENS, USD, added, with_source_at
from turnkeep.core.rules.settlement import TABLE, Precheck, State, settlement_state
from turnkeep.core.turn.writeback import write_receipt


class SettlementRecord(TypedDict):
    turn: str
    todo: str
    state: State
    result: str | None
    receipt: str | None
    replayed: bool
    free: bool
    check: NotRequired[Finding]
    attempts_left: NotRequired[int]


class Settlement(NamedTuple):
    turn: str
    todo: str
    state: State
    result: str | None = None
    receipt: str | None = None
    replayed: bool = False
    failure: Finding | None = None
    attempts_left: int = 0
    free: bool = False

    @property
    def document(self) -> SettlementRecord:
        shown = SettlementRecord(
            turn=self.turn,
            todo=self.todo,
            state=self.state,
            result=self.result,
            receipt=self.receipt,
            replayed=self.replayed,
            free=self.free,
        )
        if self.failure is None:
            return shown
        return shown | {"check": self.failure, "attempts_left": self.attempts_left}


def precheck(turn: str) -> Steps[Precheck]:
    return (yield from Peek(turn_key(turn), {kind: columns for kind, columns, _ in TABLE}))


def debit(txn: Transaction, found: Precheck, usage: Mapping[str, int]) -> Steps[Precheck]:
    """Unless the turn has its debit. `found` must have been read under this lock."""
    found = yield from acknowledge_writeback(txn, found)
    if settlement_state(found) != "spend_required":
        return found
    return found | {TurnDebit.table: {"turns": (yield from _write_debit(txn, found, usage))}}


def acknowledge_writeback(txn: Transaction, found: Precheck) -> Steps[Precheck]:
    if settlement_state(found) != "writeback_receipt_required":
        return found
    receipt = yield from write_receipt(txn, found[Turn.table]["turn"])
    return found | {WritebackReceipt.table: {"id": receipt}}


def issue_receipt(txn: Transaction, found: Precheck) -> Steps[Precheck]:
    if settlement_state(found) != "spend_receipt_required":
        return found
    turn = found[Turn.table]["turn"]
    receipt = SpendReceipt(turn, receipt_id("spend", turn), txn.now)
    yield from WriteReceipt(put=[receipt])
    return found | {SpendReceipt.table: {"id": receipt.id}}


def finish_settling(turn: str, txn: Transaction) -> Steps[None]:
    """For a turn that has its writeback, whoever holds it."""
    yield from issue_receipt(txn, (yield from debit(txn, (yield from precheck(turn)), NO_USAGE)))


def settlement_of(
    found: Precheck, *, replayed: bool, receipt: type[Record] = SpendReceipt
) -> Steps[Settlement]:
    settlement = without_failure(found, replayed=replayed, receipt=receipt)
    if settlement.result != "failed":
        return settlement
    writeback = yield from require(Writeback, turn_key(settlement.turn))
    return settlement._replace(failure=writeback.failure)


def without_failure(
    found: Precheck, *, replayed: bool, receipt: type[Record] = SpendReceipt
) -> Settlement:
    turn, written = found[Turn.table], found[Writeback.table]
    return Settlement(
        turn["turn"],
        turn["todo"],
        settlement_state(found),
        written["result"],
        found[receipt.table]["id"],
        replayed,
        free=written["free"],
    )


def _write_debit(txn: Transaction, found: Precheck, usage: Mapping[str, int]) -> Steps[int]:
    about = found[Turn.table]
    turn, turns = about["turn"], 0 if found[Writeback.table]["free"] else 1
    turn_usage, growth = with_source_at((yield from read_usage(turn)), "spend", usage)
    used = added(turn_usage.sources.values())
    unmetered = {meter.unit: 1 for meter in (TOKENS, USD) if turns and meter.unit not in used}
    txn.update(unmetered=added([txn.head.unmetered, unmetered]))
    minute = yield from count_spend(txn, growth | {"turns": turns})
    reservation = Lease(turn, about["todo"], about["agent"], 0, 0, None)
    charges = [minute, turn_usage] if growth else [minute]
    yield from Debit(put=[TurnDebit(turn, turns, txn.now), *charges], delete=[reservation])
    spent = txn.head.spent["turns"]
    text = f"One turn debited, {spent:,} so far." if turns else "The turn was free."
    txn.log("debit", text, **about)
    return turns
