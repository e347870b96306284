"""Task Master's `tasks.json`, flat or with one list of tasks for each tag."""

from typing import Any

from turnkeep.adapters.plans.record import Record, describe, part_of, read_status
from turnkeep.core.base.problem import BadInput
from turnkeep.core.model.plans import Item, Plan
from turnkeep.core.rules.todos import require_room

# The flat layout is this tag's, so a plan keeps its ids when Task Master migrates it.
_DEFAULT_TAG = "master"
_MEDIUM = 2
_LONGEST_ID = 1000  # Every subtask and dependency repeats it.


def recognises(value: dict[str, Any]) -> bool:
    return any(map(_has_tasks, [value, *value.values()]))


def read(value: Any, tag: str | None) -> Plan:
    top = Record(value, "")
    tags = {name: top.record(name) for name, entry in top.values.items() if _has_tasks(entry)}
    if _has_tasks(value) or not tags:
        tags.setdefault(_DEFAULT_TAG, top)
    if tag is not None and tag not in tags:
        raise BadInput(
            "unknown_tag", f"There is no tag {tag!r}.", f"Use one of: {', '.join(list(tags)[:20])}."
        )
    items: list[Item] = []
    warnings: list[str] = []
    for name in tags if tag is None else [tag]:
        prefix = "" if name == _DEFAULT_TAG else f"{name}-"
        for task in tags[name].records("tasks", required=True):
            _add(task, prefix, None, items, warnings)
    others = [name for name in tags if tag not in (None, name)]
    return Plan(
        "taskmaster",
        tuple(items),
        title=top.record("meta").text("projectName"),
        warnings=tuple(warnings),
        left_out=(f"The other tags: {', '.join(others[:20])}.",) if others else (),
    )


def _has_tasks(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("tasks"), list)


def _add(
    task: Record, prefix: str, parent: int | None, items: list[Item], warnings: list[str]
) -> None:
    above = None if parent is None else items[parent]

    def full(id: str) -> str:
        """On a subtask, a bare number means a sibling."""
        return f"{above.source}.{id}" if above and "." not in id else f"{prefix}{id}"

    if not task.text("id"):
        raise task.wrong("id", "given")
    source, rank = full(task.text("id")), task.rank("priority")
    if len(source) > _LONGEST_ID:
        raise task.wrong("id", f"at most {_LONGEST_ID:,} characters, with its tag and parents")
    inherited = above.priority if above else 0
    items.append(
        Item(
            title=task.title(),
            source=source,
            status=read_status(task.text("status"), source, warnings),
            description=describe(
                ("", task.text("description")),
                ("Details", task.text("details")),
                part_of(above.title if above else ""),
            ),
            acceptance=(*task.texts("testStrategy"), *task.texts("acceptanceCriteria")),
            priority=inherited if rank is None else _MEDIUM - rank,
            after=tuple(map(full, task.texts("dependencies"))),
            parent=parent,
        )
    )
    require_room(len(items))
    place = len(items) - 1
    for subtask in task.records("subtasks"):
        _add(subtask, prefix, place, items, warnings)
