"""A plan's dependencies and nesting, as an order of work that can always be carried out."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from turnkeep.core.base.problem import BadInput
from turnkeep.core.model.goal import TodoStatus
from turnkeep.core.model.plans import Item
from turnkeep.core.rules.cycles import closing_edges, find_cycle

MAX_INHERITED = 1_000_000

After = dict[str, list[str]]


class Links(NamedTuple):
    after: After
    status: dict[str, TodoStatus]
    edges: int
    """The distinct dependencies that the plan states between two of its items."""
    warnings: list[str]


def link(items: Sequence[Item], ids: Sequence[str]) -> Links:
    """A parent waits for its children, and they wait for whatever it is stated to wait for."""
    warnings: list[str] = []
    stated = _stated(items, ids, warnings)
    edges = sum(map(len, stated.values()))
    children: After = defaultdict(list)
    for id, item in zip(ids, items, strict=True):
        if item.parent is not None:
            parent = ids[item.parent]
            children[parent].append(id)
            if parent in stated[id]:
                stated[id].remove(parent)
                warnings.append(
                    f"{id} depends on its own parent {parent}, which is a cycle; "
                    "the parent goes last."
                )
    family = list(_from_the_top(items, ids, children))
    status = _statuses(items, ids, family, warnings)

    after = {
        id: [*stated[id], *(it for it in children.get(id, ()) if status[it] != "deferred")]
        for id in ids
    }
    cut = set()
    for id, needed, cycle in closing_edges(after):
        cut.add((id, needed))
        warnings.append(f"There is a cycle, {cycle}; {id} no longer waits for {needed}.")
    for graph in (after, stated):
        for id, needs in graph.items():
            graph[id] = [it for it in dict.fromkeys(needs) if (id, it) not in cut]
    return Links(_with_inherited(after, stated, family, status), status, edges, warnings)


def _stated(items: Sequence[Item], ids: Sequence[str], warnings: list[str]) -> After:
    first: dict[str, str] = {}
    for id, item in zip(ids, items, strict=True):
        if item.source is not None and first.setdefault(item.source, id) != id:
            warnings.append(
                f"The id {item.source} is repeated; the later item is the todo {id}, "
                "and dependencies mean the first."
            )
    stated: After = {id: [] for id in ids}
    for id, item in zip(ids, items, strict=True):
        for source in dict.fromkeys(item.after):
            if source not in first:
                warnings.append(
                    f"{id} depends on {source}, which is missing from the plan; "
                    "that dependency was left out."
                )
            elif first[source] == id:
                warnings.append(f"{id} depends on itself, a cycle; that dependency was left out.")
            else:
                stated[id].append(first[source])
    return stated


def _from_the_top(
    items: Sequence[Item], ids: Sequence[str], children: Mapping[str, Sequence[str]]
) -> Iterator[tuple[str, str]]:
    """Each parent and child, with the parent's own parent before."""
    pending = [id for id, item in zip(ids, items, strict=True) if item.parent is None]
    for parent in pending:
        for child in children.get(parent, ()):
            pending.append(child)
            yield parent, child


def _statuses(
    items: Sequence[Item],
    ids: Sequence[str],
    family: Sequence[tuple[str, str]],
    warnings: list[str],
) -> dict[str, TodoStatus]:
    """Work that was cancelled or put off takes its open parts with it."""
    status = {id: item.status for id, item in zip(ids, items, strict=True)}
    for parent, child in family:
        if status[child] == "open" and status[parent] in ("dropped", "deferred"):
            status[child] = status[parent]
            warnings.append(f"{child} is {status[child]}, because its parent {parent} is.")
    return status


def _with_inherited(
    after: After, stated: After, family: Sequence[tuple[str, str]], status: Mapping[str, TodoStatus]
) -> After:
    inherited: After = {}
    count = 0
    for parent, child in family:
        inherited[child] = [*stated[parent], *inherited.get(parent, ())]
        count += len(inherited[child])
        if count > MAX_INHERITED:
            raise BadInput(
                "plan_too_large",
                f"The plan's subtasks inherit more than {MAX_INHERITED:,} dependencies.",
                "Split the plan into several goals.",
            )

    def joined(tangled: set[str]) -> After:
        return after | {
            id: list(dict.fromkeys([*after[id], *(it for it in needs if it not in tangled)]))
            for id, needs in inherited.items()
            if needs and status[id] != "done"
        }

    # What the plan states outranks what is only inherited, where the two disagree.
    whole = joined(set())
    return joined(_never_ready(whole)) if count and find_cycle(whole) else whole


def _never_ready(after: After) -> set[str]:
    sorter, left = TopologicalSorter(after), set(after)
    with suppress(CycleError):
        sorter.prepare()
    while ready := sorter.get_ready():
        left.difference_update(ready)
        sorter.done(*ready)
    return left
