"""Driving one open turn to its settlement: host, checks, and again while attempts are left."""

from functools import partial
from typing import NamedTuple

from attrs import evolve

from turnkeep.core.base.documents import Document
from turnkeep.core.base.problem import BadInput, HostUnavailable
from turnkeep.core.base.program import Steps
from turnkeep.core.base.times import show_duration
from turnkeep.core.ledger.blockers import open_gate
from turnkeep.core.ledger.captures import OpenTurn, load_capture
from turnkeep.core.ledger.leases import open_lease, renew
from turnkeep.core.ledger.lookups import current_revision, read_head
from turnkeep.core.ledger.todos import add_within
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.model.blockers import WHOLE_GOAL
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.todos import NewTodo
from turnkeep.core.model.turns import Claim, Lease, Turn, TurnResult
from turnkeep.core.ports.clock import Now
from turnkeep.core.ports.host import Ending, HostTraits
from turnkeep.core.ports.ledger import Write
from turnkeep.core.ports.listener import Announce
from turnkeep.core.ports.tree import Fingerprint
from turnkeep.core.rules.checks import HOST, fault
from turnkeep.core.rules.guard import Verdict
from turnkeep.core.rules.switches import AskedSwitches
from turnkeep.core.turn.attempts import root_of, write_back
from turnkeep.core.turn.claims import make_claim
from turnkeep.core.turn.commits import leftovers, remember_leftovers
from turnkeep.core.turn.host.calling import call_host
from turnkeep.core.turn.host.endings import failed
from turnkeep.core.turn.notifying import send_notices
from turnkeep.core.turn.progress import Announcer, sleep_until_news
from turnkeep.core.turn.settlement import Settlement, settle, settle_within
from turnkeep.core.turn.writeback import TurnEnd, close


class RunOptions(NamedTuple):
    once: bool = False
    wait: bool = True
    """Sleep through waits and pauses."""
    stay: bool = False
    """Sleep also when a person is needed or the budget is spent."""
    poll: float = 0.5
    """The seconds between looks at the ledger and at the host."""
    switches: AskedSwitches = AskedSwitches()


class Driver(NamedTuple):
    caller: Caller
    host: HostTraits
    options: RunOptions
    announcer: Announcer


def drive(driver: Driver, opened: OpenTurn) -> Steps[Settlement | Verdict]:
    """A verdict says why the turn was left open."""
    turn, first = opened.turn, True
    while lease := (yield from open_lease(turn.turn)):
        yield from driver.announcer.catch_up()
        if lease.report is not None:
            yield from judge_report(driver.caller, lease)
            continue
        # A person who starts a run has reason to think that capacity is back.
        if lease.retry_at is not None and (lease.resets_at is not None or not first):
            if verdict := (yield from _await_capacity(driver, lease, lease.retry_at)):
                return verdict
            if (yield from _gave_up(driver.caller, turn, lease)):
                continue
        if not first:
            yield from load_capture(driver.caller, turn)
        first = False
        poll, switches = driver.options.poll, driver.options.switches
        ending = yield from call_host(driver.caller, opened, driver.host, poll, switches)
        yield from _act_on_ending(driver, turn, ending)
    settlement = yield from settle(turn.turn)
    yield from send_notices(driver.caller)
    return settlement


def judge_report(caller: Caller, lease: Lease) -> Steps[None]:
    assert lease.report is not None
    about = {"turn": lease.turn, "todo": lease.todo, "agent": lease.agent}
    yield from Announce({"event": "progress", **about, "lines": ["Running the checks."]})
    try:
        claim = yield from _claim(lease, lease.report)
    except BadInput as malformed:
        claim = Claim(host_failure=fault(HOST, "The host's result is malformed.", str(malformed)))
    yield from write_back(caller, lease.turn, claim, {})


def _claim(lease: Lease, report: Document) -> Steps[Claim]:
    if "failure" in report:
        summary, _, tail = report["failure"].partition("\n")
        return Claim(host_failure=fault(HOST, summary, tail))
    claim = yield from make_claim(**report["said"])
    if report["todos"]:
        yield from transact(partial(_add_todos, lease.turn))
    return claim


