"""A transaction's view of the goal: its time, its head, and the events that it logs."""

from collections.abc import Callable
from typing import Any, TypeVar

from attrs import asdict, evolve

from turnkeep.core.ledger.effects import Atomically, Read, Write
from turnkeep.core.ledger.head import HEAD, Event, Head
from turnkeep.core.problem import BadInput, Damaged
from turnkeep.core.program import Effect, Steps
from turnkeep.core.work.clock import Instant, Now

T = TypeVar("T")

NOTIFIED_EVENTS = frozenset({"gate", "stall", "out_of_budget", "proved"})
_MAX_OUTBOX = 20
_RETAKES = 5


class Books:
    """The head and the events are written once, as the transaction ends."""

    def __init__(self, head: Head, instant: Instant) -> None:
        self.head = head
        self.instant = instant
        self.now = head.time(instant.wall)
        self.events: list[Event] = []

    def update(self, **changes: Any) -> None:
        self.head = evolve(self.head, **changes)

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
        if self.head.outbox is not None and kind in NOTIFIED_EVENTS:
            self.update(outbox=(*self.head.outbox, asdict(event))[-_MAX_OUTBOX:])

    def ledger_time(self, wall: float) -> float:
        return wall + (self.now - self.instant.wall)


def read_head() -> Steps[Head]:
    head = yield from Read(Head, HEAD)
    if head is None:
        raise unknown_goal()
    return head


def unknown_goal() -> BadInput:
    return BadInput(
        "unknown_goal",
        "This goal is not in the ledger.",
        "Approve its file with `turnkeep apply`, or start a goal with `turnkeep init`.",
    )


def transact(work: Callable[[Books], Steps[T]], first_head: Head | None = None) -> Steps[T]:
    """Do `work` under the goal's write lock. `first_head` starts a goal that is not there yet."""

    def transaction() -> Steps[T]:
        stored = yield from Read(Head, HEAD)
        if (head := stored or first_head) is None:
            raise unknown_goal()
        books = Books(head, (yield from Now()))
        answer = yield from work(books)
        if books.head != stored:
            books.tick()
            yield from Write(put=[books.head, *books.events])
        return answer

    return (yield from retaking(lambda: Atomically(transaction())))


def retaking(transaction: Callable[[], Effect[T]]) -> Steps[T]:
    """Take a transaction again when a lost connection undid all of it."""
    for _ in range(_RETAKES):
        try:
            return (yield from transaction())
        except Damaged as problem:
            if problem.code != "transaction_interrupted":
                raise
    return (yield from transaction())


def heed_clock(head: Head, wall: float) -> Steps[bool]:
    """Whether the clock was set back. Until the ledger hears of that, its time stands still."""
    if set_back := wall < head.wall - 1:
        yield from amend(Books.tick)
    return set_back


def amend(change: Callable[[Books], object]) -> Steps[None]:
    """A transaction that touches only the head and the log."""

    def work(books: Books) -> Steps[None]:
        change(books)
        yield from ()

    yield from transact(work)
