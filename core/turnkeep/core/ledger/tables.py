"""Every kind of record. A change to this list or to a record's fields is a new ledger format."""

from turnkeep.core.budget.records import Charge, Tab
from turnkeep.core.context.records import Delivery, Recipient
from turnkeep.core.goal.records import Measurement, Note, Revision, Standing
from turnkeep.core.hold.records import Effort, Gate, Hold
from turnkeep.core.inhost.engagement import Engagement
from turnkeep.core.ledger.head import Event, Head
from turnkeep.core.ledger.port import Table
from turnkeep.core.ledger.record import Record, table_of
from turnkeep.core.todo.records import Dependency, Ready, Todo
from turnkeep.core.turn import records as turn
from turnkeep.core.workers.records import Worker

KINDS: tuple[type[Record], ...] = (
    Head,
    Event,
    Revision,
    Standing,
    Measurement,
    Note,
    Todo,
    Dependency,
    Ready,
    Hold,
    Gate,
    Effort,
    Tab,
    Charge,
    Engagement,
    Worker,
    turn.Seat,
    turn.Lease,
    turn.Turn,
    turn.Attempt,
    turn.Writeback,
    turn.WritebackReceipt,
    turn.TurnDebit,
    turn.SpendReceipt,
    Delivery,
    Recipient,
)


def tables() -> list[Table]:
    return [table_of(kind) for kind in KINDS]
