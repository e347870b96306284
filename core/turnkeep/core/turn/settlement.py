"""The debit and the receipts, which settle a turn that is written back."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from turnkeep.core.base.documents import Document
from turnkeep.core.base.problem import Refused
from turnkeep.core.base.program import Steps, program
from turnkeep.core.ledger.lookups import read_head, require
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.ledger.usage import count_spend, read_usage
from turnkeep.core.model.agents import AgentState
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.ids import receipt_id, turn_key
from turnkeep.core.model.outcomes import Finding
from turnkeep.core.model.record import Record
from turnkeep.core.model.turns import (
    Claim,
    Lease,
    SpendReceipt,
    Turn,
    TurnDebit,
    Writeback,
    WritebackReceipt,
)
from turnkeep.core.ports.ledger import Debit, Peek, Read, WriteReceipt
from turnkeep.core.rules.budget import TOKENS, USD, added, with_source_at
from turnkeep.core.rules.settlement import TABLE, Precheck, State, settlement_state
from turnkeep.core.turn.attempts import charge_fenced_attempt, charge_last_attempt, write_back
from turnkeep.core.turn.notifying import send_notices
from turnkeep.core.turn.writeback import write_receipt

_SHOWN = ("turn", "todo", "state", "result", "receipt", "replayed", "free")


class NamedTurn(NamedTuple):
    """The turn that a command means. With no turn, the agent's open one, or else its last."""

    turn: str | None = None
    todo: str | None = None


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
    def document(self) -> Document:
        shown = {name: getattr(self, name) for name in _SHOWN}
        if self.failure is None:
            return shown
        return shown | {"check": self.failure, "attempts_left": self.attempts_left}


def precheck(turn: str) -> Steps[Precheck]:
    return (yield from Peek(turn_key(turn), {kind: columns for kind, columns, _ in TABLE}))


@program
def done(
    caller: Caller, named: NamedTurn, claim: Claim, usage: Mapping[str, int], *, spend: bool = True
) -> Steps[Settlement]:
    """Check, write back, debit and give the receipt. Without `spend`, stop before the debit."""
    found = yield from _identify(caller, named)
    turn, state = found[Turn.table]["turn"], settlement_state(found)
    replayed = state == "settled" or (not spend and WritebackReceipt.table in found)
    if state == "writeback_required":
        if failed := (yield from write_back(caller, turn, claim, usage)):
            failure, left = failed
            return Settlement(
                turn, found[Turn.table]["todo"], state, None, None, False, failure, left
            )
        found = yield from precheck(turn)
    yield from _refuse_other_claim(caller, found, claim, usage)
    if not replayed:
        if usage and state != "writeback_required":
            yield from transact(partial(charge_last_attempt, turn, usage))
        found, wrote = yield from transact(partial(_move_forward, turn, {}, spend))
        replayed = spend and not wrote
        yield from send_notices(caller)
    return (yield from _settlement(found, replayed, SpendReceipt if spend else WritebackReceipt))


@program
def spend_slot(caller: Caller, named: NamedTurn, usage: Mapping[str, int]) -> Steps[Settlement]:
    found = yield from _identify(caller, named)
    turn, state, wrote = found[Turn.table]["turn"], settlement_state(found), False
    if state == "writeback_required":
        raise Refused(
            state,
            f"Turn {turn} has no writeback, so there is nothing to debit yet.",
            f"Run this first: {caller.agent_command('turn', 'writeback', '--turn', turn)}",
        )
    if state != "settled":
        found, wrote = yield from transact(partial(_move_forward, turn, usage, True))
    return _without_failure(found, not wrote, SpendReceipt)


def settle(turn: str) -> Steps[Settlement]:
    """Finish a turn that has its writeback, whoever holds it."""
    found, wrote = yield from transact(partial(_move_forward, turn, {}, True))
    return (yield from _settlement(found, not wrote, SpendReceipt))


def settle_within(txn: Transaction, turn: str) -> Steps[None]:
    yield from _move_forward(turn, {}, True, txn)


