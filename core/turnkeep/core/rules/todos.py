"""What follows from the todos, and is stored so that no command has to read them all."""

from collections import Counter
from collections.abc import Iterable, Mapping

from attrs import evolve

from turnkeep.core.base.problem import BadInput
from turnkeep.core.model.goal import MAX_TODOS, PlannedTodo, Terms
from turnkeep.core.model.todos import Dependency, Ready, SetAsideTodo, Todo


def tally(todos: Iterable[Todo]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for todo in todos:
        counts[todo.state] += 1
        if todo.state == "done" and not todo.proved:
            counts["claimed"] += 1
        if todo.state == "open" and todo.set_aside:
            counts["set_aside"] += 1
        if todo.state == "open" and todo.plan.outcome:
            counts[open_in(todo.plan.outcome)] += 1
    return counts


def open_in(outcome: str) -> str:
    return f"open:{outcome}"


def total(counts: Mapping[str, int]) -> int:
    return sum(counts.get(state, 0) for state in ("open", "done", "dropped"))


def require_room(todos: int) -> None:
    if todos > MAX_TODOS:
        raise BadInput(
            "too_many_todos",
            f"A goal may have at most {MAX_TODOS:,} todos, and this one would have more.",
            "Split the work into several goals.",
        )


def ready(todos: Iterable[Todo]) -> set[Ready]:
    return {
        Ready(f"{2**63 - todo.plan.priority:020d}.{todo.position:09d}.{todo.id}", todo.id)
        for todo in todos
        if todo.state == "open" and not todo.waiting_on and not todo.set_aside
    }


def is_for_person(todo: Todo) -> bool:
    """Whether it is a person's own, and nothing else holds it back."""
    return todo.state == "open" and todo.set_aside == "person" and not todo.waiting_on


def set_aside(todos: Iterable[Todo]) -> set[SetAsideTodo]:
    return {
        SetAsideTodo(f"{not is_for_person(todo):d}.{todo.position:09d}.{todo.id}", todo.id)
        for todo in todos
        if todo.state == "open" and todo.set_aside
    }


def dependencies(todos: Iterable[Todo]) -> set[Dependency]:
    return {Dependency(first, todo.id) for todo in todos for first in todo.plan.after}


def with_waiting_counts(todos: Mapping[str, Todo]) -> list[Todo]:
    """A dependency that was dropped holds nothing back."""

    def counted(todo: Todo) -> Todo:
        count = sum(todos[first].state == "open" for first in set(todo.plan.after))
        return todo if count == todo.waiting_on else evolve(todo, waiting_on=count)

    return [counted(todo) for todo in todos.values()]


def served_outcome(terms: Terms, plan: PlannedTodo) -> str | None:
    """In a goal with one outcome, every todo serves it."""
    return terms.outcomes[0].id if len(terms.outcomes) == 1 else plan.outcome
