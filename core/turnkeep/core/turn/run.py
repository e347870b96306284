"""`run`: turn after turn, until the goal is proved or cannot go on without a person."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeAlias

from returns.result import Success

from turnkeep.core.base.commands import phrase
from turnkeep.core.base.problem import Exit, Refused
from turnkeep.core.base.program import Steps, program
from turnkeep.core.ledger.leases import open_lease
from turnkeep.core.ledger.lookups import read_head
from turnkeep.core.ledger.summary import read_summary_and_tree
from turnkeep.core.ledger.transaction import amend, transact
from turnkeep.core.model.agents import AgentState
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.summary import Summary
from turnkeep.core.ports.ledger import Read
from turnkeep.core.ports.listener import Announce
from turnkeep.core.ports.machine import TakeRunLock
from turnkeep.core.rules.guard import EXITS, Verdict, decide
from turnkeep.core.rules.settlement import settlement_state
from turnkeep.core.turn.alerts.notices import take_up_notices
from turnkeep.core.turn.alerts.notifying import send_notices
from turnkeep.core.turn.deciding import announce
from turnkeep.core.turn.host.calling import end_leftover
from turnkeep.core.turn.host.handover import expect_fallback
from turnkeep.core.turn.host.work import Driver, RunOptions, reported_claim
from turnkeep.core.turn.lifecycle import judge_claim, run_turn, settle
from turnkeep.core.turn.progress import Announcer, sleep_until_news
from turnkeep.core.turn.settlement import Settlement, precheck

BeforeTurn: TypeAlias = Callable[[], Steps[None]] | None


class RunEnd(NamedTuple):
    exit: Exit
    verdict: Verdict
    last: Settlement | None = None


@program
def run_goal(caller: Caller, options: RunOptions, before_turn: BeforeTurn = None) -> Steps[RunEnd]:
    caller = caller._replace(is_run=True)
    announcer = Announcer(caller.agent, (yield from read_head()).events)
    yield from become_only_run(caller)
    if (yield from read_head()).notices:
        yield from amend(take_up_notices)
    recovered = yield from _recover(caller)
    if options.hosts.fallbacks:
        yield from transact(partial(expect_fallback, caller.agent))
    if recovered is not None and options.once:
        end = yield from _after_one_turn(caller, recovered)
    else:
        end = yield from _loop(caller, options, announcer, before_turn)
    yield from announcer.catch_up()
    return end


@program
def end_host(caller: Caller) -> Steps[None]:
    """After a signal: end the host and record its usage. The turn stays open for the next run."""
    if (yield from TakeRunLock(caller.agent)):
        yield from end_leftover(caller.agent)


def become_only_run(caller: Caller) -> Steps[None]:
    if not (yield from TakeRunLock(caller.agent)):
        raise Refused(
            "already_running",
            f"Another run of this goal is live for the agent {caller.agent}.",
            phrase(
                "Let it go on, or end it first. A second agent needs its own name, with {agent}."
            ),
        )


def _recover(caller: Caller) -> Steps[Settlement | None]:
    """Finish what a crash left half done and that needs no host, even if the goal is paused."""
    yield from end_leftover(caller.agent)
    if (agent_state := (yield from Read(AgentState, caller.agent))) is None:
        return None
    lease = yield from open_lease(agent_state.last_turn)
    if lease is not None and lease.report is not None:
        yield from judge_claim(caller, lease.turn, (yield from reported_claim(lease, lease.report)))
    if settlement_state((yield from precheck(agent_state.last_turn))) in (
        "writeback_required",
        "settled",
    ):
        return None
    return (yield from settle(agent_state.last_turn))


def _loop(
    caller: Caller, options: RunOptions, announcer: Announcer, before_turn: BeforeTurn
) -> Steps[RunEnd]:
    driver, announced = Driver(caller, options, announcer), None
    while True:
        if before_turn:
            yield from before_turn()
        yield from Announce({"event": "progress", "agent": caller.agent, "lines": ["Deciding."]})
        taken = yield from run_turn(caller, driver)
        if isinstance(taken, Success):
            yield from send_notices(caller)
            if options.once:
                return (yield from _after_one_turn(caller, taken.unwrap()))
            announced = None
            continue
        yield from announcer.catch_up()
        summary, verdict, left_open, _ = taken.failure()
        if not _sleeps_through(verdict, options):
            return RunEnd(
                Exit.OK if verdict.decision == "proved" else EXITS[verdict.decision], verdict
            )
        announced = None if left_open else (yield from _sleep(summary, verdict, driver, announced))


def _sleeps_through(verdict: Verdict, options: RunOptions) -> bool:
    if verdict.decision in ("waiting", "paused"):
        return options.wait
    return options.wait and options.stay and verdict.decision != "proved"


def _sleep(summary: Summary, verdict: Verdict, driver: Driver, announced: str | None) -> Steps[str]:
    """Returns the reason, which is announced only when it is new."""
    if verdict.reason != announced:
        state, reason, _, until = verdict
        yield from driver.announcer.say(
            {"event": "sleeping", "text": reason, "state": state, "until": until}
        )
    # A wait on other work may be due first, though it would not let a turn run.
    holds = () if summary.head.paused else summary.blockers.values()
    wakes = [at for at in (verdict.until, *(hold.wakes_at for hold in holds)) if at is not None]
    wakes += (yield from read_head()).notices_due
    yield from sleep_until_news(min(wakes, default=None), summary.head.events, driver.options.poll)
    return verdict.reason


def _after_one_turn(caller: Caller, settlement: Settlement) -> Steps[RunEnd]:
    summary = yield from read_summary_and_tree(caller)
    verdict = decide(summary)
    yield from announce(caller, summary, verdict)
    match settlement.result:
        case "failed":
            code = Exit.CHECK_FAILED
        case "taken_over":
            code = Exit.REFUSED
        case "cut_short" | "released":
            code = EXITS[verdict.decision] or Exit.OUT_OF_BUDGET
        case _:
            code = Exit.OK
    return RunEnd(code, verdict, settlement)
