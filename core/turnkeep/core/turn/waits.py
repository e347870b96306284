"""Ending waits. They cost nothing: turnkeep watches the clock or runs the probe, with no host."""

from functools import partial

from attrs import evolve

from turnkeep.core.base.program import Steps
from turnkeep.core.base.times import show_duration
from turnkeep.core.ledger.blockers import describe_wait, open_gate
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.model.blockers import Blocker
from turnkeep.core.model.goal import Terms
from turnkeep.core.ports.ledger import Read, Write
from turnkeep.core.ports.shell import RunProbe
from turnkeep.core.rules.stalls import backoff

_PROBE_TIMEOUT = 30.0


def check_wait(wait: Blocker, terms: Terms, root: str) -> Steps[None]:
    """End a wait that is due, put its probe off, or turn it into a gate."""
    fault = None
    if wait.probe is not None:
        timeout = min(_PROBE_TIMEOUT, terms.turn.check_timeout, terms.turn.wait_deadline)
        status = (
            yield from RunProbe(wait.probe, root, timeout, sandbox=terms.proof.sandbox)
        ).status
        if status is None:
            fault = f"The probe hung, and was ended after {show_duration(timeout)}."
        elif status != 0:
            fault = f"The probe exited with status {status}."
    yield from transact(partial(_record, wait, fault))


def _record(wait: Blocker, fault: str | None, txn: Transaction) -> Steps[None]:
    if (yield from Read(Blocker, wait.work)) != wait:
        return  # Another process has dealt with it.
    if wait.is_over(txn.now) or (wait.probe is not None and fault is None):
        yield from Write(delete=[wait])
        txn.log("wait_over", "The wait is over.", todo=wait.work)
    elif wait.deadline is not None and txn.now >= wait.deadline:
        question = (
            f"{wait.work} has waited {show_duration(txn.now - wait.since)} "
            f"{(yield from describe_wait(wait))}, which is past its deadline. "
            f"{fault + ' ' if fault else ''}How should the agent go on?"
        )
        yield from open_gate(txn, wait.work, question)
    elif fault is not None:
        probes = wait.probes + 1
        yield from Write(put=[evolve(wait, probes=probes, until=txn.now + backoff(probes + 1))])
        if probes == 1:
            txn.log("probe", f"{fault} It will be run again.", todo=wait.work)
