"""The work of a turn under `run`: calls of the host, until it makes a claim."""

from functools import partial
from typing import NamedTuple

from attrs import evolve

from turnkeep.core.base.problem import BadInput, HostUnavailable
from turnkeep.core.base.program import Steps
from turnkeep.core.base.times import show_duration
from turnkeep.core.ledger.authority import require_outsider
from turnkeep.core.ledger.blockers import open_gate
from turnkeep.core.ledger.captures import OpenTurn, load_capture
from turnkeep.core.ledger.leases import open_lease
from turnkeep.core.ledger.lookups import current_revision, read_head, read_revision
from turnkeep.core.ledger.todos import add_within
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.model.blockers import WHOLE_GOAL
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.goal import HostChoice, Terms
from turnkeep.core.model.head import Revision
from turnkeep.core.model.roles import Role, role_of
from turnkeep.core.model.todos import NewTodo
from turnkeep.core.model.turns import Claim, Lease, StoredReport, Turn, TurnResult
from turnkeep.core.ports.clock import Now
from turnkeep.core.ports.ledger import Write
from turnkeep.core.ports.listener import Announce
from turnkeep.core.ports.tree import Fingerprint
from turnkeep.core.rules.guard import Verdict
from turnkeep.core.rules.hosts.fallback import AllOut
from turnkeep.core.rules.proof.checks import HOST, fault
from turnkeep.core.rules.switches import AskedSwitches
from turnkeep.core.turn.changes.checkpoints import record_work
from turnkeep.core.turn.claims import make_claim
from turnkeep.core.turn.commits.own_tree import root_of
from turnkeep.core.turn.host.calling import call_host
from turnkeep.core.turn.host.choosing import AskedHosts, as_reviewer, with_host_found
from turnkeep.core.turn.host.endings import failed, reported
from turnkeep.core.turn.host.handover import (
    begin_waiting,
    forget_outages,
    next_host,
    why_all_are_out,
)
from turnkeep.core.turn.host.inspecting import ReadyHost, inspect_hosts
from turnkeep.core.turn.progress import Announcer, progress_of, sleep_until_news
from turnkeep.core.turn.proof.check_runner import CheckRunner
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
    hosts: AskedHosts = AskedHosts()


class Driver:
    """Drives one agent's hosts, for as long as its run lasts."""

    def __init__(self, caller: Caller, options: RunOptions, announcer: Announcer) -> None:
        self.caller = caller
        self.options = options
        self.announcer = announcer
        self.runner: CheckRunner | None = None
        """That of the last claim, for a verification that follows at once."""
        self._asked = options.hosts
        self._hosts: dict[str, ReadyHost] = {}
        self._lineups: dict[Role, dict[str, ReadyHost]] = {}
        self._role: Role = "work"
        self._warned: set[str] = set()
        self._inspected_revision = 0
        self._opened: OpenTurn | None = None
        self._called: set[str] = set()
        self._capture_is_new = False

    def work(self, opened: OpenTurn) -> Steps[Claim | Verdict | None]:
        """A host's next claim, why the turn is left open, or None once it is written back."""
        turn = opened.turn
        if opened is not self._opened:
            yield from self._take_up(opened)
        while lease := (yield from open_lease(turn.turn)):
            yield from self.announcer.catch_up()
            if lease.report is not None:
                self.runner = CheckRunner(self.caller.parallel_checks)
                return (yield from reported_claim(lease, lease.report))
            # A person may have added a fallback during a wait.
            if lease.retry_at is not None or role_of(turn.todo) != self._role:
                revision = yield from read_revision()
                yield from self.inspect_hosts(revision, turn.todo)
            host = yield from next_host(lease, self._hosts, self._called)
            if not isinstance(host, AllOut):
                yield from self._call(opened._replace(lease=lease), host)
            elif host.step != "wait":
                yield from self._give_up(turn, host)
            elif verdict := (yield from self._wait(turn, host)):
                return verdict
        return None

    def inspect_hosts(self, revision: Revision, work: str | None) -> Steps[None]:
        """Before any spend, and again whenever a person has changed the goal."""
        if self._inspected_revision != revision.number:
            self._lineups, self._warned, self._inspected_revision = {}, set(), revision.number
        self._role = role_of(work)
        for role in (self._role, "review") if revision.terms.review else (self._role,):
            if role not in self._lineups:
                self._lineups[role] = yield from self._inspect(revision.terms, role)
        self._hosts = self._lineups[self._role]

    def _inspect(self, terms: Terms, role: Role) -> Steps[dict[str, ReadyHost]]:
        if role != "review" or terms.review is None or not terms.review.names_program:
            self._asked = yield from with_host_found(self._asked)
        asked = self._asked
        if role == "review":
            own = terms.review is not None and terms.review.names_program
            if asked.first != HostChoice() and (asked.for_review or not own):
                yield from require_outsider(self.caller, "choose the reviewer")
            terms, asked = as_reviewer(terms, asked)
        hosts, warnings = yield from inspect_hosts(terms, asked)
        for warning in warnings:
            if warning not in self._warned:
                yield from self.announcer.say_warning(warning)
        self._warned.update(warnings)
        return hosts

    def _take_up(self, opened: OpenTurn) -> Steps[None]:
        self._opened, self._capture_is_new = opened, True
        if opened.resumed:
            turn, text = opened.turn, "Resumed from its capture."
            yield from self.announcer.say(
                {"event": "resumed", "text": text, "turn": turn.turn, "todo": turn.todo}
            )

    def _call(self, opened: OpenTurn, host: ReadyHost) -> Steps[None]:
        if not self._capture_is_new:
            yield from load_capture(self.caller, opened.turn)
        self._capture_is_new = False
        self._called.add(host.label)
        self.runner = None  # The host may change what no fingerprint shows, and make no claim.
        poll, switches = self.options.poll, self.options.switches
        ending = yield from call_host(self.caller, opened, host, poll, switches)
        if ending.kind == "over_budget":
            yield from _end_early(self.caller, opened.turn, ending.detail or "The budget is spent.")

    def _wait(self, turn: Turn, out: AllOut) -> Steps[Verdict | None]:
        """Sleep until a host is due back, or there is news. At the deadline, ask a person."""
        why = why_all_are_out(out, alone=len(self._hosts) == 1)
        lease = yield from transact(partial(begin_waiting, turn.turn, out, why))
        if lease is None or (until := lease.retry_at) is None:
            return None
        head = yield from read_head()
        yield from self.announcer.catch_up()
        if head.paused:
            return Verdict("paused", "A person paused the goal.")
        if head.revision != self._inspected_revision:
            return None
        if head.time((yield from Now()).wall) < until:
            if not self.options.wait:
                return Verdict("waiting", "The host has no capacity.", lease.todo, until)
            yield from sleep_until_news(until, head.events, self.options.poll)
        elif until < out.until:
            deadline = (yield from current_revision(head)).terms.turn.wait_deadline
            why = f"The host has had no capacity for {show_duration(deadline)}."
            yield from _end_early(self.caller, turn, why, f"{why} Answer to try again.", out)
        return None

    def _give_up(self, turn: Turn, out: AllOut) -> Steps[None]:
        """No host will come back by itself."""
        last, alone = out.outages[-1], len(self._hosts) == 1
        why = why_all_are_out(out, alone=alone, with_detail=True)
        question: str | None = f"{why}\nAnswer to try again."
        if out.step == "stop":
            detail = last["detail"] if alone else why
            released = yield from _end_early(self.caller, turn, detail, out=out, only_if_free=True)
            if released or self._hosts[last["host"]].traits.structured:
                raise HostUnavailable("host_unavailable", detail, last["fix"])
            # A script that has done work, and then exits as if it were missing, has merely failed.
            question = None
        elif last["kind"] != "failed_at_once":
            yield from _end_early(self.caller, turn, last["detail"], question, out)
            return
        elif (yield from Fingerprint((yield from root_of(self.caller, turn)))) != turn.tree:
            question = None
        yield from transact(partial(_fail_attempt, turn.turn, out, question))


