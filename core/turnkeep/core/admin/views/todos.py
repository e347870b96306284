"""The todos that matter now, and all of them a page at a time."""

from collections.abc import Iterable
from typing import NamedTuple

from turnkeep.core.admin.todos import entry
from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.program import Steps, program
from turnkeep.core.ledger.lookups import current_revision, latest, read_head
from turnkeep.core.model.blockers import WHOLE_GOAL, Blocker, Effort
from turnkeep.core.model.head import Head
from turnkeep.core.model.ids import turn_key
from turnkeep.core.model.outcomes import Finding
from turnkeep.core.model.status import TodoEntry
from turnkeep.core.model.todos import Dependency, Ready, SetAsideTodo, Todo
from turnkeep.core.model.turns import Attempt, Lease
from turnkeep.core.ports.ledger import Consistently, Read, Scan
from turnkeep.core.ports.store import Span
from turnkeep.core.rules import todos as index
from turnkeep.core.rules.proof.checks import passed

SHOWN_WHOLE = 25
AT_HAND = 10
PAGE = 100
_DEPENDENTS = 500
"""Enough of one todo's to find `2`, whose key comes after `10` and `100`."""
FILTERS = ("all", "needs_person", "failing", "open", "done", "dropped")


class Failing(NamedTuple):
    turn: str
    finding: Finding


class TodoRow(NamedTuple):
    todo: TodoEntry
    standing: str
    """One word for where it stands, such as `needs_person`, `failing` or `proved`."""
    is_persons: bool
    gate: str | None
    has_answers: bool
    failing: Failing | None


class TodoPage(NamedTuple):
    rows: list[TodoRow]
    total: int
    outcomes: list[str]
    """Those that a new todo can serve."""
    goal_gate: str | None
    """The gate on all work, which a retry closes."""
    found: int
    more_after: str | None = None


class _Work(NamedTuple):
    """What is under way, by the name of the work."""

    leases: dict[str, Lease]
    holds: dict[str, Blocker]


def todos_at_hand(head: Head) -> Steps[TodoPage]:
    """A short plan whole. Of a long one: what needs a person, is taken, fails, and comes next."""
    work = yield from _read_work()
    if index.total(head.todos) <= SHOWN_WHOLE:
        todos = _in_plan_order((yield from Scan(Todo)))
    else:
        todos = yield from _at_hand(head, work)
    return (yield from _page(head, work, todos, len(todos)))


@program
def find_todos(words: str = "", only: str = "all", after: str | None = None) -> Steps[TodoPage]:
    """In the plan's order. Unlike the other views, it reads every todo."""
    if only not in FILTERS:
        fix = f"Use one of: {', '.join(FILTERS)}"
        raise BadInput("unknown_filter", f"There is no filter {only[:80]!r}.", fix)

    def read() -> Steps[TodoPage]:
        head, work = (yield from read_head()), (yield from _read_work())
        todos = _in_plan_order((yield from Scan(Todo)))
        later = todos[next((n for n, todo in enumerate(todos, 1) if todo.id == after), 0) :]
        chosen, sought = (yield from _chosen(only, todos, work)), words.casefold().split()
        found = {todo.id for todo in todos if todo.id in chosen and _mentions(todo, sought)}
        shown = [todo for todo in later if todo.id in found]
        page = yield from _page(head, work, shown[:PAGE], len(found))
        return page._replace(more_after=shown[PAGE - 1].id if shown[PAGE:] else None)

    return (yield from Consistently(read()))


def _mentions(todo: Todo, words: list[str]) -> bool:
    text = f"{todo.id} {todo.plan.title} {todo.plan.description}".casefold() if words else ""
    return all(word in text for word in words)


def _chosen(only: str, todos: list[Todo], work: _Work) -> Steps[set[str]]:
    if only == "needs_person":
        asking = {name for name, hold in work.holds.items() if hold.gate}
        return asking | {todo.id for todo in todos if index.is_for_person(todo)}
    if only == "failing":
        return set((yield from _failing_work(work, None)))
    return {todo.id for todo in todos if only in ("all", todo.state)}


