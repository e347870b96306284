"""The person's notify command. It hears of each event at least once, and can fail nothing."""

from functools import partial

from turnkeep.core.base.documents import encode
from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.lookups import current_revision, read_head
from turnkeep.core.ledger.transaction import Transaction, amend
from turnkeep.core.model.caller import Caller
from turnkeep.core.ports.shell import Notify

_TIMEOUT = 30.0


def send_notices(caller: Caller) -> Steps[None]:
    head = yield from read_head()
    if not head.outbox or (command := (yield from current_revision(head)).terms.notify) is None:
        return
    for event in head.outbox:
        notice = encode({**event, "goal": caller.goal})
        status = (yield from Notify(command, caller.root, _TIMEOUT, notice)).status
        yield from amend(partial(_sent, event["number"], status))


def _sent(number: int, status: int | None, txn: Transaction) -> None:
    if txn.head.outbox:
        txn.update(outbox=tuple(each for each in txn.head.outbox if each["number"] != number))
    if status != 0:
        how = "timed out" if status is None else f"exited with status {status}"
        txn.log("notify_failed", f"The notify command {how}.")
