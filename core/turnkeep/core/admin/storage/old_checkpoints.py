"""The checkpoints that `store gc` removes: those that only old turns and undos still need."""

import re
from collections.abc import Callable

from turnkeep.core.admin.storage.files import owner_of
from turnkeep.core.base.program import Steps
from turnkeep.core.model.changes import ONLY, OpenUndo, TotalChange, Undo
from turnkeep.core.model.ids import turn_key
from turnkeep.core.model.record import ordinal
from turnkeep.core.model.turns import Lease, Turn
from turnkeep.core.ports.changes import ListCheckpoints
from turnkeep.core.ports.clock import Now
from turnkeep.core.ports.ledger import Consistently, Read, Scan
from turnkeep.core.ports.storage import Amount, MeasureCheckpoints, RemoveCheckpoints
from turnkeep.core.turn.changes.combining import COMBINED

_IN_USE_SECONDS = 600
"""For this long, a command may be reading a checkpoint that no record names."""


def remove_checkpoints(is_old: Callable[[Turn], Steps[bool]], settled_by: float) -> Steps[Amount]:
    kept = yield from ListCheckpoints()
    needed = yield from Consistently(_needed(kept, is_old, settled_by, (yield from Now()).wall))
    doomed: dict[str, float] = {}
    for checkpoints in kept.values():
        for name in checkpoints.keys() - needed:
            doomed[name] = max(checkpoints[name], doomed.get(name, 0.0))
    if not doomed:
        return Amount()
    amount = yield from MeasureCheckpoints(list(doomed))
    yield from RemoveCheckpoints(doomed)
    return amount


def _needed(
    kept: dict[str, dict[str, float]],
    is_old: Callable[[Turn], Steps[bool]],
    settled_by: float,
    wall: float,
) -> Steps[set[str]]:
    needed = {lease.checkpoint for lease in (yield from Scan(Lease)) if lease.checkpoint}
    total, undoing = (yield from Read(TotalChange, ONLY)), (yield from Read(OpenUndo, ONLY))
    pairs = [total.pair, *total.pending] if total else []
    for pair in filter(None, [*pairs, undoing.restore if undoing else None]):
        needed |= {pair["before"], pair["after"]}
    for owner, checkpoints in kept.items():
        recent = {name for name, at in checkpoints.items() if at > wall - _IN_USE_SECONDS}
        if owner == COMBINED:
            needed |= recent
        elif owner.startswith("undo-"):
            undo = yield from Read(Undo, turn_key(owner.removeprefix("undo-")))
            if undo is None or undo.by_hand:
                needed |= recent
            elif undo.at > settled_by:
                needed.update(checkpoints)
        elif not ((turn := (yield from _turn_of(owner))) and (yield from is_old(turn))):
            needed.update(checkpoints)  # An owner that is no turn, such as the exam, keeps them.
    return needed


def _turn_of(owner: str) -> Steps[Turn | None]:
    """A turn's first checkpoint is taken before it has an id, and so is owned by its number."""
    if number := re.fullmatch(r"t([0-9]{1,12})", owner):
        return (yield from Read(Turn, ordinal(int(number[1]))))
    return (yield from owner_of(owner))
