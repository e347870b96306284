"""The person's notify command. It hears of each event at least once, and can fail nothing."""

from functools import partial

from turnkeep.core.caller import Caller
from turnkeep.core.context.document import encode
from turnkeep.core.goal.records import current_revision
from turnkeep.core.ledger.books import Books, amend, read_head
from turnkeep.core.program import Steps
from turnkeep.core.work.shell import Notify

_TIMEOUT = 30.0


def send_notices(caller: Caller) -> Steps[None]:
    head = yield from read_head()
    if not head.outbox or (command := (yield from current_revision(head)).terms.notify) is None:
        return
    for event in head.outbox:
        notice = encode(event | {"goal": caller.goal})
        status = (yield from Notify(command, caller.root, _TIMEOUT, notice)).status
        yield from amend(partial(_sent, event["number"], status))


def _sent(number: int, status: int | None, books: Books) -> None:
    if books.head.outbox:
        books.update(outbox=tuple(each for each in books.head.outbox if each["number"] != number))
    if status != 0:
        how = "timed out" if status is None else f"exited with status {status}"
        books.log("notify_failed", f"The notify command {how}.")
