"""The least that must be read to know whether a goal has moved."""

from typing import NamedTuple

from turnkeep.core.ledger.books import read_head
from turnkeep.core.ledger.effects import Consistently, Scan, require
from turnkeep.core.ledger.head import Head
from turnkeep.core.program import Steps, program
from turnkeep.core.turn.records import Lease, Turn
from turnkeep.core.work.clock import Now


class Pulse(NamedTuple):
    head: Head
    leases: list[Lease]
    tree: str | None
    """While a turn is live, the fingerprint of the tree as that turn found it."""


@program
def pulse() -> Steps[Pulse]:
    return (yield from Consistently(_pulse()))


def _pulse() -> Steps[Pulse]:
    head, leases = (yield from read_head()), (yield from Scan(Lease))
    now = head.time((yield from Now()).wall)
    live = [lease for lease in leases if not lease.written_back and lease.expires_at > now]
    return Pulse(head, leases, (yield from require(Turn, live[-1].key)).tree if live else None)
