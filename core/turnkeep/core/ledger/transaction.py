"""Transactions: the goal's write lock, and the time, head and log within one."""

from collections.abc import Callable
from typing import Any, TypeVar

from turnkeep.core.base.problem import Damaged
from turnkeep.core.base.program import Effect, Steps
from turnkeep.core.ledger.lookups import unknown_goal
from turnkeep.core.model.head import HEAD, Event, Head
from turnkeep.core.ports.clock import Instant, Now
from turnkeep.core.ports.ledger import Atomically, Read, Write

T = TypeVar("T")

NOTIFIED_EVENTS = frozenset({"gate", "stall", "out_of_budget", "proved", "stopped"})
_MAX_OUTBOX = 20
_RETRIES = 5


class Transaction:
    """The head and the events are written once, as the transaction ends."""

    def __init__(self, head: Head, instant: Instant) -> None:
        self.head = head
        self.instant = instant
        self.now = head.time(instant.wall)
        self.events: list[Event] = []

    def update(self, **changes: Any) -> None:
        self.head = Head(**vars(self.head) | changes)  # At half the cost of `evolve`.

    def tick(self) -> None:
        self.update(clock=self.now, wall=self.instant.wall)

    def count(self, counter: str) -> int:
        """The next number of a sequence that the head keeps."""
        number: int = getattr(self.head, counter) + 1
        self.update(**{counter: number})
        return number

    def log(self, kind: str, text: str, **about: str | None) -> None:
        event = Event(self.count("events"), self.now, kind, text, **about)
        self.events.append(event)
        if kind in NOTIFIED_EVENTS:
            self.update(outbox=(*(self.head.outbox or ()), event.entry)[-_MAX_OUTBOX:])

    def ledger_time(self, wall: float) -> float:
        return wall + (self.now - self.instant.wall)


def transact(work: Callable[[Transaction], Steps[T]], first_head: Head | None = None) -> Steps[T]:
    """Do `work` under the goal's write lock. `first_head` starts a goal that is not there yet."""

    def transaction() -> Steps[T]:
        stored = yield from Read(Head, HEAD)
        if (head := stored or first_head) is None:
            raise unknown_goal()
        txn = Transaction(head, (yield from Now()))
        answer = yield from work(txn)
        if txn.head != stored:
            txn.tick()
            yield from Write(put=[txn.head, *txn.events])
        return answer

    return (yield from retry_if_disconnected(lambda: Atomically(transaction())))


def retry_if_disconnected(transaction: Callable[[], Effect[T]]) -> Steps[T]:
    """Take a transaction again when a lost connection undid all of it."""
    for _ in range(_RETRIES):
        try:
            return (yield from transaction())
        except Damaged as problem:
            if problem.code != "transaction_interrupted":
                raise
    return (yield from transaction())


def record_clock_change(head: Head, wall: float) -> Steps[bool]:
    """Whether the clock was set back. Until the ledger hears of that, its time stands still."""
    if set_back := wall < head.wall - 1:
        yield from amend(Transaction.tick)
    return set_back


def amend(change: Callable[[Transaction], object]) -> Steps[None]:
    """A transaction that touches only the head and the log."""

    def work(txn: Transaction) -> Steps[None]:
        change(txn)
        yield from ()

    yield from transact(work)
