"""One turn, from end to end.

    decide → reserve → capture → work → check → write back → debit → receipt

`run` takes all of it, as `run_turn`. An agent that drives itself, by commands or over MCP, does the
work between `next`, which is `open_turn`, and `done`, which is `judge_claim` and then `settle`.
To plan and to review are roles of this same turn: see `roles`.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from returns.result import Failure, Result, Success

from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.captures import load_capture
from turnkeep.core.ledger.lookups import require
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.model.agents import Worker
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.ids import turn_key
from turnkeep.core.model.roles import role_of
from turnkeep.core.model.summary import Summary
from turnkeep.core.model.turns import PASSING_RESULTS, Claim, Turn
from turnkeep.core.ports.ledger import Read
from turnkeep.core.rules.budget import NO_USAGE
from turnkeep.core.rules.guard import Verdict
from turnkeep.core.turn.admission import (
    Admission,
    Deliver,
    capture,
    read_start,
    reserve,
)
from turnkeep.core.turn.attempts import Judged, Submission, write_back
from turnkeep.core.turn.commits.own_tree import OwnTree, root_of
from turnkeep.core.turn.deciding import decide
from turnkeep.core.turn.proof.check_runner import CheckRunner
from turnkeep.core.turn.settlement import Settlement, debit, issue_receipt, precheck, settlement_of

if TYPE_CHECKING:
    from turnkeep.core.turn.host.work import Driver


def run_turn(caller: Caller, driver: "Driver") -> Steps[Result[Settlement, Admission]]:
    """A failure says why no turn was opened, or why it was left open."""
    admission = yield from open_turn(caller, driver=driver)
    if (opened := admission.opened) is None:
        return Failure(admission)
    while isinstance(worked := (yield from driver.work(opened)), Claim):
        driver.runner = CheckRunner(caller.parallel_checks)
        yield from judge_claim(caller, opened.turn.turn, worked, {}, driver.runner)
    if isinstance(worked, Verdict):
        return Failure(admission._replace(verdict=worked))
    return Success((yield from settle(opened.turn.turn)))


def open_turn(
    caller: Caller, deliver: Deliver | None = None, driver: "Driver | None" = None
) -> Steps[Admission]:
    """The agent's open turn, a new one, or the reason why there is none."""
    while (
        admission := (yield from decide(caller, driver.runner if driver else None))
    ).verdict.decision == "run":
        if driver is not None:
            yield from driver.inspect_hosts(admission.summary.revision, admission.verdict.work)
        admission = yield from admit(caller, admission.summary, deliver, driver is not None)
        if admission.verdict.decision != "ready":
            break
    return admission


def admit(
    caller: Caller, seen: Summary, deliver: Deliver | None = None, has_host: bool = False
) -> Steps[Admission]:
    start = yield from read_start(caller, seen)

    def at_once(txn: Transaction) -> Steps[Admission]:
        reserved = yield from reserve(txn, caller, seen, start, deliver, has_host)
        if isinstance(reserved, Admission):  # It is resumed, or the guard has changed its mind.
            return reserved
        return (yield from capture(txn, caller, reserved, deliver))

    admission = yield from transact(at_once)
    opened, set_aside = admission.opened, admission.summary.head.set_aside or {}
    if opened and seen.worker and (ref := set_aside.get(opened.lease.todo)):
        from turnkeep.core.turn.changes.set_aside import take_up_work

        yield from take_up_work(opened, caller.root, ref)
    return admission


def judge_claim(
    caller: Caller,
    turn: str,
    claim: Claim,
    usage: Mapping[str, int],
    runner: CheckRunner | None = None,
) -> Steps[Judged]:
    """Leave the turn with a writeback, this call's or another's, or with a failed attempt."""
    tree = yield from _tree_to_judge(caller, turn, claim, usage)
    tree.runner = runner or CheckRunner(caller.parallel_checks)

    def attempt(submission: Submission) -> Steps[Judged | None]:
        assessment = yield from tree.check(submission)
        committed = yield from tree.commit(submission, assessment)
        return committed and (yield from write_back(submission, committed))

    return (yield from tree.until_judged(attempt))


def settle(turn: str, usage: Mapping[str, int] = NO_USAGE) -> Steps[Settlement]:
    def at_once(txn: Transaction) -> Steps[Settlement]:
        records = yield from precheck(turn)
        debited = yield from debit(txn, records, usage)
        receipted = yield from issue_receipt(txn, debited)
        return (yield from settlement_of(receipted, replayed=receipted == records))

    return (yield from transact(at_once))


def _tree_to_judge(
    caller: Caller, name: str, claim: Claim, usage: Mapping[str, int]
) -> Steps[OwnTree]:
    turn = yield from require(Turn, turn_key(name))
    if claim.result != "abandoned":
        yield from load_capture(caller, turn)
    if role_of(turn.todo) != "work":
        from turnkeep.core.turn.roles.base import RoleTree, role_turn

        return RoleTree(role_turn(turn, (yield from root_of(caller, turn))), claim, usage)
    passing = claim.result in PASSING_RESULTS and claim.host_failure is None
    if passing and (worker := (yield from Read(Worker, turn.agent))):
        from turnkeep.core.turn.commits.merging import MergedTree

        return MergedTree(worker, caller.machine, turn, claim, usage)
    return OwnTree(turn, (yield from root_of(caller, turn)), claim, usage)
