"""The work of a turn under `run`: calls of the host, until it makes a claim."""

from functools import partial
from typing import NamedTuple

from attrs import evolve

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
from turnkeep.core.model.summary import Summary
from turnkeep.core.model.todos import NewTodo
from turnkeep.core.model.turns import Claim, Lease, StoredReport, Turn, TurnResult
from turnkeep.core.ports.clock import Now
from turnkeep.core.ports.host import Ending, HostTraits, InspectHost
from turnkeep.core.ports.ledger import Write
from turnkeep.core.ports.listener import Announce
from turnkeep.core.ports.tree import Fingerprint
from turnkeep.core.rules.checks import HOST, fault
from turnkeep.core.rules.guard import Verdict
from turnkeep.core.rules.switches import AskedSwitches
from turnkeep.core.turn.checkpoints import record_work
from turnkeep.core.turn.claims import make_claim
from turnkeep.core.turn.host.calling import call_host
from turnkeep.core.turn.host.endings import failed
from turnkeep.core.turn.host.metering import require_meterable_limits
from turnkeep.core.turn.own_tree import root_of
from turnkeep.core.turn.progress import Announcer, progress_of, sleep_until_news
from turnkeep.core.turn.settlement import finish_settling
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


class Driver:
    """Drives one agent's host, for as long as its run lasts."""

    def __init__(self, caller: Caller, options: RunOptions, announcer: Announcer) -> None:
        self.caller = caller
        self.options = options
        self.announcer = announcer
        self._host: HostTraits | None = None
        self._inspected_revision = 0
        self._opened: OpenTurn | None = None
        self._called = False

    def inspect_host(self, summary: Summary) -> Steps[None]:
        """Before any spend, see that the host can run and can meter the goal's limits."""
        if self._inspected_revision != summary.head.revision:
            self._host = host = yield from InspectHost()
            for warning in (*host.warnings, *require_meterable_limits(summary.terms, host)):
                yield from self.announcer.say_warning(warning)
            self._inspected_revision = summary.head.revision

    def work(self, opened: OpenTurn) -> Steps[Claim | Verdict | None]:
        """The host's next claim, why the turn is left open, or None once it is written back."""
        turn, host = opened.turn, self._host
        assert host is not None
        if opened is not self._opened:
            yield from self._take_up(opened)
        while lease := (yield from open_lease(turn.turn)):
            yield from self.announcer.catch_up()
            if lease.report is not None:
                return (yield from reported_claim(lease, lease.report))
            # A person who starts a run has reason to think that capacity is back.
            if lease.retry_at is not None and (lease.resets_at is not None or self._called):
                if verdict := (yield from _await_capacity(self.options, lease, lease.retry_at)):
                    return verdict
                if (yield from _gave_up(self.caller, turn, lease)):
                    continue
            if self._called:
                yield from load_capture(self.caller, turn)
            self._called = True
            poll, switches = self.options.poll, self.options.switches
            ending = yield from call_host(self.caller, opened, host, poll, switches)
            yield from _act_on_ending(self.caller, host, turn, ending)
        return None

    def _take_up(self, opened: OpenTurn) -> Steps[None]:
        self._opened, self._called = opened, False
        if opened.resumed:
            turn, text = opened.turn, "Resumed from its capture."
            yield from self.announcer.say(
                {"event": "resumed", "text": text, "turn": turn.turn, "todo": turn.todo}
            )


def reported_claim(lease: Lease, report: StoredReport) -> Steps[Claim]:
    yield from Announce(progress_of(lease, ["Running the checks."]))
    try:
        return (yield from _claim(lease, report))
    except BadInput as malformed:
        return Claim(host_failure=fault(HOST, "The host's result is malformed.", str(malformed)))


def _claim(lease: Lease, report: StoredReport) -> Steps[Claim]:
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


def _await_capacity(options: RunOptions, lease: Lease, until: float) -> Steps[Verdict | None]:
    if lease.awake is not None:  # It was resumed, and so renewed as if for work.
        yield from transact(partial(_hold_through_wait, lease.turn, until))
    while True:
        head = yield from read_head()
        if head.paused:
            return Verdict("paused", "A person paused the goal.")
        if head.time((yield from Now()).wall) >= until:
            return None
        if not options.wait:
            return Verdict("waiting", "The host has no capacity.", lease.todo, until)
        yield from sleep_until_news(until, head.events, options.poll)


def _hold_through_wait(turn: str, until: float, txn: Transaction) -> Steps[None]:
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


def _act_on_ending(caller: Caller, host: HostTraits, turn: Turn, ending: Ending) -> Steps[None]:
    """The endings after which the turn cannot simply go on."""
    if ending.kind == "over_budget":
        yield from _end_early(caller, turn, ending.detail or "The budget is spent.")
    elif ending.kind == "quota_exhausted":
        question = f"The host's quota is used up, and it names no reset. {ending.detail}"
        yield from _end_early(caller, turn, ending.detail, f"{question} Answer to try again.")
    elif ending.kind == "unavailable":
        released = yield from _end_early(caller, turn, ending.detail, only_if_free=True)
        if released or host.structured:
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
    rules = (yield from current_revision((yield from read_head()))).terms.turn
    if rules.commit:
        from turnkeep.core.turn.leftovers import remember_unchecked

        yield from remember_unchecked(turn, root, rules)
    yield from record_work(turn.turn, root)
    tree = yield from Fingerprint(root)

    def end(txn: Transaction) -> Steps[bool]:
        if (lease := (yield from open_lease(turn.turn))) is None:
            return False
        worked = lease.worked or lease.attempts > 0 or tree != turn.tree
        if worked and only_if_free:
            return False
        terms = (yield from current_revision(txn.head)).terms
        result: TurnResult = "cut_short" if worked else "released"
        yield from close(txn, terms, turn, lease, TurnEnd(result, Claim(result, why), tree))
        yield from finish_settling(turn.turn, txn)
        if question is not None:
            yield from open_gate(txn, WHOLE_GOAL, question, turn.turn)
        return True

    return (yield from transact(end))