def _add_todos(turn: str, txn: Transaction) -> Steps[None]:
    """All of a report's todos or none, and only once."""
    lease = yield from open_lease(turn)
    if lease is not None and lease.report is not None:
        yield from Write(put=[evolve(lease, report=lease.report | {"todos": []})])
        for todo in lease.report["todos"]:
            yield from add_within(lease.agent, True, NewTodo(**todo), txn)


def _await_capacity(driver: Driver, lease: Lease, until: float) -> Steps[Verdict | None]:
    if lease.awake is not None:  # It was resumed, and so renewed as if for work.
        yield from transact(partial(_rest, lease.turn, until))
    while True:
        head = yield from read_head()
        if head.paused:
            return Verdict("paused", "A person paused the goal.")
        if head.time((yield from Now()).wall) >= until:
            return None
        if not driver.options.wait:
            return Verdict("waiting", "The host has no capacity.", lease.todo, until)
        yield from sleep_until_news(until, head.events, driver.options.poll)


def _rest(turn: str, until: float, txn: Transaction) -> Steps[None]:
    """Keep the turn through a wait, which costs no hours."""
    if lease := (yield from open_lease(turn)):
        timeout = (yield from current_revision(txn.head)).terms.turn.timeout
        yield from renew(txn, lease, max(0.0, until - txn.now) + timeout, working=False)


def _gave_up(caller: Caller, turn: Turn, lease: Lease) -> Steps[bool]:
    deadline = (yield from current_revision((yield from read_head()))).terms.turn.wait_deadline
    assert lease.retry_at is not None
    assert lease.waiting_since is not None
    if lease.retry_at < lease.waiting_since + deadline:
        return False
    why = f"The host has had no capacity for {show_duration(deadline)}."
    yield from _end_early(caller, turn, why, question=f"{why} Answer to try again.")
    return True


def _act_on_ending(driver: Driver, turn: Turn, ending: Ending) -> Steps[None]:
    """The endings after which the turn cannot simply go on."""
    caller = driver.caller
    if ending.kind == "over_budget":
        yield from _end_early(caller, turn, ending.detail or "The budget is spent.")
    elif ending.kind == "quota_exhausted":
        question = f"The host's quota is used up, and it names no reset. {ending.detail}"
        yield from _end_early(caller, turn, ending.detail, f"{question} Answer to try again.")
    elif ending.kind == "unavailable":
        released = yield from _end_early(caller, turn, ending.detail, only_if_free=True)
        if released or driver.host.structured:
            raise HostUnavailable("host_unavailable", ending.detail, ending.fix)
        # A script that has done work, and then exits as if it were missing, has merely failed.
        yield from transact(partial(_store_failure, turn.turn, ending.detail))


def _store_failure(turn: str, detail: str, txn: Transaction) -> Steps[None]:
    if lease := (yield from open_lease(turn)):
        yield from Write(put=[evolve(lease, report=failed(detail))])


def _end_early(
    caller: Caller, turn: Turn, why: str, question: str | None = None, *, only_if_free: bool = False
) -> Steps[bool]:
    """Close a turn unchecked. It is free if the agent never worked in it."""
    root = yield from root_of(caller, turn)
    tree = yield from Fingerprint(root)
    rules = (yield from current_revision((yield from read_head()))).terms.turn
    uncommitted = (yield from leftovers(turn, root)) if rules.commit else None

    def end(txn: Transaction) -> Steps[bool]:
        if (lease := (yield from open_lease(turn.turn))) is None:
            return False
        worked = lease.worked or lease.attempts > 0 or tree != turn.tree
        if worked and only_if_free:
            return False
        terms = (yield from current_revision(txn.head)).terms
        result: TurnResult = "cut_short" if worked else "released"
        yield from close(txn, terms, turn, lease, TurnEnd(result, Claim(result, why), tree))
        yield from settle_within(txn, turn.turn)
        if uncommitted is not None:
            yield from remember_leftovers(turn.agent, uncommitted)
        if question is not None:
            yield from open_gate(txn, WHOLE_GOAL, question, turn.turn)
        return True

    return (yield from transact(end))
