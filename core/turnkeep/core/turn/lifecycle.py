"""One turn, from end to end.

    decide → reserve → capture → work → check → write back → debit → receipt

`run` takes all of it, as `run_turn`. An agent that drives itself, by commands or over MCP, does the
work between `next`, which is `open_turn`, and `done`, which is `judge_claim` and then `settle`.
To plan and to review are roles of this same turn: see `roles`. Each half imports its own steps, so
that `next` and `done` do not pay for each other's.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from returns.result import Failure, Result, Success

from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.summary import Summary
from turnkeep.core.model.turns import Claim
from turnkeep.core.rules.budget import NO_USAGE
from turnkeep.core.rules.guard import Verdict
from turnkeep.core.turn.proof.check_runner import CheckRunner

if TYPE_CHECKING:
    from turnkeep.core.turn.admission import Admission, Deliver, Start
    from turnkeep.core.turn.attempts import Judged, Submission
    from turnkeep.core.turn.host.work import Driver
    from turnkeep.core.turn.settlement import Settlement


def run_turn(caller: Caller, driver: Driver) -> Steps[Result[Settlement, Admission]]:
    """A failure says why no turn was opened, or why it was left open."""
    admission = yield from open_turn(caller, driver=driver)
    if (opened := admission.opened) is None:
        return Failure(admission)
    while isinstance(worked := (yield from driver.work(opened)), Claim):
        yield from judge_claim(caller, opened.turn.turn, worked, runner=driver.runner)
    if isinstance(worked, Verdict):
        return Failure(admission._replace(verdict=worked))
    return Success((yield from settle(opened.turn.turn)))


def open_turn(
    caller: Caller, deliver: Deliver | None = None, driver: Driver | None = None
) -> Steps[Admission]:
    """The agent's open turn, a new one, or the reason why there is none."""
    from turnkeep.core.turn.deciding import decide

    while True:
        admission = yield from decide(caller, driver.runner if driver else None)
        if admission.verdict.decision != "run":
            return admission
        if driver is not None:
            yield from driver.inspect_hosts(admission.summary.revision, admission.verdict.work)
        admission = yield from admit(caller, admission.summary, deliver, has_host=bool(driver))
        if admission.verdict.decision != "ready":
            return admission


def admit(
    caller: Caller, seen: Summary, deliver: Deliver | None = None, *, has_host: bool = False
) -> Steps[Admission]:
    from turnkeep.core.turn.admission import Reservation, capture, reserve, start_turn

    def at_once(start: Start, txn: Transaction) -> Steps[Admission]:
        reserved = yield from reserve(txn, caller, seen, start, deliver, has_host=has_host)
        if not isinstance(reserved, Reservation):  # It is resumed, or the guard now says no.
            return reserved
        return (yield from capture(txn, caller, reserved, deliver))

    return (yield from start_turn(caller, seen, at_once))


def judge_claim(
    caller: Caller,
    turn: str,
    claim: Claim,
    usage: Mapping[str, int] = NO_USAGE,
    runner: CheckRunner | None = None,
) -> Steps[Judged]:
    """Leave the turn with a writeback, this call's or another's, or with a failed attempt."""
    from turnkeep.core.turn.judging import tree_to_judge

    tree = yield from tree_to_judge(caller, turn, claim, usage, runner)

    def attempt(submission: Submission) -> Steps[Judged | None]:
        assessment = yield from tree.check(submission)
        committed = yield from tree.commit(submission, assessment)
        return committed and (yield from tree.write_back(submission, committed))

    return (yield from tree.until_judged(attempt))


def settle(turn: str, usage: Mapping[str, int] = NO_USAGE) -> Steps[Settlement]:
    from turnkeep.core.turn.settlement import debit, issue_receipt, precheck, settlement_of

    def at_once(txn: Transaction) -> Steps[Settlement]:
        records = yield from precheck(turn)
        debited = yield from debit(txn, records, usage)
        receipted = yield from issue_receipt(txn, debited)
        return (yield from settlement_of(receipted, replayed=receipted == records))

    return (yield from transact(at_once))
