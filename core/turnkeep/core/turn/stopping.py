"""The end of a run that the person did not ask for."""

from turnkeep.core.base.program import Steps, program
from turnkeep.core.base.text import excerpt
from turnkeep.core.ledger.transaction import Transaction, amend
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.head import Stop
from turnkeep.core.turn.notifying import send_notices

_CHARACTERS = 2000


@program
def record_stop(caller: Caller, exit: int, reason: str, fix: str = "") -> Steps[None]:
    """`status` gives the reason until the next run or turn starts."""
    reason, fix = excerpt(reason, _CHARACTERS), excerpt(fix, _CHARACTERS)

    def record(txn: Transaction) -> None:
        turns, agent = txn.head.turns, caller.agent
        txn.update(
            stop=Stop(reason=reason, fix=fix, exit=exit, at=txn.now, agent=agent, turns=turns)
        )
        log_stop(txn, caller, reason)

    yield from amend(record)
    yield from send_notices(caller)


def log_stop(txn: Transaction, caller: Caller, reason: str) -> None:
    txn.log("stopped", f"The run stopped. {reason}", agent=caller.agent)
