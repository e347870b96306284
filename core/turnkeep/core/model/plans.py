"""Another tool's plan, in the one shape that every reader gives."""

from typing import Literal, NamedTuple

from turnkeep.core.base.value import frozen
from turnkeep.core.model.goal import Outcome, TodoStatus


@frozen
class Item:
    title: str
    source: str | None = None
    """Its id in the plan. Real plans repeat ids, and Markdown often has none."""
    status: TodoStatus = "open"
    description: str = ""
    acceptance: tuple[str, ...] = ()
    priority: int = 0
    """Higher goes first, whichever way the source counts."""
    after: tuple[str, ...] = ()
    """Source ids, as stated. They may be missing from the plan, or form a cycle."""
    parent: int | None = None
    """A place in the plan's `items`."""
    owner: Literal["agent", "person"] = "agent"
    check: str | None = None
    """Only from a field that the source itself runs as a command."""
    after_children: tuple[str, ...] = ()
    """Source ids of items whose children it waits for."""
    phase: int = 0
    """A place in the plan's `phases`, where it has any."""
    group: int | None = None
    """Within a phase, items run in turn, except for neighbours of one group."""


class Criterion(NamedTuple):
    """What the plan asks of the result. It is no piece of work."""

    text: str
    title: str
    """As written. A goal may have it as a todo of this title already."""


@frozen
class Plan:
    format: str
    items: tuple[Item, ...] = ()
    title: str = ""
    """What the plan calls itself. Unlike an objective, this alone is nothing to import."""
    objective: str = ""
    outcomes: tuple[Outcome, ...] = ()
    stop: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    """What the file holds that is no work, and was passed over on purpose."""
    criteria: tuple[Criterion, ...] = ()
    phases: tuple[tuple[int, ...], ...] = ()
    """For each phase, the earlier ones that it waits for."""

    @property
    def done(self) -> int:
        return sum(item.status == "done" for item in self.items)

    @property
    def commands(self) -> list[str]:
        """Those that the file holds, each once. They will run as checks."""
        found = [*(each.check for each in self.outcomes), *(item.check for item in self.items)]
        return list(dict.fromkeys(filter(None, found)))
