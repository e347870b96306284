"""The todos that matter now, and all of them a page at a time."""

from collections.abc import Collection
from typing import NamedTuple

from turnkeep.core.admin.todos import entry
from turnkeep.core.base.program import Steps, program
from turnkeep.core.ledger.lookups import read_head
from turnkeep.core.model.blockers import Blocker
from turnkeep.core.model.head import Head
from turnkeep.core.model.status import TodoEntry
from turnkeep.core.model.todos import Dependency, Ready, Todo
from turnkeep.core.model.turns import Lease
from turnkeep.core.ports.ledger import Consistently, Read, Scan
from turnkeep.core.ports.store import Span
from turnkeep.core.rules import todos as index

SHOWN_WHOLE = 25
AT_HAND = 10
PAGE = 100


class TodoPage(NamedTuple):
    todos: list[TodoEntry]
    total: int
    more_after: str | None = None


def todos_at_hand(head: Head) -> Steps[TodoPage]:
    """A short plan whole. Of a long one: what is taken, held, ready, and next after those."""
    total = index.total(head.todos)
    todos = yield from (Scan(Todo) if total <= SHOWN_WHOLE else _at_hand())
    return TodoPage((yield from _entries(todos, in_plan_order=total <= SHOWN_WHOLE)), total)


@program
def todos_after(name: str | None) -> Steps[TodoPage]:
    """By id, unless one page holds the whole plan."""

    def read() -> Steps[TodoPage]:
        total = index.total((yield from read_head()).todos)
        todos = yield from Scan(Todo, Span(after=name, limit=PAGE + 1))
        entries = yield from _entries(todos[:PAGE], in_plan_order=total <= PAGE)
        return TodoPage(entries, total, todos[PAGE - 1].id if len(todos) > PAGE else None)

    return (yield from Consistently(read()))


def _at_hand() -> Steps[list[Todo]]:
    few = Span(limit=AT_HAND)
    names = [lease.todo for lease in (yield from Scan(Lease, few))]
    names += [hold.work for hold in (yield from Scan(Blocker, few))]
    names += [ready.todo for ready in (yield from Scan(Ready, few))]
    for name in names:  # It grows as the dependents are found.
        if (room := AT_HAND - len(set(names))) <= 0:
            break
        edges = yield from Scan(Dependency, Span(f"{name} ", limit=room))
        names += [edge.then for edge in edges if edge.then not in names]
    todos = []
    for name in list(dict.fromkeys(names))[:AT_HAND]:
        if todo := (yield from Read(Todo, name)):  # Work on an outcome has no todo.
            todos.append(todo)
    return todos


def _entries(todos: Collection[Todo], *, in_plan_order: bool) -> Steps[list[TodoEntry]]:
    taken = {lease.todo: lease.turn for lease in (yield from Scan(Lease)) if not lease.written_back}
    held = {hold.work: hold for hold in (yield from Scan(Blocker))}
    ordered = sorted(todos, key=lambda todo: todo.position) if in_plan_order else todos
    return [entry(todo, held.get(todo.id)) | {"turn": taken.get(todo.id)} for todo in ordered]
