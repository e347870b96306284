"""Cycles among todos that wait for one another."""

from collections.abc import Iterator, Mapping, Sequence

SHOWN_OF_A_CYCLE = 12


def find_cycle(after: Mapping[str, Sequence[str]]) -> list[str] | None:
    """Ids that each wait for the next, ending with the first again. Unknown ids lead nowhere."""
    for path, start in _back_edges(after):
        return [*path[start:], path[start]]
    return None


def closing_edges(after: Mapping[str, Sequence[str]]) -> list[tuple[str, str]]:
    """Pairs of a todo and what it waits for, each on a cycle. Without them no cycle is left."""
    return [(path[-1], path[start]) for path, start in _back_edges(after)]


def show_cycle(cycle: Sequence[str]) -> str:
    if len(cycle) > SHOWN_OF_A_CYCLE:
        hidden = len(cycle) - SHOWN_OF_A_CYCLE
        cycle = [*cycle[: SHOWN_OF_A_CYCLE - 1], f"({hidden} more)", cycle[-1]]
    return " -> ".join(cycle)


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
