"""Todos, and the names of work. A piece of work is a todo, or an outcome that fails."""

from typing import Literal, NamedTuple, TypeAlias

from turnkeep.core.base.value import frozen
from turnkeep.core.model.goal import PlannedTodo
from turnkeep.core.model.record import Record

_OUTCOME = "outcome:"

TodoState: TypeAlias = Literal["open", "done", "dropped"]


def outcome_work(outcome: str) -> str:
    return _OUTCOME + outcome


def outcome_of(work: str) -> str | None:
    return work.removeprefix(_OUTCOME) if work.startswith(_OUTCOME) else None


@frozen
class Todo(Record):
    table = "todos"

    id: str
    plan: PlannedTodo
    position: int
    origin: Literal["file", "removed_from_file", "person", "agent", "review"]
    state: TodoState = "open"
    proved: bool = False
    """Whether a check passed when it was done. Otherwise it is only claimed."""
    set_aside: Literal["person", "deferred"] | None = None
    """Why no agent gets it."""
    waiting_on: int = 0
    """How many of its dependencies are open."""

    @property
    def key(self) -> str:
        return self.id


@frozen
class Dependency(Record):
    table = "dependencies"

    first: str
    then: str

    @property
    def key(self) -> str:
        return f"{self.first} {self.then}"


@frozen
class Ready(Record):
    """An open todo that an agent may take. Keys sort best first."""

    table = "ready_todos"

    rank: str
    todo: str

    @property
    def key(self) -> str:
        return self.rank


@frozen
class SetAsideTodo(Record):
    """An open todo that no agent gets. Those that a person can do now sort first.

    A ledger of the first format lacks the rows of todos that have not changed since.
    """

    table = "set_aside_todos"

    rank: str
    todo: str

    @property
    def key(self) -> str:
        return self.rank


class NewTodo(NamedTuple):
    title: str
    id: str | None = None
    check: str | None = None
    outcome: str | None = None
    after: tuple[str, ...] = ()
    priority: int = 0
