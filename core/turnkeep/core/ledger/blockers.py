"""Opening and closing gates and waits. Each blocks its own work and nothing else."""

from attrs import evolve

from turnkeep.core.base.program import Steps
from turnkeep.core.base.text import excerpt
from turnkeep.core.base.times import show_time
from turnkeep.core.ledger.lookups import require
from turnkeep.core.ledger.transaction import Transaction
from turnkeep.core.model.blockers import WHOLE_GOAL, Blocker, Effort, Gate
from turnkeep.core.model.exam import Amendment
from turnkeep.core.model.goal import TurnRules
from turnkeep.core.ports.clock import LocalZone
from turnkeep.core.ports.ledger import Read, Write
from turnkeep.core.rules.stalls import backoff

_ANSWERS_KEPT = 5


def open_gate(
    txn: Transaction,
    work: str,
    question: str,
    turn: str | None = None,
    amendment: Amendment | None = None,
) -> Steps[Gate]:
    gate = yield from put_gate(txn, work, question, amendment)
    txn.log("gate", f"{gate.id} asks: {excerpt(question, 2000)}", turn=turn, todo=work)
    return gate


def put_gate(
    txn: Transaction, work: str, question: str, amendment: Amendment | None = None
) -> Steps[Gate]:
    """With no event, and so no alert."""
    yield from unblock(txn, work)
    gate = Gate(f"g{txn.count('gates')}", work, question, txn.now, amendment=amendment)
    yield from Write(put=[gate, Blocker(work, txn.now, gate.id, question)])
    return gate


def unblock(txn: Transaction, work: str, answer: str | None = None) -> Steps[None]:
    """End the wait or close the gate that holds this work, if there is one."""
    if (blocker := (yield from Read(Blocker, work))) is None:
        return
    closed = []
    if blocker.gate is not None:
        gate = yield from require(Gate, blocker.gate)
        closed.append(evolve(gate, closed_at=txn.now, answer=answer))
    yield from Write(put=closed, delete=[blocker])


def reset_effort(txn: Transaction, work: str, answered: Gate | None = None) -> Steps[None]:
    """A person has looked at this work, so what counted against it no longer does."""
    txn.update(idle_turns=0, planning_turns=0)
    effort = (yield from Read(Effort, work)) or Effort(work)
    answers = effort.answers
    if answered is not None:
        answers += (
            {"gate": answered.id, "question": answered.question, "answer": answered.answer},
        )
    fresh = Effort(work, failures=effort.failures, checked_in=effort.checked_in)
    yield from Write(put=[evolve(fresh, answers=answers[-_ANSWERS_KEPT:])])


def forget_work(txn: Transaction, work: str) -> Steps[None]:
    """The work is closed."""
    assert work != WHOLE_GOAL
    yield from unblock(txn, work)
    yield from Write(delete=[Effort(work)])


def begin_wait(
    txn: Transaction, rules: TurnRules, work: str, until: float | None, probe: str | None
) -> Steps[None]:
    """With both a time and a probe, the probe first runs at that time."""
    wakes = txn.now + backoff(1) if until is None else txn.ledger_time(until)
    blocker = Blocker(
        work, txn.now, until=wakes, deadline=txn.now + rules.wait_deadline, probe=probe
    )
    yield from Write(put=[blocker])
    txn.log("wait", f"Waiting {(yield from describe_wait(blocker))}.", todo=work)


def describe_wait(wait: Blocker) -> Steps[str]:
    if wait.probe is not None or wait.until is None:
        return f"for `{wait.probe}` to succeed"
    return f"until {show_time(wait.until, (yield from LocalZone()))}"
