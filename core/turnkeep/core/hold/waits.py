"""Waits cost nothing: turnkeep watches the clock or runs the probe, and starts no host."""

from collections.abc import Iterable
from functools import partial

from attrs import evolve

from turnkeep.core.goal.spec import TurnRules
from turnkeep.core.hold.gates import open_gate
from turnkeep.core.hold.records import Hold
from turnkeep.core.ledger.books import Books, transact
from turnkeep.core.ledger.effects import Read, Write
from turnkeep.core.program import Steps
from turnkeep.core.work.clock import LocalZone
from turnkeep.core.work.shell import RunProbe
from turnkeep.core.work.times import show_duration, show_time

_LONGEST_PAUSE = 300.0
_PROBE_TIMEOUT = 30.0


def backoff(tries: int) -> float:
    """One second after the first try, then twice as long each time."""
    return min(_LONGEST_PAUSE, 2.0 ** min(tries - 1, 20))


def begin_wait(
    books: Books, rules: TurnRules, work: str, until: float | None, probe: str | None
) -> Steps[None]:
    """With both a time and a probe, the probe first runs at that time."""
    wakes = books.now + backoff(1) if until is None else books.ledger_time(until)
    hold = Hold(work, books.now, until=wakes, deadline=books.now + rules.wait_deadline, probe=probe)
    yield from Write(put=[hold])
    books.log("wait", f"Waiting {(yield from describe(hold))}.", todo=work)


def describe(wait: Hold) -> Steps[str]:
    if wait.probe is not None or wait.until is None:
        return f"for `{wait.probe}` to succeed"
    return f"until {show_time(wait.until, (yield from LocalZone()))}"


def due(holds: Iterable[Hold], now: float) -> list[Hold]:
    return [hold for hold in holds if hold.wakes_at is not None and hold.wakes_at <= now]


def tend(wait: Hold, rules: TurnRules, root: str) -> Steps[None]:
    """End a wait that is due, put its probe off, or turn it into a gate."""
    fault = None
    if wait.probe is not None:
        timeout = min(_PROBE_TIMEOUT, rules.check_timeout, rules.wait_deadline)
        status = (yield from RunProbe(wait.probe, root, timeout)).status
        if status is None:
            fault = f"The probe hung, and was ended after {show_duration(timeout)}."
        elif status != 0:
            fault = f"The probe exited with status {status}."
    yield from transact(partial(_record, wait, fault))


def _record(wait: Hold, fault: str | None, books: Books) -> Steps[None]:
    if (yield from Read(Hold, wait.work)) != wait:
        return  # Another process has tended it.
    if wait.is_over(books.now) or (wait.probe is not None and fault is None):
        yield from Write(delete=[wait])
        books.log("wait_over", "The wait is over.", todo=wait.work)
    elif wait.deadline is not None and books.now >= wait.deadline:
        question = (
            f"{wait.work} has waited {show_duration(books.now - wait.since)} "
            f"{(yield from describe(wait))}, which is past its deadline. "
            f"{fault + ' ' if fault else ''}How should the agent go on?"
        )
        yield from open_gate(books, wait.work, question)
    elif fault is not None:
        probes = wait.probes + 1
        yield from Write(put=[evolve(wait, probes=probes, until=books.now + backoff(probes + 1))])
        if probes == 1:
            books.log("probe", f"{fault} It will be run again.", todo=wait.work)