def reported_claim(lease: Lease, report: StoredReport) -> Steps[Claim]:
    yield from Announce(progress_of(lease, ["Running the checks."]))
    try:
        return (yield from _claim(lease, report))
    except BadInput as malformed:
        return Claim(fault=fault(HOST, "The host's result is malformed.", str(malformed)))


def _claim(lease: Lease, report: StoredReport) -> Steps[Claim]:
    if "failure" in report:
        summary, _, tail = report["failure"].partition("\n")
        return Claim(fault=fault(HOST, summary, tail))
    if "of_role" in report:
        return Claim(report=report["of_role"])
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


def _fail_attempt(turn: str, out: AllOut, question: str | None, txn: Transaction) -> Steps[None]:
    """The question is asked after the last attempt, so that no second turn goes the same way."""
    if (lease := (yield from open_lease(turn))) is None:
        return
    last = out.outages[-1]
    yield from Write(put=[reported(lease, failed(last["detail"]))])
    final = lease.attempts + 1 >= (yield from current_revision(txn.head)).terms.turn.attempts
    yield from forget_outages(lease.agent, out.hosts if final else [last["host"]])
    if final and question is not None:
        yield from open_gate(txn, WHOLE_GOAL, question, turn)


def _end_early(
    caller: Caller,
    turn: Turn,
    why: str,
    question: str | None = None,
    out: AllOut | None = None,
    *,
    only_if_free: bool = False,
) -> Steps[bool]:
    """Close a turn unchecked. It is free if the agent never worked in it."""
    root = yield from root_of(caller, turn)
    rules = (yield from read_revision()).terms.turn
    works = role_of(turn.todo) == "work"
    if not works and (left := (yield from open_lease(turn.turn))):
        from turnkeep.core.turn.roles.base import role_turn

        yield from role_turn(turn, root).remove_copy(left)
    if works and rules.commit:
        from turnkeep.core.turn.changes.leftovers import remember_unchecked

        yield from remember_unchecked(turn, root, rules)
    yield from record_work(turn.turn, root)
    tree = (yield from Fingerprint(root)) if works else turn.tree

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
        if out is not None:
            yield from forget_outages(turn.agent, out.hosts)
        if question is not None:
            yield from open_gate(txn, WHOLE_GOAL, question, turn.turn)
        return True

    return (yield from transact(end))
