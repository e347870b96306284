"""What each way that a host can end means for the turn's lease."""

from datetime import tzinfo

from attrs import evolve
from returns.result import Failure

from turnkeep.core.base.times import show_time
from turnkeep.core.ledger.transaction import Transaction
from turnkeep.core.model.goal import TurnRules
from turnkeep.core.model.turns import Lease, StoredReport
from turnkeep.core.ports.host import Ending, HostNews
from turnkeep.core.rules.reports import read_report
from turnkeep.core.rules.stalls import backoff

_RESTARTS = 50


def after(txn: Transaction, rules: TurnRules, lease: Lease, news: HostNews, zone: tzinfo) -> Lease:
    ending = news.ending
    assert ending is not None
    spent = news.tokens is not None and sum(news.tokens) > 0
    if spent or ending.kind == "over_budget":
        lease = evolve(lease, worked=True)
    match ending.kind:
        case "finished":
            return _reported(lease, _report(ending))
        case "failed":
            return _reported(lease, failed(ending.detail))
        case "no_capacity" | "usage_limit":
            return _put_off(txn, rules, lease, ending, zone)
        case "interrupted" | "conversation_lost" if lease.restarts >= _RESTARTS:
            return _reported(lease, failed(f"The host was restarted {_RESTARTS} times."))
        case "interrupted" | "conversation_lost":
            return evolve(lease, restarts=lease.restarts + 1)
        case _:
            return lease


def failed(detail: str) -> StoredReport:
    return {"failure": detail}


def _report(ending: Ending) -> StoredReport:
    read = read_report(ending.report)
    if isinstance(read, Failure):
        return failed(str(read.failure()))
    said, todos = read.unwrap()
    return {"said": said, "todos": [todo._asdict() for todo in todos]}


def _reported(lease: Lease, report: StoredReport) -> Lease:
    return evolve(lease, report=report, worked=True, retries=0, restarts=0, waiting_since=None)


def _put_off(
    txn: Transaction, rules: TurnRules, lease: Lease, ending: Ending, zone: tzinfo
) -> Lease:
    """Wait for a reset that is known and still to come. Otherwise, back off."""
    since = txn.now if lease.waiting_since is None else lease.waiting_since
    resets = None if ending.resets_at is None else txn.ledger_time(ending.resets_at)
    if resets is not None and resets <= txn.now:
        resets = None
    retries = lease.retries + 1
    retry_at = min(resets or txn.now + backoff(retries), since + rules.wait_deadline)
    why = "has reached its usage limit" if ending.kind == "usage_limit" else "has no capacity"
    when = show_time(resets or retry_at, zone)
    text = f"The host {why}. Waiting until {when}, at no cost."
    txn.log("no_capacity", text, turn=lease.turn, todo=lease.todo, agent=lease.agent)
    return evolve(lease, retries=retries, retry_at=retry_at, resets_at=resets, waiting_since=since)
