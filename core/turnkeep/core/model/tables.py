"""Every kind of record. A change to this list or to a record's fields is a new ledger format."""

from turnkeep.core.model.agents import AgentState, Engagement, Worker
from turnkeep.core.model.blockers import Blocker, Effort, Gate
from turnkeep.core.model.changes import OpenUndo, TotalChange, TreeChange, Undo
from turnkeep.core.model.deliveries import Delivery, Recipient
from turnkeep.core.model.drafts import Draft
from turnkeep.core.model.exam import CheckHistory, Exam, HeldOutRun
from turnkeep.core.model.head import Event, Head, Note, Revision
from turnkeep.core.model.outcomes import Measurement, OutcomeState
from turnkeep.core.model.record import Record, Table, table_of
from turnkeep.core.model.reviews import Review
from turnkeep.core.model.todos import Dependency, Ready, SetAsideTodo, Todo
from turnkeep.core.model.turns import (
    Attempt,
    Lease,
    QueuedWork,
    SpendReceipt,
    Turn,
    TurnDebit,
    Writeback,
    WritebackReceipt,
)
from turnkeep.core.model.usage import Charge, TurnUsage

KINDS: tuple[type[Record], ...] = (
    Head,
    Event,
    Revision,
    Draft,
    OutcomeState,
    Measurement,
    Exam,
    CheckHistory,
    HeldOutRun,
    Review,
    Note,
    Todo,
    Dependency,
    Ready,
    SetAsideTodo,
    Blocker,
    Gate,
    Effort,
    TurnUsage,
    Charge,
    Engagement,
    Worker,
    AgentState,
    Lease,
    QueuedWork,
    Turn,
    Attempt,
    Writeback,
    WritebackReceipt,
    TurnDebit,
    SpendReceipt,
    TreeChange,
    TotalChange,
    Undo,
    OpenUndo,
    Delivery,
    Recipient,
)


def tables() -> list[Table]:
    return [table_of(kind) for kind in KINDS]
