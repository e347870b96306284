"""The end of a run that the person did not ask for."""

from turnkeep.core.base.commands import phrase
from turnkeep.core.base.problem import Damaged
from turnkeep.core.base.program import Steps, program, unwrapped
from turnkeep.core.base.text import excerpt, one_line
from turnkeep.core.ledger.transaction import Transaction, amend
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.head import Stop
from turnkeep.core.ports.alerts import ListRoutes, SendAlert
from turnkeep.core.ports.runs import ListRuns
from turnkeep.core.rules.alerts import inert
from turnkeep.core.turn.alerts.notices import send_last_notices

_CHARACTERS = 2000
_KILLED = 137


@program
def record_stop(caller: Caller, exit: int, reason: str, fix: str = "") -> Steps[None]:
    """`status` gives the reason until the next run or turn starts."""
    reason, fix = excerpt(reason, _CHARACTERS), excerpt(fix, _CHARACTERS)

    def record(txn: Transaction) -> None:
        turns, agent = txn.head.turns, caller.agent
        txn.update(
            stop=Stop(reason=reason, fix=fix, exit=exit, at=txn.now, agent=agent, turns=turns)
        )
        log_stop(txn, caller, f"{one_line(reason, 240)} {fix}".rstrip())

    try:
        yield from amend(record)
    except Damaged:  # A full disk or a lost database may be the very reason.
        body = phrase("{}\nNext: {}", inert(reason, 400), caller.command("doctor"))
        for route in (yield from ListRoutes()):
            yield from SendAlert(route.name, f"Stopped: {caller.goal}", body)
        raise
    yield from send_last_notices(caller)


def log_stop(txn: Transaction, caller: Caller, reason: str) -> None:
    txn.log("stopped", f"The run stopped. {reason}", agent=caller.agent)


@program
def record_kill(caller: Caller, pid: int) -> Steps[None]:
    """For a run that could say nothing itself. If another has begun since, it is no news."""
    if any(run.pid == pid and not run.finished for run in (yield from ListRuns())):
        reason = "It was killed, perhaps for want of memory."
        yield from unwrapped(record_stop(caller, _KILLED, reason))
