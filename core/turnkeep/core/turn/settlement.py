"""Settling a turn. Its state follows from which records exist, and settling only moves forward.

first record that is missing    state                         next step
----------------------------    --------------------------    ------------------------------
the turn                        identity_required             refuse; nothing is written
its writeback                   writeback_required            check, write back
the writeback's receipt         writeback_receipt_required    write it; no debit before this
the debit                       spend_required                debit
the debit's receipt             spend_receipt_required        write only the receipt
none                            settled                       return the original receipt
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

from turnkeep.core.budget.charging import brought_up, count_spend, read_tab
from turnkeep.core.budget.meters import TOKENS, USD, added
from turnkeep.core.caller import Caller
from turnkeep.core.context.document import Document
from turnkeep.core.goal.notices import send_notices
from turnkeep.core.goal.records import Finding
from turnkeep.core.ledger.books import Books, read_head, transact
from turnkeep.core.ledger.effects import Debit, Peek, Read, WriteReceipt, require
from turnkeep.core.ledger.port import Row
from turnkeep.core.ledger.record import Record
from turnkeep.core.problem import Refused
from turnkeep.core.program import Steps, program
from turnkeep.core.turn.claim import Claim
from turnkeep.core.turn.closing import write_receipt
from turnkeep.core.turn.identity import receipt_id, turn_key
from turnkeep.core.turn.records import (
    Lease,
    Seat,
    SpendReceipt,
    Turn,
    TurnDebit,
    Writeback,
    WritebackReceipt,
)
from turnkeep.core.turn.writeback import charge_fenced_attempt, charge_last_attempt, write_back

State: TypeAlias = Literal[
    "identity_required",
    "writeback_required",
    "writeback_receipt_required",
    "spend_required",
    "spend_receipt_required",
    "settled",
]

TABLE: tuple[tuple[type[Record], Sequence[str], State], ...] = (
    # The record, what the precheck reads of it, and the state while it is missing.
    (Turn, ("turn", "todo", "agent"), "identity_required"),
    (Writeback, ("asked", "result", "free"), "writeback_required"),
    (WritebackReceipt, ("id",), "writeback_receipt_required"),
    (TurnDebit, ("turns",), "spend_required"),
    (SpendReceipt, ("id",), "spend_receipt_required"),
)

Precheck: TypeAlias = dict[str, Row]

_SHOWN = ("turn", "todo", "state", "result", "receipt", "replayed", "free")


class Named(NamedTuple):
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


def state_of(found: Precheck) -> State:
    return next((state for kind, _, state in TABLE if kind.table not in found), "settled")


@program
def done(
    caller: Caller, named: Named, claim: Claim, usage: Mapping[str, int], *, spend: bool = True
) -> Steps[Settlement]:
    """Check, write back, debit and give the receipt. Without `spend`, stop before the debit."""
    found = yield from _identify(caller, named)
    turn, state = found[Turn.table]["turn"], state_of(found)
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
def spend_slot(caller: Caller, named: Named, usage: Mapping[str, int]) -> Steps[Settlement]:
    found = yield from _identify(caller, named)
    turn, state, wrote = found[Turn.table]["turn"], state_of(found), False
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


def settle_within(books: Books, turn: str) -> Steps[None]:
    yield from _move_forward(turn, {}, True, books)


def _identify(caller: Caller, named: Named) -> Steps[Precheck]:
    turn = named.turn
    if turn is None and (seat := (yield from Read(Seat, caller.agent))):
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
    turn: str, usage: Mapping[str, int], spend: bool, books: Books
) -> Steps[tuple[Precheck, bool]]:
    """Write what is missing after the writeback, judged on a fresh read under the lock."""
    before = yield from precheck(turn)
    found = dict(before)
    if state_of(found) == "writeback_receipt_required":
        yield from write_receipt(books, turn)
        found[WritebackReceipt.table] = {"id": receipt_id("writeback", turn)}
    if spend and state_of(found) == "spend_required":
        found[TurnDebit.table] = {"turns": (yield from _debit(books, found, usage))}
    if spend and state_of(found) == "spend_receipt_required":
        receipt = SpendReceipt(turn, receipt_id("spend", turn), books.now)
        yield from WriteReceipt(put=[receipt])
        found[SpendReceipt.table] = {"id": receipt.id}
    return found, found != before


def _debit(books: Books, found: Precheck, usage: Mapping[str, int]) -> Steps[int]:
    about = found[Turn.table]
    turn, turns = about["turn"], 0 if found[Writeback.table]["free"] else 1
    tab, growth = brought_up((yield from read_tab(turn)), "spend", usage)
    used = added(tab.sources.values())
    unmetered = {meter.unit: 1 for meter in (TOKENS, USD) if turns and meter.unit not in used}
    books.update(unmetered=added([books.head.unmetered, unmetered]))
    minute = yield from count_spend(books, growth | {"turns": turns})
    reservation = Lease(turn, about["todo"], about["agent"], 0, 0, None)
    charges = [minute, tab] if growth else [minute]
    yield from Debit(put=[TurnDebit(turn, turns, books.now), *charges], delete=[reservation])
    spent = books.head.spent["turns"]
    text = f"One turn debited, {spent:,} so far." if turns else "The turn was free."
    books.log("debit", text, **about)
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
        state_of(found),
        written["result"],
        found[receipt.table]["id"],
        replayed,
        free=written["free"],
    )
