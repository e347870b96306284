"""A review outside `run`: because it is asked for, or for an agent that drives itself."""

from functools import partial

from returns.result import Failure

from turnkeep.core.base.commands import phrase
from turnkeep.core.base.problem import BadInput, Exit, HostUnavailable, Problem
from turnkeep.core.base.program import Steps, program
from turnkeep.core.ledger.blockers import unblock
from turnkeep.core.ledger.leases import turn_is_open
from turnkeep.core.ledger.lookups import read_head, require
from turnkeep.core.ledger.summary import read_summary_and_tree
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.ids import turn_key
from turnkeep.core.model.reviews import Review, review_key
from turnkeep.core.model.roles import REVIEW
from turnkeep.core.model.turns import Turn
from turnkeep.core.ports.ledger import Read, Write
from turnkeep.core.ports.machine import ReleaseRunLocks, TakeRunLock
from turnkeep.core.ports.tree import Fingerprint
from turnkeep.core.rules import guard
from turnkeep.core.rules.guard import EXITS, Verdict
from turnkeep.core.turn.admission import Admission
from turnkeep.core.turn.alerts.notifying import send_notices
from turnkeep.core.turn.deciding import announce, decide
from turnkeep.core.turn.host.calling import end_leftover
from turnkeep.core.turn.host.work import Driver, RunOptions
from turnkeep.core.turn.lifecycle import run_turn
from turnkeep.core.turn.progress import Announcer
from turnkeep.core.turn.run import RunEnd, become_only_run


@program
def review_now(caller: Caller, options: RunOptions) -> Steps[RunEnd]:
    """A tree and revision that have their review keep it, at no cost."""
    announcer = Announcer(caller.agent, (yield from read_head()).events)
    yield from become_only_run(caller)
    summary = (yield from decide(caller)).summary
    if not summary.terms.outcomes:
        fix = phrase("Plan it and approve the plan first: {}", caller.command("run"))
        raise BadInput(
            "no_plan", "The goal has no outcome yet, so there is nothing to review.", fix
        )
    if (lease := summary.own_turn) and lease.todo != REVIEW:
        raise turn_is_open(caller, (yield from require(Turn, lease.key)))
    key = review_key(summary.head.revision, summary.tree or (yield from Fingerprint(caller.root)))
    review = None if lease else (yield from Read(Review, key))
    if review and not (review.failure and not review.approved):
        return _end(
            review, "This tree and revision have their review already, so nothing was spent."
        )
    if review:
        yield from transact(partial(_forget_failure, review))
    taken = yield from _take_review(caller, options, announcer)
    yield from announcer.catch_up()
    if isinstance(taken, Verdict):
        return RunEnd(EXITS[taken.decision] or Exit.OUT_OF_BUDGET, taken)
    return _end(taken, "The review passed." if taken.passed else "The review did not pass.")


def review_for_agent(caller: Caller, due: Admission) -> Steps[Admission | None]:
    """Start the reviewer that the goal names. The answer is why there is no review, if so."""
    terms = due.summary.terms
    if caller.inside_turn or not (
        (terms.review and terms.review.names_program) or terms.host.names_program
    ):
        why = (
            "The result must be reviewed, and not by the agent that made it. "
            "The goal names no host for that, so a person must start the review."
        )
        return due._replace(verdict=due.verdict._replace(reason=why))
    if not (yield from TakeRunLock(caller.agent)):
        return due._replace(verdict=Verdict("waiting", "The review is under way."))
    announcer = Announcer(caller.agent, due.summary.head.events)
    try:
        taken = yield from _take_review(caller, RunOptions(wait=False), announcer)
    except Problem as problem:
        yield from ReleaseRunLocks()
        if not isinstance(problem, HostUnavailable):
            raise
        why = f"The reviewer cannot be started from here. {problem.message}"
        return due._replace(verdict=due.verdict._replace(reason=why))
    yield from ReleaseRunLocks()
    if isinstance(taken, Verdict) and taken.decision in ("waiting", "run"):
        return due._replace(verdict=taken._replace(decision="waiting"))
    return None


def _take_review(
    caller: Caller, options: RunOptions, announcer: Announcer
) -> Steps[Review | Verdict]:
    yield from end_leftover(caller.agent)
    asking = caller._replace(wants_review=True)
    taken = yield from run_turn(asking, Driver(caller, options, announcer))
    if isinstance(taken, Failure):
        refused: Admission = taken.failure()
        return refused.verdict
    yield from send_notices(caller)
    turn = yield from require(Turn, turn_key(taken.unwrap().turn))
    if review := (yield from Read(Review, review_key(turn.revision, turn.tree))):
        return review
    summary = yield from read_summary_and_tree(asking)  # The turn was cut short.
    yield from announce(caller, summary, verdict := guard.decide(summary))
    return verdict


def _forget_failure(review: Review, txn: Transaction) -> Steps[None]:
    yield from unblock(txn, REVIEW)
    yield from Write(delete=[review])


def _end(review: Review, said: str) -> RunEnd:
    return RunEnd(Exit.OK if review.clears else Exit.CHECK_FAILED, Verdict("ready", said))
