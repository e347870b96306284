"""`done` and its two halves, for any way in: which turn is meant, and what a repeat returns."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from returns.result import Failure

from turnkeep.core.base.commands import phrase
from turnkeep.core.base.problem import Refused
from turnkeep.core.base.program import Steps, program
from turnkeep.core.ledger.lookups import latest, read_head, require
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.ledger.usage import charge
from turnkeep.core.model.agents import AgentState
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.ids import turn_key
from turnkeep.core.model.turns import (
    Attempt,
    Claim,
    Lease,
    SpendReceipt,
    Turn,
    Writeback,
    WritebackReceipt,
)
from turnkeep.core.ports.ledger import Read
from turnkeep.core.rules.settlement import Precheck, settlement_state
from turnkeep.core.turn.alerts.notifying import send_notices
from turnkeep.core.turn.lifecycle import judge_claim, settle
from turnkeep.core.turn.settlement import (
    Settlement,
    acknowledge_writeback,
    precheck,
    settlement_of,
    without_failure,
)


class NamedTurn(NamedTuple):
    """The turn that a command means. With no turn, the agent's open one, or else its last."""

    turn: str | None = None
    todo: str | None = None


@program
def done(
    caller: Caller, named: NamedTurn, claim: Claim, usage: Mapping[str, int], *, spend: bool = True
) -> Steps[Settlement]:
    """Check, write back, debit and give the receipt. Without `spend`, stop before the debit."""
    found = yield from _identify(caller, named)
    turn, state = found[Turn.table]["turn"], settlement_state(found)
    receipt = SpendReceipt if spend else WritebackReceipt
    replayed = state == "settled" or (not spend and WritebackReceipt.table in found)
    if state == "writeback_required":
        judged = yield from judge_claim(caller, turn, claim, usage)
        if isinstance(judged, Failure):
            failure, left = judged.failure()
            return Settlement(
                turn, found[Turn.table]["todo"], state, failure=failure, attempts_left=left
            )
        found = yield from precheck(turn)
    yield from _refuse_other_claim(caller, found, claim, usage)
    if replayed:
        yield from send_notices(caller)  # A crash may have come before them.
        return (yield from settlement_of(found, replayed=True, receipt=receipt))
    if usage and state != "writeback_required":
        yield from transact(partial(_charge_last_attempt, turn, usage))
    settlement = yield from (settle(turn) if spend else transact(partial(_acknowledge, turn)))
    yield from send_notices(caller)
    return settlement


@program
def spend_slot(caller: Caller, named: NamedTurn, usage: Mapping[str, int]) -> Steps[Settlement]:
    found = yield from _identify(caller, named)
    turn, state = found[Turn.table]["turn"], settlement_state(found)
    if state == "writeback_required":
        raise Refused(
            state,
            f"Turn {turn} has no writeback, so there is nothing to debit yet.",
            phrase("Run this first: {}", caller.agent_command("turn writeback", turn=turn)),
        )
    if state == "settled":
        return without_failure(found, replayed=True)
    return (yield from settle(turn, usage))._replace(failure=None)


def _acknowledge(turn: str, txn: Transaction) -> Steps[Settlement]:
    found = yield from acknowledge_writeback(txn, (yield from precheck(turn)))
    return (yield from settlement_of(found, replayed=False, receipt=WritebackReceipt))


def _identify(caller: Caller, named: NamedTurn) -> Steps[Precheck]:
    turn = named.turn
    if turn is None and (agent_state := (yield from Read(AgentState, caller.agent))):
        turn = agent_state.last_turn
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
    fix = phrase(
        "Nothing was written. This shows or opens your turn: {}", caller.agent_command("next")
    )
    raise Refused("identity_required", why, fix)


def _refuse_other_claim(
    caller: Caller, found: Precheck, claim: Claim, usage: Mapping[str, int]
) -> Steps[None]:
    turn = found[Turn.table]["turn"]
    if (written := found.get(Writeback.table)) is None:
        yield from require(Lease, turn_key(turn))  # It has neither, which is damage.
        return
    fix = phrase("Go on with: {}", caller.agent_command("next"))
    if written["result"] == "taken_over":
        if usage:
            yield from transact(partial(_charge_fenced_attempt, turn, usage))
        raise Refused("lease_lost", f"Turn {turn} expired, and another agent took it over.", fix)
    if written["asked"] != claim.result:
        raise Refused(
            "result_differs",
            f"Turn {turn} was closed with the result {written['asked']}, not {claim.result}.",
            fix,
        )


def _charge_fenced_attempt(turn: str, usage: Mapping[str, int], txn: Transaction) -> Steps[None]:
    """Under the name that it has on submission, since the takeover may have come after that."""
    failed = yield from latest(Attempt, 1, f"{turn_key(turn)}.")
    yield from charge(txn, turn, f"attempt {failed[0].number + 1 if failed else 1}", usage)


def _charge_last_attempt(turn: str, usage: Mapping[str, int], txn: Transaction) -> Steps[None]:
    """For a turn that is written back. What that attempt has reported already counts once."""
    if lease := (yield from Read(Lease, turn_key(turn))):
        failed = (yield from require(Writeback, lease.key)).result == "failed"
        yield from charge(txn, turn, f"attempt {lease.attempts + (not failed)}", usage)
