"""Who is at work, on what, and how it goes."""

from turnkeep.core.budget import meters
from turnkeep.core.budget.charging import read_tab
from turnkeep.core.context.document import Document
from turnkeep.core.ledger.effects import Read, Scan, require
from turnkeep.core.program import Steps
from turnkeep.core.todo.records import Todo
from turnkeep.core.turn.records import Lease, Turn


def read_workers() -> Steps[list[Document]]:
    """One entry for each open turn. `title` is None for work on an outcome."""
    found = []
    for lease in (yield from Scan(Lease)):
        if lease.written_back:
            continue
        todo, tab = (yield from Read(Todo, lease.todo)), (yield from read_tab(lease.turn))
        found.append(
            {
                "turn": lease.turn,
                "todo": lease.todo,
                "title": todo and todo.plan.title,
                "agent": lease.agent,
                "since": (yield from require(Turn, lease.key)).at,
                "expires_at": lease.expires_at,
                "retry_at": lease.retry_at,
                "failed_attempts": lease.attempts,
                "failure": lease.failure,
                "usage": meters.amounts(meters.added(tab.sources.values())),
            }
        )
    return found