def _identify(caller: Caller, named: NamedTurn) -> Steps[Precheck]:
    turn = named.turn
    if turn is None and (seat := (yield from Read(AgentState, caller.agent))):
        turn = seat.last_turn
    found = {} if turn is None else (yield from precheck(turn))
    held = found.get(Turn.table)
    if held is None or held["turn"] != turn:
        yield from read_head()
        why = f"There is no turn {turn[:80]!r}." if turn else f"{caller.agent} has had no turn."
    elif held["agent"] != caller.agent:
        why = f"Turn {turn} belongs to {held['agent']}, not to {caller.agent}."
    elif named.todo not in (None, held["todo"]):
        why = f"Turn {turn} is on {held['todo']}, not on {named.todo}."
    else:
        return found
    fix = f"Nothing was written. This shows or opens your turn: {caller.agent_command('next')}"
    raise Refused("identity_required", why, fix)


def _refuse_other_claim(
    caller: Caller, found: Precheck, claim: Claim, usage: Mapping[str, int]
) -> Steps[None]:
    turn = found[Turn.table]["turn"]
    if (written := found.get(Writeback.table)) is None:
        yield from require(Lease, turn_key(turn))  # It has neither, which is damage.
        return
    fix = f"Go on with: {caller.agent_command('next')}"
    if written["result"] == "taken_over":
        if usage:
            yield from transact(partial(charge_fenced_attempt, turn, usage))
        raise Refused("lease_lost", f"Turn {turn} expired, and another agent took it over.", fix)
    if written["asked"] != claim.result:
        raise Refused(
            "result_differs",
            f"Turn {turn} was closed with the result {written['asked']}, not {claim.result}.",
            fix,
        )


def _move_forward(
    turn: str, usage: Mapping[str, int], spend: bool, txn: Transaction
) -> Steps[tuple[Precheck, bool]]:
    """Write what is missing after the writeback, judged on a fresh read under the lock."""
    before = yield from precheck(turn)
    found = dict(before)
    if settlement_state(found) == "writeback_receipt_required":
        yield from write_receipt(txn, turn)
        found[WritebackReceipt.table] = {"id": receipt_id("writeback", turn)}
    if spend and settlement_state(found) == "spend_required":
        found[TurnDebit.table] = {"turns": (yield from _debit(txn, found, usage))}
    if spend and settlement_state(found) == "spend_receipt_required":
        receipt = SpendReceipt(turn, receipt_id("spend", turn), txn.now)
        yield from WriteReceipt(put=[receipt])
        found[SpendReceipt.table] = {"id": receipt.id}
    return found, found != before


def _debit(txn: Transaction, found: Precheck, usage: Mapping[str, int]) -> Steps[int]:
    about = found[Turn.table]
    turn, turns = about["turn"], 0 if found[Writeback.table]["free"] else 1
    tab, growth = with_source_at((yield from read_usage(turn)), "spend", usage)
    used = added(tab.sources.values())
    unmetered = {meter.unit: 1 for meter in (TOKENS, USD) if turns and meter.unit not in used}
    txn.update(unmetered=added([txn.head.unmetered, unmetered]))
    minute = yield from count_spend(txn, growth | {"turns": turns})
    reservation = Lease(turn, about["todo"], about["agent"], 0, 0, None)
    charges = [minute, tab] if growth else [minute]
    yield from Debit(put=[TurnDebit(turn, turns, txn.now), *charges], delete=[reservation])
    spent = txn.head.spent["turns"]
    text = f"One turn debited, {spent:,} so far." if turns else "The turn was free."
    txn.log("debit", text, **about)
    return turns


def _settlement(found: Precheck, replayed: bool, receipt: type[Record]) -> Steps[Settlement]:
    settlement = _without_failure(found, replayed, receipt)
    if settlement.result != "failed":
        return settlement
    writeback = yield from require(Writeback, turn_key(settlement.turn))
    return settlement._replace(failure=writeback.failure)


def _without_failure(found: Precheck, replayed: bool, receipt: type[Record]) -> Settlement:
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
