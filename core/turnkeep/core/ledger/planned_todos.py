"""Bringing the ledger's todos into line with the goal file's, leaving all progress alone."""

from collections.abc import Mapping, Sequence

from attrs import evolve

from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.blockers import forget_work
from turnkeep.core.ledger.todos import store_todos
from turnkeep.core.ledger.transaction import Transaction
from turnkeep.core.model.goal import PlannedTodo
from turnkeep.core.model.todos import Todo
from turnkeep.core.ports.ledger import Scan
from turnkeep.core.rules.goal_file.changes import Change, compare_todos
from turnkeep.core.rules.todos import require_room, with_waiting_counts


def approved_todos() -> Steps[tuple[PlannedTodo, ...]]:
    """As the goal file stated them when it was last approved."""
    todos = sorted((yield from Scan(Todo)), key=lambda todo: todo.position)
    return tuple(todo.plan for todo in todos if todo.origin == "file")


def follow_plan(
    txn: Transaction, planned: Sequence[PlannedTodo], renamed_outcomes: Mapping[str, str]
) -> Steps[list[Change]]:
    stored = {todo.id: todo for todo in (yield from Scan(Todo))}
    from_file = [todo for todo in stored.values() if todo.origin == "file"]
    from_file.sort(key=lambda todo: todo.position)

    todos = stored | {todo.id: _removed(todo) for todo in from_file}
    for position, plan in enumerate(planned):
        todos[plan.id] = _as_planned(stored.get(plan.id), plan, position)
    require_room(len(todos))
    changed = [todo for todo in with_waiting_counts(todos) if todo != stored.get(todo.id)]
    yield from store_todos(txn, [stored[t.id] for t in changed if t.id in stored], changed)
    for todo in changed:
        if todo.state != "open" and todo.id in stored and stored[todo.id].state == "open":
            yield from forget_work(txn, todo.id)
    return (
        compare_todos([todo.plan for todo in from_file], planned, renamed_outcomes)
        if txn.head.revision
        else []
    )


def _removed(todo: Todo) -> Todo:
    state = "dropped" if todo.state == "open" else todo.state
    return evolve(todo, origin="removed_from_file", state=state)


def _as_planned(stored: Todo | None, plan: PlannedTodo, position: int) -> Todo:
    """What the file says of a todo's state counts only when the file has changed its word."""
    fresh = Todo(
        plan.id,
        plan,
        position,
        "file",
        state="open" if plan.status == "deferred" else plan.status,
        set_aside=(
            "person"
            if plan.owner == "person"
            else "deferred"
            if plan.status == "deferred"
            else None
        ),
    )
    if stored is None:
        return fresh
    put_back = stored.origin == "removed_from_file" and stored.state == "dropped"
    if put_back or (stored.plan.status, stored.plan.owner) != (plan.status, plan.owner):
        return evolve(fresh, proved=stored.proved and fresh.state == "done")
    return evolve(stored, plan=plan, position=position, origin="file")
