"""The effects on copies of a tree."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnkeep.interpreter.ledger import LedgerInterpreter

if TYPE_CHECKING:
    from turnkeep.core.ports import copies


class CopyInterpreter(LedgerInterpreter):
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
