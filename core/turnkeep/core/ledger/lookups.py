"""Lookups in the ledger that many programs make."""

from collections.abc import Callable

from turnkeep.core.base.commands import command, goalless_command, phrase
from turnkeep.core.base.problem import BadInput, Damaged
from turnkeep.core.base.program import Steps
from turnkeep.core.model.head import HEAD, Head, Revision
from turnkeep.core.model.record import R, ordinal
from turnkeep.core.ports.ledger import Read, Scan
from turnkeep.core.ports.store import Span

_BATCH = 1000


def current_revision(head: Head) -> Steps[Revision]:
    return require(Revision, ordinal(head.revision))


def read_revision() -> Steps[Revision]:
    return (yield from current_revision((yield from read_head())))


def require(kind: type[R], key: str) -> Steps[R]:
    """A record that another one refers to."""
    record = yield from Read(kind, key)
    if record is None:
        raise Damaged(
            "missing_record",
            f"The ledger's {kind.table} lack {key!r}, which other records refer to.",
            phrase("Run `{}`, and restore the state directory from a backup.", command("doctor")),
        )
    return record


def visit(kind: type[R], visitor: Callable[[R], object]) -> Steps[None]:
    """Go through a whole table without holding it in memory."""
    after = None
    while batch := (yield from Scan(kind, Span(after=after, limit=_BATCH))):
        for record in batch:
            visitor(record)
        after = batch[-1].key


def latest(kind: type[R], count: int, prefix: str = "") -> Steps[list[R]]:
    """The last records of a table, oldest first."""
    return (yield from Scan(kind, Span(prefix, limit=count, reverse=True)))[::-1]


def read_head() -> Steps[Head]:
    head = yield from Read(Head, HEAD)
    if head is None:
        raise unknown_goal()
    return head


def unknown_goal() -> BadInput:
    return BadInput(
        "unknown_goal",
        "This goal is not in the ledger.",
        phrase(
            "Approve its file with `{}`, or start a goal with `{}`.",
            goalless_command("apply"),
            goalless_command("init", "OBJECTIVE", check="COMMAND"),
        ),
    )