def _in_plan_order(todos: Iterable[Todo]) -> list[Todo]:
    return sorted(todos, key=lambda todo: todo.position)


def _read_work() -> Steps[_Work]:
    leases = {lease.todo: lease for lease in (yield from Scan(Lease)) if not lease.written_back}
    return _Work(leases, {hold.work: hold for hold in (yield from Scan(Blocker))})


def _at_hand(head: Head, work: _Work) -> Steps[list[Todo]]:
    names = [name for name, hold in work.holds.items() if hold.gate]
    names += yield from _for_person(head)
    names += [*work.leases, *(yield from _failing_work(work, SHOWN_WHOLE)), *work.holds]
    names += [ready.todo for ready in (yield from Scan(Ready, Span(limit=AT_HAND)))]
    for name in names:  # It grows as the dependents are found.
        if (room := AT_HAND - len(set(names))) <= 0:
            break
        edges = yield from Scan(Dependency, Span(f"{name} ", limit=_DEPENDENTS))
        then = sorted((edge.then for edge in edges if edge.then not in names), key=len)
        names += [todo.id for todo in _in_plan_order((yield from _known(then[:room])))]
    return (yield from _known(list(dict.fromkeys(names))[:AT_HAND]))


def _for_person(head: Head) -> Steps[list[str]]:
    indexed = [each.todo for each in (yield from Scan(SetAsideTodo, Span(limit=AT_HAND)))]
    is_whole = len(indexed) >= min(AT_HAND, head.todos.get("set_aside", 0))
    todos = yield from (_known(indexed) if is_whole else Scan(Todo))
    return [todo.id for todo in _in_plan_order(filter(index.is_for_person, todos))]


def _known(names: list[str]) -> Steps[list[Todo]]:
    todos = []
    for name in names:
        if todo := (yield from Read(Todo, name)):  # Work on an outcome has no todo.
            todos.append(todo)
    return todos


def _failing_work(work: _Work, limit: int | None) -> Steps[list[str]]:
    names = [name for name, lease in work.leases.items() if lease.failure]
    for effort in (yield from Scan(Effort, Span(limit=limit))):
        if (yield from _failing(effort, None)):
            names.append(effort.work)
    return names


def _failing(effort: Effort | None, lease: Lease | None) -> Steps[Failing | None]:
    if lease and lease.failure:
        return Failing(lease.turn, lease.failure)
    if effort is None:
        return None
    turn = effort.checked_in or (effort.failures[-1]["turn"] if effort.failures else None)
    if turn is None or not (last := (yield from latest(Attempt, 1, f"{turn_key(turn)}."))):
        return None
    failed = [each for each in last[0].findings if not passed(each)]
    own = [each for each in failed if each["of"] == effort.work]
    findings = own if own or last[0].passed else failed
    return Failing(turn, findings[0]) if findings else None


def _page(head: Head, work: _Work, todos: list[Todo], found: int) -> Steps[TodoPage]:
    rows = []
    for todo in todos:
        rows.append((yield from _row(todo, work.holds.get(todo.id), work.leases.get(todo.id))))
    outcomes = [outcome.id for outcome in (yield from current_revision(head)).terms.outcomes]
    everything = work.holds.get(WHOLE_GOAL)
    gate = everything.gate if everything else None
    return TodoPage(rows, index.total(head.todos), outcomes, gate, found)


def _row(todo: Todo, hold: Blocker | None, lease: Lease | None) -> Steps[TodoRow]:
    effort = (yield from Read(Effort, todo.id)) if todo.state == "open" else None
    failing = (yield from _failing(effort, lease)) if todo.state == "open" else None
    if todo.state != "open":
        standing = "proved" if todo.proved else "claimed" if todo.state == "done" else "dropped"
    elif lease:
        standing = "working"
    elif hold:
        standing = "needs_person" if hold.gate else "waiting"
    else:
        standing = todo.set_aside or ("failing" if failing else "open")
    return TodoRow(
        entry(todo, hold) | {"turn": lease.turn if lease else None},
        standing,
        todo.set_aside == "person",
        hold.gate if hold else None,
        bool(effort and effort.answers),
        failing,
    )
