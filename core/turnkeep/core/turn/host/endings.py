"""What each way that a host can end means for the turn's lease, by the table of failures."""

from attrs import evolve
from returns.result import Failure

from turnkeep.core.model.roles import role_of
from turnkeep.core.model.turns import Lease, StoredReport
from turnkeep.core.ports.host import Ending, HostNews
from turnkeep.core.rules.hosts.failures import AT_ONCE, TABLE
from turnkeep.core.rules.hosts.reports import read_report, read_role_report


def has_worked(news: HostNews) -> bool:
    return any(news.tokens or ()) or bool(news.usd)


def may_have_failed_at_once(news: HostNews, seconds: float) -> bool:
    """It has, if the tree is as the call found it."""
    ending = news.ending
    failed = ending is not None and ending.kind == "failed" and ending.report is None
    return failed and seconds < AT_ONCE and not has_worked(news)


def after(lease: Lease, news: HostNews, now: float) -> Lease:
    ending = news.ending
    assert ending is not None
    response = TABLE[ending.kind]
    if has_worked(news) or response.step == "cut_short":
        lease = evolve(lease, worked=True)
    if response.occasion is not None:
        since = now if lease.waiting_since is None else lease.waiting_since
        return evolve(lease, retries=lease.retries + 1, waiting_since=since)
    match response.step:
        case "judge":
            finished = ending.kind == "finished"
            return reported(lease, _report(lease, ending) if finished else failed(ending.detail))
        case "restart" if lease.restarts >= response.restarts:
            why = f"The host {response.words}, and was restarted {response.restarts} times."
            return reported(lease, failed(f"{why}\n{ending.detail}"))
        case "restart":
            return evolve(lease, restarts=lease.restarts + 1)
        case _:
            return lease


def failed(detail: str) -> StoredReport:
    return {"failure": detail}


def _report(lease: Lease, ending: Ending) -> StoredReport:
    if role_of(lease.todo) != "work":
        given = read_role_report(ending.report)
        if isinstance(given, Failure):
            return failed(given.failure().message)
        return {"of_role": given.unwrap()}
    read = read_report(ending.report)
    if isinstance(read, Failure):
        return failed(str(read.failure()))
    said, todos = read.unwrap()
    return {"said": said, "todos": [todo._asdict() for todo in todos]}


def reported(lease: Lease, report: StoredReport) -> Lease:
    return evolve(lease, report=report, worked=True, retries=0, restarts=0, waiting_since=None)
