"""Settlement: a turn's state follows from which records exist, and only moves forward.

first record that is missing    state                         next step
----------------------------    --------------------------    ------------------------------
the turn                        identity_required             refuse; nothing is written
its writeback                   writeback_required            check, write back
the writeback's receipt         writeback_receipt_required    write it; no debit before this
the debit                       spend_required                debit
the debit's receipt             spend_receipt_required        write only the receipt
none                            settled                       return the original receipt
"""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from turnkeep.core.model.record import Record, Row
from turnkeep.core.model.turns import SpendReceipt, Turn, TurnDebit, Writeback, WritebackReceipt

State: TypeAlias = Literal[
    "identity_required",
    "writeback_required",
    "writeback_receipt_required",
    "spend_required",
    "spend_receipt_required",
    "settled",
]

TABLE: tuple[tuple[type[Record], Sequence[str], State], ...] = (
    # The record, what the precheck reads of it, and the state while it is missing.
    (Turn, ("turn", "todo", "agent"), "identity_required"),
    (Writeback, ("asked", "result", "free"), "writeback_required"),
    (WritebackReceipt, ("id",), "writeback_receipt_required"),
    (TurnDebit, ("turns",), "spend_required"),
    (SpendReceipt, ("id",), "spend_receipt_required"),
)

Precheck: TypeAlias = dict[str, Row]


def settlement_state(found: Precheck) -> State:
    return next((state for kind, _, state in TABLE if kind.table not in found), "settled")
