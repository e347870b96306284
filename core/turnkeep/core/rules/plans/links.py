"""A plan's dependencies and nesting, as an order of work that can always be carried out."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from turnkeep.core.base.problem import BadInput
from turnkeep.core.model.goal import TodoStatus
from turnkeep.core.model.plans import Item, Plan
from turnkeep.core.rules.cycles import closing_edges, find_cycle
from turnkeep.core.rules.plans.phases import with_phases

MAX_INHERITED = 1_000_000

After = dict[str, list[str]]


class Links(NamedTuple):
    after: After
    status: dict[str, TodoStatus]
    edges: int
    """The distinct dependencies that the plan states between two of its items."""
    warnings: list[str]


def link(plan: Plan, ids: Sequence[str]) -> Links:
    """A parent waits for its children, and they wait for whatever it is stated to wait for."""
    items = plan.items
    warnings: list[str] = []
    children: After = defaultdict(list)
    for id, item in zip(ids, items, strict=True):
        if item.parent is not None:
            children[ids[item.parent]].append(id)
    family = list(_from_the_top(items, ids, children))
    status = _statuses(items, ids, family, warnings)
    children = {id: [it for it in its if status[it] != "deferred"] for id, its in children.items()}
    stated, edges = _stated(items, ids, children, warnings)
    for id, item in zip(ids, items, strict=True):
        if item.parent is not None and (parent := ids[item.parent]) in stated[id]:
            stated[id].remove(parent)
            warnings.append(
                f"{id} depends on its own parent {parent}, which is a cycle; the parent goes last."
            )

    after = {id: [*stated[id], *children.get(id, ())] for id in ids}
    cut = set()
    for id, needed, cycle in closing_edges(after):
        cut.add((id, needed))
        warnings.append(f"There is a cycle, {cycle}; {id} no longer waits for {needed}.")
    for graph in (after, stated):
        for id, needs in graph.items():
            graph[id] = [it for it in dict.fromkeys(needs) if (id, it) not in cut]
    after = _with_inherited(after, stated, family, status)
    return Links(with_phases(plan, ids, after, status), status, edges, warnings)


def _stated(
    items: Sequence[Item], ids: Sequence[str], children: After, warnings: list[str]
) -> tuple[After, int]:
    """What each item waits for, and how many dependencies say so."""
    first: dict[str, str] = {}
    for id, item in zip(ids, items, strict=True):
        if item.source is not None and first.setdefault(item.source, id) != id:
            warnings.append(
                f"The id {item.source} is repeated; the later item is the todo {id}, "
                "and dependencies mean the first."
            )
    stated: After = {id: [] for id in ids}
    edges = through_parents = 0
    for id, item in zip(ids, items, strict=True):
        direct, parents = set(item.after), set(item.after_children)
        for source in dict.fromkeys((*item.after, *item.after_children)):
            if source not in first:
                warnings.append(
                    f"{id} depends on {source}, which is missing from the plan; "
                    "that dependency was left out."
                )
            elif first[source] == id:
                warnings.append(f"{id} depends on itself, a cycle; that dependency was left out.")
            else:
                edges += 1
                parts = children.get(first[source], []) if source in parents else []
                through_parents = _bounded(through_parents + len(parts))
                stated[id] += [part for part in parts if part != id]
                if source in direct or not parts:  # Its children may be yet to come.
                    stated[id].append(first[source])
    return stated, edges


def _bounded(inherited: int) -> int:
    if inherited > MAX_INHERITED:
        raise BadInput(
            "plan_too_large",
            f"The plan's subtasks make more than {MAX_INHERITED:,} further dependencies.",
            "Split the plan into several goals.",
        )
    return inherited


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
        count = _bounded(count + len(inherited[child]))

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
