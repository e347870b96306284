"""The order that a plan's phases imply, as dependencies that never contradict the stated ones."""

from collections.abc import Iterator, Mapping, Sequence
from graphlib import TopologicalSorter
from heapq import heappop, heappush

from turnkeep.core.model.goal import TodoStatus
from turnkeep.core.model.plans import Plan

_MOST_IMPLIED = 100_000
_NARROW = 2

_Steps = list[list[str]]
"""A step is the todos that may run side by side."""


def with_phases(
    plan: Plan, ids: Sequence[str], after: dict[str, list[str]], status: Mapping[str, TodoStatus]
) -> dict[str, list[str]]:
    """Each open todo waits for the step before its own, and a phase for its phases' last steps.

    Other todos are passed over: a finished one holds nothing back, and would break the chain.
    """
    if not (plan.phases and ids):
        return after
    widest = max(_NARROW, _MOST_IMPLIED // len(ids))
    ordered = dict(after)
    ends: list[_Steps] = []
    before: _Steps = []
    group = None
    for place in _in_order(plan, ids, after):
        id, item = ids[place], plan.items[place]
        if status[id] != "open":
            continue
        while len(ends) <= item.phase:
            ends.append(_together([ends[phase] for phase in plan.phases[len(ends)]]))
            group = None
        if group is None or item.group != group:
            before, ends[-1], group = ends[-1], [[]], item.group
        needs = _wait_for(before, id, widest)
        if item.phase < len(ends) - 1:  # A stated dependency has put it off to a later phase.
            needs += _wait_for(ends[item.phase], id, widest)
        ordered[id] = list(dict.fromkeys([*after[id], *needs]))
        ends[-1][0].append(id)
    return ordered


def _in_order(plan: Plan, ids: Sequence[str], after: Mapping[str, Sequence[str]]) -> Iterator[int]:
    """The items' places as they are written, but each after all that it waits for."""
    places = {id: place for place, id in enumerate(ids)}
    sorter = TopologicalSorter(after)
    sorter.prepare()
    ready: list[tuple[int, int]] = []
    while sorter.is_active():
        for id in sorter.get_ready():
            heappush(ready, (plan.items[places[id]].phase, places[id]))
        _, place = heappop(ready)
        yield place
        sorter.done(ids[place])


def _together(ends: Sequence[_Steps]) -> _Steps:
    if len(ends) == 1:
        return ends[0]
    return list({id(step): step for steps in ends for step in steps}.values())


def _wait_for(steps: _Steps, id: str, widest: int) -> list[str]:
    """The first todo to wait for very many then stands for them, so that links stay linear."""
    needs = [needed for step in steps for needed in step]
    for step in steps:
        if len(step) > widest:
            step[:] = [id]
    if len(needs) > widest:
        steps[:] = [[id]]
    return needs
