"""Checkpoints around each attempt, which tell the agent's changes from everyone else's."""

from collections import Counter
from functools import partial

from attrs import evolve

from turnkeep.core.base.problem import BadInput, Damaged
from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.leases import open_lease
from turnkeep.core.ledger.lookups import latest
from turnkeep.core.ledger.transaction import Transaction, amend, transact
from turnkeep.core.model.changes import TreeChange
from turnkeep.core.model.ids import turn_key
from turnkeep.core.ports.checkpoints import CompareCheckpoints, TakeCheckpoint
from turnkeep.core.ports.ledger import Write


def take_checkpoint(root: str, owner: str, since: str | None = None) -> Steps[str | None]:
    """None where none can be taken. The turn then goes on without, and the log says why."""
    try:
        return (yield from TakeCheckpoint(root, owner, since))
    except (BadInput, Damaged) as problem:
        text = f"No checkpoint was taken, so this cannot be shown or undone. {problem}"
        yield from amend(lambda txn: txn.log("warning", text))
        return None


def record_work(turn: str, root: str) -> Steps[None]:
    """What has changed since the lease's checkpoint is the agent's work."""
    if (lease := (yield from open_lease(turn))) is None or (before := lease.checkpoint) is None:
        return
    after = yield from take_checkpoint(root, turn, before)
    if after is not None and after != before:
        counts: Counter[str] = Counter(
            each["change"] for each in (yield from CompareCheckpoints(before, after))
        )
        yield from transact(partial(_record_work, turn, before, after, {**counts}))


def pass_over_changes(turn: str, root: str) -> Steps[None]:
    """What has changed since the lease's checkpoint is not the agent's: a check's, or a merge's."""
    if (lease := (yield from open_lease(turn))) is None or (before := lease.checkpoint) is None:
        return
    if (after := (yield from take_checkpoint(root, turn, before))) not in (None, before):
        yield from transact(partial(_move_checkpoint, turn, before, after))


def _record_work(
    turn: str, before: str, after: str, counts: dict[str, int], txn: Transaction
) -> Steps[None]:
    if (yield from _move_checkpoint(turn, before, after, txn)):
        last = yield from latest(TreeChange, 1, f"{turn_key(turn)}.")
        number = last[0].number + 1 if last else 1
        yield from Write(put=[TreeChange(turn, number, before, after, counts)])


def _move_checkpoint(turn: str, before: str, after: str | None, _: Transaction) -> Steps[bool]:
    """False if another command has got there first."""
    if (lease := (yield from open_lease(turn))) is None or lease.checkpoint != before:
        return False
    yield from Write(put=[evolve(lease, checkpoint=after)])
    return True
