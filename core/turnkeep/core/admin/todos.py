"""Adding, listing, dropping, closing and retrying todos."""

from functools import partial
from typing import NamedTuple

from attrs import evolve

from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.program import Steps, program
from turnkeep.core.ledger.authority import is_inside_turn, require_person
from turnkeep.core.ledger.blockers import forget_work, reset_effort, unblock
from turnkeep.core.ledger.lookups import current_revision, read_head, require
from turnkeep.core.ledger.todos import add_within, change_todo, known_todo
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.model.blockers import WHOLE_GOAL, Blocker
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.status import TodoEntry
from turnkeep.core.model.todos import NewTodo, Ready, Todo, outcome_of
from turnkeep.core.ports.ledger import Consistently, Scan
from turnkeep.core.ports.store import Span
from turnkeep.core.rules.todos import total

LISTED = 50
_SORTED_WHOLE = 1000


class Listing(NamedTuple):
    todos: list[TodoEntry]
    total: int


@program
def add_todo(caller: Caller, new: NewTodo) -> Steps[TodoEntry]:
    by_agent = yield from is_inside_turn(caller)
    return entry((yield from transact(partial(add_within, caller.agent, by_agent, new))))


@program
def drop_todo(caller: Caller, name: str) -> Steps[TodoEntry]:
    yield from read_head()
    if (yield from known_todo(name)).origin != "agent":
        yield from require_person(caller, "drop a person's todo")

    def drop(txn: Transaction) -> Steps[Todo]:
        todo = yield from known_todo(name)
        if todo.state == "done":
            raise BadInput(
                "todo_done", f"Todo {name} is done, so it cannot be dropped.", "Leave it as it is."
            )
        return (yield from _close(txn, todo, evolve(todo, state="dropped"), "Dropped."))

    return entry((yield from transact(drop)))


@program
def restore_todo(caller: Caller, name: str) -> Steps[TodoEntry]:
    """Take back a drop. Unlike a retry, it leaves the todo with its owner, and closes no gate."""
    yield from require_person(caller, "reopen a todo")

    def restore(txn: Transaction) -> Steps[Todo]:
        if (todo := (yield from known_todo(name))).state != "dropped":
            raise BadInput("todo_not_dropped", f"Todo {name} is not dropped.", "Leave it as it is.")
        yield from change_todo(txn, todo, restored := evolve(todo, state="open"))
        txn.log("todo", "Restored.", todo=name)
        return restored

    return entry((yield from transact(restore)))


@program
def close_todo(caller: Caller, name: str) -> Steps[TodoEntry]:
    """A person says that a todo is done. That is a claim: the outcomes still decide."""
    yield from require_person(caller, "close a todo without its check")

    def close(txn: Transaction) -> Steps[Todo]:
        todo = yield from known_todo(name)
        return (yield from _close(txn, todo, evolve(todo, state="done"), "Closed by a person."))

    return entry((yield from transact(close)))


def _close(txn: Transaction, todo: Todo, closed: Todo, text: str) -> Steps[Todo]:
    if closed != todo:
        yield from change_todo(txn, todo, closed)
        yield from forget_work(txn, todo.id)
        txn.log("todo", text, todo=todo.id)
    return closed


@program
def retry_todo(caller: Caller, name: str) -> Steps[TodoEntry]:
    """Give work to the agents again, whatever closed it, held it or set it aside."""
    yield from require_person(caller, "reopen a todo")

    def retry(txn: Transaction) -> Steps[TodoEntry]:
        terms = (yield from current_revision(txn.head)).terms
        if outcome := terms.outcome(outcome_of(name)):
            shown = TodoEntry(id=name, title=outcome.title, state="open", after=[])
        else:
            todo = yield from known_todo(name)
            reopened = evolve(todo, state="open", proved=False, set_aside=None)
            yield from change_todo(txn, todo, reopened)
            shown = entry(reopened)
        for work in (name, WHOLE_GOAL):
            yield from unblock(txn, work)
        yield from reset_effort(txn, name)
        txn.log("todo", "Reopened.", todo=name)
        return shown

    return (yield from transact(retry))


@program
def list_todos(*, everything: bool = False) -> Steps[Listing]:
    """In the plan's order. Where there are too many to show, those that are open come first."""

    def read() -> Steps[Listing]:
        count = total((yield from read_head()).todos)
        todos = yield from Scan(Todo, Span(limit=None if everything else _SORTED_WHOLE))
        if len(todos) < count:
            for ready in (yield from Scan(Ready, Span(limit=LISTED))):
                todos.append((yield from require(Todo, ready.todo)))
        chosen = sorted(set(todos), key=lambda todo: (todo.state != "open", todo.position, todo.id))
        chosen = sorted(chosen if everything else chosen[:LISTED], key=lambda todo: todo.position)
        blockers = {blocker.work: blocker for blocker in (yield from Scan(Blocker))}
        return Listing([entry(todo, blockers.get(todo.id)) for todo in chosen], count)

    return (yield from Consistently(read()))


def entry(todo: Todo, blocker: Blocker | None = None) -> TodoEntry:
    plan = todo.plan
    held: str | None = None
    if todo.state == "open":
        waits = (blocker.gate or "wait") if blocker else "dependencies" if todo.waiting_on else None
        held = todo.set_aside or waits
    return {
        "id": todo.id,
        "title": plan.title,
        "state": todo.state,
        "after": list(plan.after),
        "proved": todo.proved,
        "held": held,
        "outcome": plan.outcome,
        "check": plan.check,
        "priority": plan.priority,
        "description": plan.description,
        "acceptance": list(plan.acceptance),
        "source": plan.source,
    }
