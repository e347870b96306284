"""Checkpoints around each attempt, which tell the agent's changes from everyone else's."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from attrs import evolve

from turnkeep.core.base.problem import BadInput, Damaged
from turnkeep.core.base.program import Steps
from turnkeep.core.base.text import counted
from turnkeep.core.ledger.leases import open_lease
from turnkeep.core.ledger.lookups import latest
from turnkeep.core.ledger.transaction import Transaction, amend, transact
from turnkeep.core.model.agents import Worker
from turnkeep.core.model.changes import ONLY, Pair, TotalChange, TreeChange
from turnkeep.core.model.ids import turn_key
from turnkeep.core.model.outcomes import OutcomeState
from turnkeep.core.model.roles import role_of
from turnkeep.core.model.turns import Lease, Turn
from turnkeep.core.ports.checkpoints import TakeCheckpoint
from turnkeep.core.ports.ledger import Read, Scan, Write

_KINDS = ("added", "changed", "deleted", "renamed")
_NOT_TAKEN = "0" * 40
"""The name of a checkpoint that no store has."""


def take_checkpoint(root: str, owner: str, since: str | None = None) -> Steps[str | None]:
    """None where none can be taken. The turn then goes on without, and the log says why."""
    try:
        return (yield from TakeCheckpoint(root, owner, since))
    except (BadInput, Damaged) as problem:
        text = f"No checkpoint was taken, so this cannot be shown or undone. {problem}"
        yield from amend(lambda txn: txn.log("warning", text))
        return None


def record_work(turn: str, root: str, *, add_up: bool = True) -> Steps[None]:
    """What has changed since the lease's checkpoint is the agent's work."""
    if (lease := (yield from open_lease(turn))) is None or (before := lease.checkpoint) is None:
        return
    if role_of(lease.todo) != "work":
        return
    after = yield from take_checkpoint(root, turn, before)
    if after is None:
        yield from transact(partial(_go_on_without, lease, before))
    if after is None or after == before:
        return
    from turnkeep.core.turn.changes import combining as changes

    pair = Pair(before=before, after=after)
    counts = yield from changes.counts_of(pair)
    yield from transact(partial(_record_work, lease, pair, counts))
    if add_up:
        yield from add_up_work()


def add_up_work() -> Steps[None]:
    from turnkeep.core.turn.changes.combining import update_total

    with suppress(BadInput, Damaged):  # The work stays pending, and is added with the next.
        yield from update_total()


def describe_counts(counts: Mapping[str, int]) -> str:
    """Such as "3 files: 2 added, 1 deleted"."""
    parts = ", ".join(f"{counts[kind]:,} {kind}" for kind in _KINDS if counts.get(kind))
    return f"{counted(sum(counts.values()), 'file')}: {parts}" if parts else "no files"


def pass_over_changes(turn: str, root: str) -> Steps[None]:
    """What has changed since the lease's checkpoint is not the agent's: a check's, or a merge's."""
    if (lease := (yield from open_lease(turn))) is None or (before := lease.checkpoint) is None:
        return
    if (after := (yield from take_checkpoint(root, turn, before))) not in (None, before):
        yield from transact(partial(_move_checkpoint, turn, before, after))


def _record_work(lease: Lease, pair: Pair, counts: dict[str, int], txn: Transaction) -> Steps[None]:
    if (yield from _move_checkpoint(lease.turn, pair["before"], pair["after"], txn)):
        text = f"The agent changed {describe_counts(counts)}."
        txn.log("changes", text, turn=lease.turn, todo=lease.todo, agent=lease.agent)
        yield from add_stretch(lease.turn, pair, counts, txn)


def _go_on_without(lease: Lease, before: str, txn: Transaction) -> Steps[None]:
    """From here only the fingerprint says whether the turn changed anything.

    The gap is recorded, so that `diff` names it and `undo` does not take back half a turn.
    """
    if (yield from _move_checkpoint(lease.turn, before, None, txn)):
        yield from add_stretch(lease.turn, Pair(before=before, after=_NOT_TAKEN), {}, txn)


def add_stretch(turn: str, pair: Pair, counts: dict[str, int], txn: Transaction) -> Steps[None]:
    last = yield from latest(TreeChange, 1, f"{turn_key(turn)}.")
    number = last[0].number + 1 if last else 1
    proved = yield from _proved_without(turn)
    change = TreeChange(
        turn, number, pair["before"], pair["after"], counts, txn.head.events, proved
    )
    total = yield from Read(TotalChange, ONLY)
    total = evolve(total, pending=(*total.pending, pair)) if total else TotalChange(pair, counts)
    yield from Write(put=[change, total])


def _proved_without(turn: str) -> Steps[tuple[str, ...]]:
    """In a tree that agents share, what another has proved meanwhile may rest on these changes."""
    states = [each for each in (yield from Scan(OutcomeState)) if each.proved]
    opened = (yield from Read(Turn, turn_key(turn))) if states else None
    if opened and not (yield from Read(Worker, opened.agent)):
        states = [each for each in states if each.at <= opened.at or each.turn == turn]
    return tuple(each.outcome for each in states)


def _move_checkpoint(turn: str, before: str, after: str | None, _: Transaction) -> Steps[bool]:
    """False if another command has got there first."""
    if (lease := (yield from open_lease(turn))) is None or lease.checkpoint != before:
        return False
    yield from Write(put=[evolve(lease, checkpoint=after)])
    return True
