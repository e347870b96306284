"""The effects on checkpoints."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnkeep.interpreter.ledger import LedgerInterpreter

if TYPE_CHECKING:
    from turnkeep.core.model.changes import FileChange
    from turnkeep.core.ports import checkpoints


class CheckpointInterpreter(LedgerInterpreter):
    def take_checkpoint(self, effect: checkpoints.TakeCheckpoint) -> str | None:
        return self.ports.checkpoints.take(self.goal, effect.root, effect.owner, effect.since)

    def compare_checkpoints(self, effect: checkpoints.CompareCheckpoints) -> list[FileChange]:
        return self.ports.checkpoints.compare(self.goal, effect.before, effect.after)
