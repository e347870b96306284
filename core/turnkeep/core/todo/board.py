"""The one way that todos change: together with their indexes and counts."""

from collections import Counter
from collections.abc import Sequence

from attrs import evolve

from turnkeep.core.ledger.books import Books
from turnkeep.core.ledger.effects import Scan, Write, require
from turnkeep.core.ledger.port import Span
from turnkeep.core.ledger.record import Record
from turnkeep.core.program import Steps
from turnkeep.core.todo import index
from turnkeep.core.todo.records import Dependency, Todo


def replace(books: Books, old: Sequence[Todo], new: Sequence[Todo]) -> Steps[None]:
    """Store `new`, of which `old` are the stored versions. Waiting counts must be right already."""
    counts = Counter(books.head.todos) + index.tally(new) - index.tally(old)
    books.update(todos=dict(counts))
    before: set[Record] = {*index.ready(old), *index.dependencies(old)}
    after: set[Record] = {*index.ready(new), *index.dependencies(new)}
    yield from Write(put=[*new, *_in_order(after - before)], delete=_in_order(before - after))


def change(books: Books, old: Todo, new: Todo) -> Steps[None]:
    """Store one todo, and tell those that depend on it when it opens or closes."""
    dependents = []
    if step := (new.state == "open") - (old.state == "open"):
        for edge in (yield from Scan(Dependency, Span(f"{old.id} "))):
            dependents.append((yield from require(Todo, edge.then)))
    told = [evolve(todo, waiting_on=todo.waiting_on + step) for todo in dependents]
    yield from replace(books, [old, *dependents], [new, *told])


def _in_order(records: set[Record]) -> list[Record]:
    return sorted(records, key=lambda record: record.key)
