"""A notice is one event for one route. It stays in the ledger until it is delivered."""

from collections.abc import Sequence
from functools import partial

from turnkeep.core.base.commands import Text, phrase
from turnkeep.core.base.documents import encode
from turnkeep.core.base.problem import Problem
from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.lookups import current_revision, read_head, read_revision
from turnkeep.core.ledger.summary import read_summary, read_summary_and_tree
from turnkeep.core.ledger.transaction import Transaction, amend, transact
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.head import Head, LogEntry, Notice
from turnkeep.core.model.summary import Summary
from turnkeep.core.ports.alerts import ListRoutes, SendAlert
from turnkeep.core.ports.clock import Now, Sleep
from turnkeep.core.ports.runs import ListRuns
from turnkeep.core.ports.shell import Notify
from turnkeep.core.rules import budget
from turnkeep.core.rules.alerts import COMMAND_ROUTE, QUICK_RETRIES, after_failure, inert
from turnkeep.core.rules.liveness import standing
from turnkeep.core.rules.next_step import raise_command

_TIMEOUT = 30.0
_MAX_NOTICES = 100
_HEADLINES = {
    "gate": "Needs you",
    "stall": "Stalled",
    "out_of_budget": "Out of budget",
    "proved": "Proved",
    "stopped": "Stopped",
    "test": "Test",
}


def routes_of(head: Head) -> Steps[list[str]]:
    command = [COMMAND_ROUTE] if (yield from current_revision(head)).terms.notify else []
    return [*(route.name for route in (yield from ListRoutes())), *command]


def send_due(caller: Caller, head: Head) -> Steps[None]:
    now = head.time((yield from Now()).wall)
    if not head.outbox and not any(due <= now for due in head.notices_due):
        return
    claim = partial(_claim, caller, (yield from routes_of(head)), now)
    while notice := (yield from transact(claim)):
        fault = yield from deliver(caller, notice["route"], notice["event"])
        yield from amend(partial(_record, notice, fault))


def send_last_notices(caller: Caller) -> Steps[None]:
    """With the quick retries: once a run has ended, nothing may come by to try again."""
    yield from send_due(caller, (yield from read_head()))
    for _ in range(QUICK_RETRIES):
        head = yield from read_head()
        soon = [it["due_at"] or 0 for it in head.notices or () if 0 < it["tries"] <= QUICK_RETRIES]
        if not soon:
            return
        yield from Sleep(max(0.0, max(soon) - head.time((yield from Now()).wall)))
        yield from send_due(caller, head)


def take_up_notices(txn: Transaction) -> None:
    """As a run starts: what a crash cut off is due, and what was given up is forgotten."""
    kept = [each for each in txn.head.notices or () if each["due_at"] is not None]
    txn.update(notices=[it if it["tries"] else it | {"due_at": txn.now} for it in kept] or None)


def deliver(caller: Caller, route: str, event: LogEntry) -> Steps[str | None]:
    """The answer says why it failed."""
    if route != COMMAND_ROUTE:
        try:
            summary = yield from read_summary_and_tree(caller)
        except Problem:  # A tree that cannot be read may be the very news.
            summary = yield from read_summary(caller)
        title = f"{_HEADLINES[event['event']]}: {inert(summary.terms.objective, 60)}"
        then = yield from _what_to_type(caller, summary, event)
        body = phrase("{}\nSpent: {}\nNext: {}", inert(event["text"], 400), _cost(summary), then)
        return (yield from SendAlert(route, title, body))
    if (command := (yield from read_revision()).terms.notify) is None:
        return None
    line = encode({**event, "goal": caller.goal})
    if (status := (yield from Notify(command, caller.root, _TIMEOUT, line)).status) == 0:
        return None
    return (
        f"The notify command {'timed out' if status is None else f'exited with status {status}'}."
    )


def _cost(summary: Summary) -> str:
    spent = budget.amounts(summary.head.spent)
    turns = f"{spent.get('turns', 0):,} of {summary.terms.budget.turns:,} turns"
    usage = budget.usage_words({name: spent[name] for name in ("tokens", "usd") if name in spent})
    return f"{turns}, {usage}" if usage else turns


def _what_to_type(caller: Caller, summary: Summary, event: LogEntry) -> Steps[Text]:
    hold = summary.blockers.get(event["todo"] or "")
    if event["event"] == "gate" and hold and hold.gate and summary.terms.outcomes:
        return caller.command("answer", hold.gate, "YOUR ANSWER")
    if event["event"] == "out_of_budget":
        return raise_command(caller, summary)
    if event["event"] in ("stall", "test"):
        return caller.command("status")
    return standing(caller, summary, (yield from ListRuns())).then


def _claim(
    caller: Caller, routes: Sequence[str], now: float, txn: Transaction
) -> Steps[Notice | None]:
    """The first that is due. It is put off while it is sent, so that no other worker sends it."""
    yield from ()
    fresh = [
        Notice(route=route, event=event, tries=0, due_at=now, fault=None)
        for event in txn.head.outbox or ()
        for route in routes
    ]
    notices, claimed = [], None
    for notice in [*(txn.head.notices or ()), *fresh][-_MAX_NOTICES:]:
        is_due = notice["due_at"] is not None and notice["due_at"] <= now
        if is_due and claimed is None and notice["route"] in routes:
            claimed = notice = notice | {"due_at": txn.now + 2 * _TIMEOUT}
        # Another command may only lack the run's environment.
        if not (is_due and caller.is_run and notice["route"] not in routes):
            notices.append(notice)
    txn.update(outbox=None, notices=notices or None)
    return claimed


def _record(sent: Notice, fault: str | None, txn: Transaction) -> None:
    others = [
        each
        for each in txn.head.notices or ()
        if (each["route"], each["event"]["number"]) != (sent["route"], sent["event"]["number"])
    ]
    if fault is not None:
        others.append(after_failure(sent, fault, txn.now))
    txn.update(notices=others or None)
    if fault is not None and not sent["tries"]:
        by = "" if sent["route"] == COMMAND_ROUTE else f"An alert by {sent['route']} failed. "
        txn.log("notify_failed", by + fault)
