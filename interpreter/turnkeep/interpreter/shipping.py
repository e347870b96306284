"""The effects of a pull request."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnkeep.interpreter.ledger import LedgerInterpreter

if TYPE_CHECKING:
    from turnkeep.core.ports import shipping


class ShippingInterpreter(LedgerInterpreter):
    def list_remotes(self, effect: shipping.ListRemotes) -> list[str] | None:
        return self.ports.shipping.remotes(effect.root)
