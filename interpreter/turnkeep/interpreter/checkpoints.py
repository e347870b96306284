"""The effects on checkpoints, and on the copies of a tree that are made from them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnkeep.interpreter.ledger import LedgerInterpreter

if TYPE_CHECKING:
    from turnkeep.core.model.changes import FileChange
    from turnkeep.core.ports import changes, checkpoints, copies, restoring, storage
    from turnkeep.core.ports.changes import Entry


class CheckpointInterpreter(LedgerInterpreter):
    @property
    def _checkpoints(self) -> checkpoints.Checkpoints:
        return self.ports.checkpoints

    def take_checkpoint(self, effect: checkpoints.TakeCheckpoint) -> str | None:
        return self._checkpoints.take(self.goal, effect.root, effect.owner, effect.since)

    def compare_checkpoints(self, effect: checkpoints.CompareCheckpoints) -> list[FileChange]:
        return self._checkpoints.compare(self.goal, effect.before, effect.after)

    # Showing and combining changes

    def list_checkpoints(self, _: changes.ListCheckpoints) -> dict[str, dict[str, float]]:
        return self._checkpoints.kept(self.goal)

    def find_missing(self, effect: changes.FindMissing) -> set[str]:
        return self._checkpoints.missing(self.goal, effect.checkpoints)

    def read_patch(self, effect: changes.ReadPatch) -> changes.Patch:
        return self._checkpoints.patch(
            self.goal, effect.before, effect.after, effect.max_bytes, effect.paths
        )

    def read_differences(self, effect: changes.ReadDifferences) -> dict[str, tuple[Entry, Entry]]:
        return self._checkpoints.differences(self.goal, effect.before, effect.after)

    def merge_file(self, effect: changes.MergeFile) -> str | None:
        return self._checkpoints.merge(self.goal, effect.base, effect.ours, effect.theirs)

    def amend_checkpoint(self, effect: changes.AmendCheckpoint) -> str:
        return self._checkpoints.amend(self.goal, effect.checkpoint, effect.entries, effect.owner)

    # Taking them back

    def read_entries(self, effect: restoring.ReadEntries) -> dict[str, Entry]:
        return self._checkpoints.read(self.goal, effect.root, effect.paths)

    def find_not_held(self, effect: restoring.FindNotHeld) -> set[str]:
        return self._checkpoints.not_held(self.goal, effect.entries)

    def find_older(self, effect: restoring.FindOlder) -> set[str]:
        return self._checkpoints.older(effect.root, effect.paths, effect.than)

    def find_obstacles(self, effect: restoring.FindObstacles) -> list[str]:
        return self._checkpoints.obstacles(self.goal, effect.root, effect.before, effect.after)

    def restore_files(self, effect: restoring.RestoreFiles) -> list[str]:
        return self._checkpoints.restore(self.goal, effect.root, effect.before, effect.after)

    def restore_index(self, effect: restoring.RestoreIndex) -> None:
        self._checkpoints.restore_index(effect.root, effect.entries)

    def commit_undo(self, effect: restoring.CommitUndo) -> str | None:
        return self._checkpoints.commit_undo(effect.root, effect.turn, effect.message, effect.paths)

    def revert_commit(self, effect: restoring.RevertCommit) -> restoring.Reverted:
        return self._checkpoints.revert(effect.root, effect.turn, effect.commit, effect.message)

    def find_reverted(self, effect: checkpoints.FindReverted) -> list[str]:
        return self._checkpoints.reverted(self.goal, effect.root, effect.commits)

    # Copies of a tree

    def keep_files(self, effect: copies.KeepFiles) -> str | None:
        return self.ports.copies.keep_files(self.goal, effect)

    def make_copy(self, effect: copies.MakeCopy) -> copies.Copy:
        return self.ports.copies.make(self.goal, effect)

    def lay_over(self, effect: copies.LayOver) -> None:
        self.ports.copies.lay_over(self.goal, effect)

    def remove_copy(self, effect: copies.RemoveCopy) -> None:
        self.ports.copies.remove(effect.copy)

    def has_checkpoint(self, effect: copies.HasCheckpoint) -> bool:
        return self.ports.copies.has(self.goal, effect.checkpoint)

    def pack_checkpoint(self, effect: copies.PackCheckpoint) -> bytes:
        return self.ports.copies.pack(self.goal, effect.checkpoint)

    def unpack_checkpoint(self, effect: copies.UnpackCheckpoint) -> None:
        self.ports.copies.unpack(self.goal, effect)

    # Export, import and gc

    def measure_checkpoints(self, effect: storage.MeasureCheckpoints) -> storage.Amount:
        return self._checkpoints.measure(self.goal, effect.checkpoints)

    def remove_checkpoints(self, effect: storage.RemoveCheckpoints) -> None:
        self._checkpoints.remove(self.goal, effect.checkpoints)

    def pack_checkpoints(self, effect: storage.PackCheckpoints) -> bytes:
        return self._checkpoints.pack(self.goal, effect.start)

    def unpack_checkpoints(self, effect: storage.UnpackCheckpoints) -> None:
        self._checkpoints.unpack(self.goal, effect.start, effect.piece)
