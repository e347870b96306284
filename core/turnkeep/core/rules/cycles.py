"""Cycles among todos that wait for one another."""

from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

SHOWN_OF_A_CYCLE = 12


def find_cycle(after: Mapping[str, Sequence[str]]) -> list[str] | None:
    """Ids that each wait for the next, ending with the first again. Unknown ids lead nowhere."""
    try:
        TopologicalSorter(after).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return None


def closing_edges(after: Mapping[str, Sequence[str]]) -> list[tuple[str, str, str]]:
    """A todo, what it waits for, and the cycle that this closes. Without them none is left.

    graphlib finds one cycle a pass, which would take quadratic time on a tangled plan.
    """
    return [
        (path[-1], path[start], _show_loop(path, start, len(path)))
        for path, start in _back_edges(after)
    ]


def show_cycle(cycle: Sequence[str]) -> str:
    return _show_loop(cycle, 0, len(cycle) - 1)


def _show_loop(path: Sequence[str], start: int, end: int) -> str:
    shown = path[start : min(end, start + SHOWN_OF_A_CYCLE)]
    hidden = end - start - len(shown)
    return " -> ".join([*shown, *([f"({hidden} more)"] if hidden else []), path[start]])


def _back_edges(after: Mapping[str, Sequence[str]]) -> Iterator[tuple[list[str], int]]:
    """A depth-first walk. Yields its live path, and the place in it that the last id waits for."""
    finished: set[str] = set()
    path: list[str] = []
    place: dict[str, int] = {}
    pending = [iter(after)]
    while pending:
        node = next(pending[-1], None)
        if node is None:
            pending.pop()
            if path:
                del place[path[-1]]
                finished.add(path.pop())
        elif node in place:
            yield path, place[node]
        elif node not in finished:
            place[node] = len(path)
            path.append(node)
            pending.append(iter(after.get(node, ())))
