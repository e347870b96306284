"""Reading and renewing a stored lease, which is also when a turn's hours are charged."""

from collections.abc import Container

from attrs import evolve

from turnkeep.core.base.commands import phrase
from turnkeep.core.base.problem import Refused
from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.transaction import Transaction
from turnkeep.core.ledger.usage import charge
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.ids import turn_key
from turnkeep.core.model.turns import Lease, Turn
from turnkeep.core.ports.ledger import Read, Scan, Write
from turnkeep.core.rules.budget import HOURS
from turnkeep.core.rules.leases import renewed


def open_lease(turn: str) -> Steps[Lease | None]:
    """The turn's lease, unless it has been written back."""
    lease = yield from Read(Lease, turn_key(turn))
    return None if lease is None or lease.written_back else lease


def turn_is_open(caller: Caller, turn: Turn) -> Refused:
    """For a command that needs the turn's files at rest."""
    holder = caller._replace(agent=turn.agent)
    return Refused(
        "turn_open",
        f"Turn {turn.turn} is open in {turn.root}, so its files may still change.",
        phrase(
            "Wait for it to end, or close it with: {}",
            holder.agent_command("done", result="abandoned", turn=turn.turn),
        ),
    )


def renew(txn: Transaction, lease: Lease, seconds: float, *, working: bool = True) -> Steps[Lease]:
    """Store the lease for `seconds` more."""
    lease = renewed(lease, txn.now, txn.instant.awake, seconds, working=working)
    yield from charge(txn, lease.turn, "clock", {HOURS.unit: lease.milliseconds})
    yield from Write(put=[lease])
    return lease


def withdraw_merged_proofs(kept: Container[str]) -> Steps[None]:
    """Of what turns proved as they joined the branch, later turns need now only keep these."""
    for lease in (yield from Scan(Lease)):
        if merging := lease.merging:
            proves = [outcome for outcome in merging["proves"] if outcome in kept]
            if proves != merging["proves"]:
                yield from Write(put=[evolve(lease, merging=merging | {"proves": proves})])
