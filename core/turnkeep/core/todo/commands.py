"""Adding, listing, dropping, closing and retrying todos."""

import itertools
from functools import partial
from typing import NamedTuple

from attrs import evolve

from turnkeep.core.caller import Caller
from turnkeep.core.context.document import Document
from turnkeep.core.goal.authority import is_inside_turn, require_person
from turnkeep.core.goal.names import require_todo_id, slug
from turnkeep.core.goal.records import current_revision
from turnkeep.core.goal.spec import MAX_TODOS, PlannedTodo, Terms
from turnkeep.core.hold.gates import forget, lift_hold, start_afresh
from turnkeep.core.hold.records import WHOLE_GOAL, Hold
from turnkeep.core.ledger.books import Books, read_head, transact
from turnkeep.core.ledger.effects import Consistently, Read, Scan, Write, require
from turnkeep.core.ledger.port import Span
from turnkeep.core.problem import BadInput
from turnkeep.core.program import Steps, program
from turnkeep.core.text import excerpt, require_text
from turnkeep.core.todo import board, index
from turnkeep.core.todo.records import Ready, Todo, outcome_of
from turnkeep.core.turn.records import Lease, Turn

LISTED = 50
_SORTED_WHOLE = 1000
_NAMESAKES = 100
_PRIORITIES = range(-(10**9), 10**9 + 1)


class NewTodo(NamedTuple):
    title: str
    id: str | None = None
    check: str | None = None
    outcome: str | None = None
    after: tuple[str, ...] = ()
    priority: int = 0


class Listing(NamedTuple):
    todos: list[Document]
    total: int


@program
def add_todo(caller: Caller, new: NewTodo) -> Steps[Document]:
    by_agent = yield from is_inside_turn(caller)
    return entry((yield from transact(partial(add_within, caller.agent, by_agent, new))))


def add_within(agent: str, by_agent: bool, new: NewTodo, books: Books) -> Steps[Todo]:
    """To add the very same todo again, as a command repeated after a crash does, adds nothing."""
    plan = _plan(new, (yield from current_revision(books.head)).terms)
    firsts = []
    for name in plan.after:
        firsts.append((yield from _known(name)))
    lease = next((each for each in (yield from Scan(Lease)) if _is_held(each, agent)), None)
    by_agent = by_agent or (lease is not None and _is_unmarked(lease, books.now))
    lease = lease if by_agent else None
    if lease is not None and (yield from require(Turn, lease.key)).replan:
        plan = yield from _ahead_of(lease.todo, plan)

    count, stem = index.total(books.head.todos), plan.id
    # Past a few namesakes, skip ahead, so that an add does not read them all.
    suffixes = itertools.chain(range(2, _NAMESAKES), itertools.count(max(count, _NAMESAKES)))
    while (existing := (yield from Read(Todo, plan.id))) is not None:
        if existing.plan == plan and (new.id is not None or existing.state == "open"):
            return existing
        if new.id is not None:
            raise BadInput(
                "duplicate_id", f"There is a todo {new.id!r} already.", "Choose another id."
            )
        plan = evolve(plan, id=f"{stem}-{next(suffixes)}")

    index.require_room(count + 1)
    todo = Todo(
        plan.id,
        plan,
        MAX_TODOS + count,  # After all of the file's.
        "agent" if by_agent else "person",
        waiting_on=sum(first.state == "open" for first in firsts),
    )
    yield from board.replace(books, [], [todo])
    if lease is not None:
        yield from Write(put=[evolve(lease, planned=True)])
    books.log("todo", f"Added: {excerpt(plan.title, 200)}", todo=todo.id, agent=agent)
    return todo


def _is_held(lease: Lease, agent: str) -> bool:
    return lease.agent == agent and not lease.written_back


def _is_unmarked(lease: Lease, now: float) -> bool:
    """Taken in a plain shell, where nothing tells the holder's commands from a person's."""
    return not lease.calls and lease.conversation is None and lease.expires_at > now


