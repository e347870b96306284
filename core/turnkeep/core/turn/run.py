"""`run`: turn after turn, until the goal is proved or cannot go on without a person."""

from typing import NamedTuple

from turnkeep.core.base.problem import Exit, Refused
from turnkeep.core.base.program import Steps, program
from turnkeep.core.ledger.leases import open_lease
from turnkeep.core.ledger.lookups import current_revision, read_head
from turnkeep.core.ledger.summary import read_summary_and_tree
from turnkeep.core.model.agents import AgentState
from turnkeep.core.model.caller import Caller
from turnkeep.core.ports.host import InspectHost
from turnkeep.core.ports.ledger import Read
from turnkeep.core.ports.listener import Announce
from turnkeep.core.ports.machine import TakeRunLock
from turnkeep.core.rules.guard import EXITS, Verdict, decide
from turnkeep.core.rules.settlement import settlement_state
from turnkeep.core.turn.admission import Admission, admit, announce, prepare
from turnkeep.core.turn.host.calling import end_leftover
from turnkeep.core.turn.host.metering import require_meterable_limits
from turnkeep.core.turn.host.work import Driver, RunOptions, drive, judge_report
from turnkeep.core.turn.progress import Announcer, sleep_until_news
from turnkeep.core.turn.settlement import Settlement, precheck, settle


class RunEnd(NamedTuple):
    exit: Exit
    verdict: Verdict
    last: Settlement | None = None


@program
def run_goal(caller: Caller, options: RunOptions) -> Steps[RunEnd]:
    announcer = Announcer(caller.agent, (yield from read_head()).events)
    yield from become_only_run(caller)
    recovered = yield from _recover(caller)
    if recovered is not None and options.once:
        end = yield from _after_one_turn(caller, recovered)
    else:
        end = yield from _loop(caller, options, announcer)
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
            "Let it go on, or end it first. A second agent needs its own name, with --agent.",
        )


def _recover(caller: Caller) -> Steps[Settlement | None]:
    """Finish what a crash left half done and that needs no host, even if the goal is paused."""
    yield from end_leftover(caller.agent)
    if (seat := (yield from Read(AgentState, caller.agent))) is None:
        return None
    lease = yield from open_lease(seat.last_turn)
    if lease is not None and lease.report is not None:
        yield from judge_report(caller, lease)
    if settlement_state((yield from precheck(seat.last_turn))) in ("writeback_required", "settled"):
        return None
    return (yield from settle(seat.last_turn))


def _loop(caller: Caller, options: RunOptions, announcer: Announcer) -> Steps[RunEnd]:
    driver, vetted, announced = None, 0, None
    while True:
        yield from Announce({"event": "progress", "agent": caller.agent, "lines": ["Deciding."]})
        admission = yield from prepare(caller)
        if admission.verdict.decision == "run":
            if driver is None or vetted != admission.summary.head.revision:
                driver = yield from _inspect_host(caller, options, announcer)
                vetted = admission.summary.head.revision
            admission = yield from admit(caller, admission.summary)
        yield from announcer.catch_up()
        verdict = admission.verdict
        if driver is not None and (opened := admission.opened):
            announced = None
            if opened.resumed:
                about = {"turn": opened.turn.turn, "todo": opened.turn.todo}
                yield from announcer.say("resumed", "Resumed from its capture.", **about)
            driven = yield from drive(driver, opened)
            if isinstance(driven, Verdict) and not options.wait:
                return RunEnd(Exit.WAITING, driven)
            if isinstance(driven, Settlement) and options.once:
                return (yield from _after_one_turn(caller, driven))
        elif verdict.decision != "ready":
            if not _sleeps_through(verdict, options):
                proved = verdict.decision == "proved"
                return RunEnd(Exit.OK if proved else EXITS[verdict.decision], verdict)
            announced = yield from _sleep(admission, options, announcer, announced)


def _inspect_host(caller: Caller, options: RunOptions, announcer: Announcer) -> Steps[Driver]:
    """Before any spend, see that the host can run and can meter the goal's limits."""
    host = yield from InspectHost()
    terms = (yield from current_revision((yield from read_head()))).terms
    for warning in (*host.warnings, *require_meterable_limits(terms, host)):
        yield from announcer.say("warning", warning)
    return Driver(caller, host, options, announcer)


def _sleeps_through(verdict: Verdict, options: RunOptions) -> bool:
    if verdict.decision in ("waiting", "paused"):
        return options.wait
    return options.wait and options.stay and verdict.decision != "proved"


def _sleep(
    admission: Admission, options: RunOptions, announcer: Announcer, announced: str | None
) -> Steps[str]:
    """Returns the reason, which is announced only when it is new."""
    verdict, summary = admission.verdict, admission.summary
    if verdict.reason != announced:
        details = {"state": verdict.decision, "until": verdict.until}
        yield from announcer.say("sleeping", verdict.reason, **details)
    # A wait on other work may be due first, though it would not let a turn run.
    holds = () if summary.head.paused else summary.holds.values()
    wakes = [at for at in (verdict.until, *(hold.wakes_at for hold in holds)) if at is not None]
    yield from sleep_until_news(min(wakes, default=None), summary.head.events, options.poll)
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
