"""Renewing a lease, which is also when a turn's hours are charged."""

from attrs import evolve

from turnkeep.core.budget.charging import charge
from turnkeep.core.budget.meters import HOURS
from turnkeep.core.ledger.books import Books
from turnkeep.core.ledger.effects import Read, Write
from turnkeep.core.program import Steps
from turnkeep.core.turn.identity import turn_key
from turnkeep.core.turn.records import Lease


def open_lease(turn: str) -> Steps[Lease | None]:
    """The turn's lease, unless it has been written back."""
    lease = yield from Read(Lease, turn_key(turn))
    return None if lease is None or lease.written_back else lease


def renew(books: Books, lease: Lease, seconds: float, *, working: bool = True) -> Steps[Lease]:
    """Store the lease for `seconds` more. A holder that went away is charged up to its expiry."""
    awake = books.instant.awake
    elapsed = 0.0 if lease.awake is None else min(max(0.0, awake - lease.awake), lease.granted)
    lease = evolve(
        lease,
        expires_at=books.now + seconds,
        granted=seconds,
        awake=awake if working else None,
        milliseconds=lease.milliseconds + round(elapsed * 1000),
    )
    yield from charge(books, lease.turn, "clock", {HOURS.unit: lease.milliseconds})
    yield from Write(put=[lease])
    return lease
