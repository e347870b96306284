"""Adding and changing todos, always together with their indexes and counts."""

import itertools
from collections import Counter
from collections.abc import Sequence

from attrs import evolve

from turnkeep.core.base.commands import command, phrase
from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.program import Steps
from turnkeep.core.base.text import excerpt, require_text
from turnkeep.core.ledger.lookups import current_revision, require
from turnkeep.core.ledger.transaction import Transaction
from turnkeep.core.model.goal import MAX_TODOS, PlannedTodo, Terms
from turnkeep.core.model.ids import require_todo_id, slug
from turnkeep.core.model.record import Record
from turnkeep.core.model.todos import Dependency, NewTodo, Todo, outcome_of
from turnkeep.core.model.turns import Lease, Turn
from turnkeep.core.ports.ledger import Read, Scan, Write
from turnkeep.core.ports.store import Span
from turnkeep.core.rules.todos import dependencies, ready, require_room, set_aside, tally, total

_NAMESAKES = 100
_PRIORITIES = range(-(10**9), 10**9 + 1)


def store_todos(txn: Transaction, old: Sequence[Todo], new: Sequence[Todo]) -> Steps[None]:
    """Store `new`, of which `old` are the stored versions. Waiting counts must be right already."""
    counts = Counter(txn.head.todos) + tally(new) - tally(old)
    txn.update(todos=dict(counts))
    before: set[Record] = {*ready(old), *set_aside(old), *dependencies(old)}
    after: set[Record] = {*ready(new), *set_aside(new), *dependencies(new)}
    yield from Write(put=[*new, *_in_order(after - before)], delete=_in_order(before - after))


def change_todo(txn: Transaction, old: Todo, new: Todo) -> Steps[None]:
    """Store one todo, and tell those that depend on it when it opens or closes."""
    dependents = []
    if step := (new.state == "open") - (old.state == "open"):
        for edge in (yield from Scan(Dependency, Span(f"{old.id} "))):
            dependents.append((yield from require(Todo, edge.then)))
    told = [evolve(todo, waiting_on=todo.waiting_on + step) for todo in dependents]
    yield from store_todos(txn, [old, *dependents], [new, *told])


def _in_order(records: set[Record]) -> list[Record]:
    return sorted(records, key=lambda record: record.key)


def add_within(agent: str, by_agent: bool, new: NewTodo, txn: Transaction) -> Steps[Todo]:
    """To add the very same todo again, as a command repeated after a crash does, adds nothing."""
    terms = (yield from current_revision(txn.head)).terms
    plan = _plan(new, terms)
    firsts = []
    for name in plan.after:
        firsts.append((yield from known_todo(name)))
    lease = next((each for each in (yield from Scan(Lease)) if _is_held(each, agent)), None)
    by_agent = by_agent or (lease is not None and _is_unmarked(lease, txn.now))
    lease = lease if by_agent else None
    if lease is not None and plan.outcome is None:
        plan = evolve(plan, outcome=(yield from _outcome_of_turn(lease, terms)))
    if lease is not None and (yield from require(Turn, lease.key)).replan:
        plan = yield from _ahead_of(lease.todo, plan)

    count, stem = total(txn.head.todos), plan.id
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

    require_room(count + 1)
    todo = Todo(
        plan.id,
        plan,
        MAX_TODOS + count,  # After all of the file's.
        "agent" if by_agent else "person",
        waiting_on=sum(first.state == "open" for first in firsts),
    )
    yield from store_todos(txn, [], [todo])
    if lease is not None:
        yield from Write(put=[evolve(lease, planned=True)])
    txn.log("todo", f"Added: {excerpt(plan.title, 200)}", todo=todo.id, agent=agent)
    return todo


def _outcome_of_turn(lease: Lease, terms: Terms) -> Steps[str | None]:
    todo = yield from Read(Todo, lease.todo)
    outcome = terms.outcome(todo.plan.outcome if todo else outcome_of(lease.todo))
    return outcome.id if outcome else None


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


def known_todo(name: str) -> Steps[Todo]:
    todo = yield from Read(Todo, name)
    if todo is None:
        raise BadInput(
            "unknown_todo",
            f"There is no todo {name[:80]!r}.",
            phrase("See the ids with `{}`.", command("todo list", all=True)),
        )
    return todo
