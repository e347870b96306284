"""Which of a plan's items a goal already has, and what the others will be called."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from typing import NamedTuple

from turnkeep.core.model.goal import PlannedTodo
from turnkeep.core.model.ids import derived_id, is_todo_id
from turnkeep.core.model.plans import Item

_NUMBERING = re.compile(r"^[\W_]*+(?:t\d{3,}[a-z]?|\d+(?:\.\d+)+)\b")
_LONGEST_SOURCE_ID = 180


class _Traits(NamedTuple):
    source: str | None
    words: str
    description: str


def recognise(items: Sequence[Item], todos: Sequence[PlannedTodo]) -> dict[int, PlannedTodo]:
    """The todo that each item already is, by the item's place.

    An id alone proves little, since every Ralph plan has a US-001. It counts only when the plan
    is, on the whole, one that the goal has seen, or when the item itself reads alike.
    """
    if not todos:
        return {}
    new = dict(enumerate(map(_traits, items)))
    old = dict(enumerate(map(_traits, todos)))
    seen_before = _seen_before(new.values(), old.values())
    sources = {item.source for item in items} - {None}
    known: dict[int, PlannedTodo] = {}

    def pair(
        key: Callable[[_Traits], Hashable],
        agree: Callable[[_Traits, _Traits], bool] = lambda _item, _todo: True,
    ) -> None:
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for place, todo in old.items():
            waiting[key(todo)].append(place)
        for place, item in list(new.items()):
            queue = waiting.get(key(item))
            if queue and agree(item, old[queue[0]]):
                known[place] = todos[queue[0]]
                del new[place], old[queue.popleft()]

    pair(lambda it: it)
    pair(lambda it: (it.source, it.words))
    if seen_before:  # Renumbered: its old id now belongs to another item.
        pair(lambda it: it.words, lambda _, todo: todo.source in sources)
    pair(
        lambda it: it.source,
        lambda item, todo: item.source is not None and (seen_before or _alike(item, todo)),
    )
    return known


def name(
    items: Sequence[Item], known: Mapping[int, PlannedTodo], taken: Collection[str]
) -> list[str]:
    """Each item's todo id: its own where that is free, and else one with a number added."""
    wanted = {place: _wanted_id(item) for place, item in enumerate(items) if place not in known}
    ids = {place: todo.id for place, todo in known.items()}
    used = set(taken)
    for place, id in wanted.items():
        if id not in used:
            ids[place] = id
            used.add(id)
    clashes: Counter[str] = Counter()
    for place, id in wanted.items():
        while place not in ids:
            clashes[id] += 1
            if (numbered := f"{id}-{clashes[id] + 1}") not in used:
                ids[place] = numbered
                used.add(numbered)
    return [ids[place] for place in range(len(items))]


def _wanted_id(item: Item) -> str:
    if item.source and is_todo_id(item.source) and len(item.source) <= _LONGEST_SOURCE_ID:
        return item.source
    return derived_id(item.source or item.title)


def _traits(entry: Item | PlannedTodo) -> _Traits:
    words = re.sub(r"[*_`~]", "", _NUMBERING.sub("", entry.title.casefold())).split()
    return _Traits(entry.source, " ".join(words), entry.description)


def _seen_before(items: Collection[_Traits], todos: Collection[_Traits]) -> bool:
    """Whether the goal knows the titles of at least half of the items whose ids it knows."""
    sources = {todo.source for todo in todos} - {None}
    titles = {todo.words for todo in todos}
    familiar = [item.words in titles for item in items if item.source in sources]
    return 2 * sum(familiar) >= len(familiar) > 0


def _alike(item: _Traits, todo: _Traits) -> bool:
    one, other = set(item.words.split()), set(todo.words.split())
    return one <= other or other <= one
