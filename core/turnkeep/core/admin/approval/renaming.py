"""An outcome that only gets another id keeps what is known of it."""

from attrs import evolve

from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.lookups import require
from turnkeep.core.ledger.transaction import Transaction
from turnkeep.core.model.blockers import Effort
from turnkeep.core.model.exam import HeldOutRun
from turnkeep.core.model.outcomes import Measurement, OutcomeState, measurement_key
from turnkeep.core.model.todos import outcome_work
from turnkeep.core.ports.ledger import Read, Write


def carry_over(txn: Transaction, old: str, new: str) -> Steps[None]:
    """Its last check, the answers and failed turns of its work, and its best value."""
    work = outcome_work(new)
    if state := (yield from Read(OutcomeState, old)):
        yield from Write(put=[evolve(state, outcome=new, finding=state.finding | {"of": work})])
    if run := (yield from Read(HeldOutRun, old)):
        yield from Write(put=[HeldOutRun(new, run.finding | {"of": work})], delete=[run])
    if effort := (yield from Read(Effort, outcome_work(old))):
        yield from Write(put=[evolve(effort, work=work)])
    if (number := txn.head.best_measurements.get(old)) is not None:
        best = yield from require(Measurement, measurement_key(old, number))
        best = evolve(best, outcome=new, number=txn.count("measurements"))
        yield from Write(put=[best])
        txn.update(best_measurements=txn.head.best_measurements | {new: best.number})