def _plan(new: NewTodo, terms: Terms) -> PlannedTodo:
    require_text("title", new.title)
    if new.check is not None:
        require_text("check", new.check)
    if new.outcome is not None and terms.outcome(new.outcome) is None:
        known = excerpt(", ".join(outcome.id for outcome in terms.outcomes), 500)
        raise BadInput(
            "unknown_outcome", f"There is no outcome {new.outcome[:80]!r}.", f"Use one of: {known}"
        )
    if new.priority not in _PRIORITIES:
        raise BadInput(
            "bad_priority",
            f"{new.priority} is out of range for a priority.",
            f"Use a whole number from {_PRIORITIES[0]:,} to {_PRIORITIES[-1]:,}.",
        )
    name = slug(new.title) if new.id is None else require_todo_id(new.id)
    after = tuple(dict.fromkeys(new.after))
    return PlannedTodo(name, new.title, new.outcome, new.check, after, new.priority)


def _ahead_of(stalled: str, plan: PlannedTodo) -> Steps[PlannedTodo]:
    """The parts that a stalled todo is split into come before it."""
    todo = yield from Read(Todo, stalled)
    if todo is None or plan.priority > todo.plan.priority:
        return plan
    return evolve(plan, priority=min(todo.plan.priority + 1, 2**63 - 1))


@program
def drop_todo(caller: Caller, name: str) -> Steps[Document]:
    yield from read_head()
    if (yield from _known(name)).origin != "agent":
        yield from require_person(caller, "drop a person's todo")

    def drop(books: Books) -> Steps[Todo]:
        todo = yield from _known(name)
        if todo.state == "done":
            raise BadInput(
                "todo_done", f"Todo {name} is done, so it cannot be dropped.", "Leave it as it is."
            )
        return (yield from _close(books, todo, evolve(todo, state="dropped"), "Dropped."))

    return entry((yield from transact(drop)))


@program
def close_todo(caller: Caller, name: str) -> Steps[Document]:
    """A person says that a todo is done. That is a claim: the outcomes still decide."""
    yield from require_person(caller, "close a todo without its check")

    def close(books: Books) -> Steps[Todo]:
        todo = yield from _known(name)
        return (yield from _close(books, todo, evolve(todo, state="done"), "Closed by a person."))

    return entry((yield from transact(close)))


def _close(books: Books, todo: Todo, closed: Todo, text: str) -> Steps[Todo]:
    if closed != todo:
        yield from board.change(books, todo, closed)
        yield from forget(books, todo.id)
        books.log("todo", text, todo=todo.id)
    return closed


@program
def retry_todo(caller: Caller, name: str) -> Steps[Document]:
    """Give work to the agents again, whatever closed it, held it or set it aside."""
    yield from require_person(caller, "reopen a todo")

    def retry(books: Books) -> Steps[Document]:
        terms = (yield from current_revision(books.head)).terms
        if outcome := terms.outcome(outcome_of(name)):
            shown = {"id": name, "title": outcome.title, "state": "open", "after": []}
        else:
            todo = yield from _known(name)
            reopened = evolve(todo, state="open", proved=False, set_aside=None)
            yield from board.change(books, todo, reopened)
            shown = entry(reopened)
        for work in (name, WHOLE_GOAL):
            yield from lift_hold(books, work)
        yield from start_afresh(books, name)
        books.log("todo", "Reopened.", todo=name)
        return shown

    return (yield from transact(retry))


@program
def list_todos(*, everything: bool = False) -> Steps[Listing]:
    """In the plan's order. Where there are too many to show, those that are open come first."""

    def read() -> Steps[Listing]:
        total = index.total((yield from read_head()).todos)
        todos = yield from Scan(Todo, Span(limit=None if everything else _SORTED_WHOLE))
        if len(todos) < total:
            for ready in (yield from Scan(Ready, Span(limit=LISTED))):
                todos.append((yield from require(Todo, ready.todo)))
        chosen = sorted(set(todos), key=lambda todo: (todo.state != "open", todo.position, todo.id))
        chosen = sorted(chosen if everything else chosen[:LISTED], key=lambda todo: todo.position)
        held = {hold.work: hold for hold in (yield from Scan(Hold))}
        return Listing([entry(todo, held.get(todo.id)) for todo in chosen], total)

    return (yield from Consistently(read()))


def entry(todo: Todo, hold: Hold | None = None) -> Document:
    plan = todo.plan
    held: str | None = None
    if todo.state == "open":
        waits = (hold.gate or "wait") if hold else "dependencies" if todo.waiting_on else None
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


def _known(name: str) -> Steps[Todo]:
    todo = yield from Read(Todo, name)
    if todo is None:
        raise BadInput(
            "unknown_todo",
            f"There is no todo {name[:80]!r}.",
            "See the ids with `turnkeep todo list --all`.",
        )
    return todo
