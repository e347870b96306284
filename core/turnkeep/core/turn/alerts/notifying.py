"""Telling the person of events. Each route hears of each at least once, and can fail nothing."""

from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.lookups import read_head
from turnkeep.core.model.caller import Caller


def send_notices(caller: Caller) -> Steps[None]:
    """Within a run's turn it is left to the run, since a host is not given every route."""
    head = yield from read_head()
    if (head.outbox or head.notices) and (caller.is_run or not caller.inside_turn):
        from turnkeep.core.turn.alerts.notices import send_due  # Most turns have none.

        yield from send_due(caller, head)
