"""What a new revision changes, in words, and which of those changes make the goal easier."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple, TypeVar

from attrs import evolve, fields, has

from turnkeep.core.model.goal import (
    Fallback,
    HostChoice,
    Metric,
    Outcome,
    PlannedTodo,
    ReviewRules,
    Terms,
)
from turnkeep.core.model.head import UnseenRequirements
from turnkeep.core.rules.goal_file.writing import show_value
from turnkeep.core.rules.proof.checks import is_better

Entry = TypeVar("Entry", Outcome, PlannedTodo)

_LONGEST_SHOWN = 200


class Change(NamedTuple):
    what: str
    weakens: bool


def compare(old: Terms, new: Terms) -> list[Change]:
    """Empty exactly when the two are equal."""
    changes = [*_keys("", old, new), *_entries("outcome", old.outcomes, new.outcomes)]
    changes += _fallbacks(old.fallbacks, new.fallbacks)
    changes += _review(old.review, new.review)
    if old.exam_is_fixed and not new.exam_is_fixed:
        changes.append(Change("the exam is no longer fixed", weakens=True))
    return changes


def compare_todos(
    old: Sequence[PlannedTodo], new: Sequence[PlannedTodo], outcomes: Mapping[str, str] = {}
) -> list[Change]:
    """`outcomes` has the new id of each outcome that was renamed."""
    if outcomes:
        old = [evolve(it, outcome=outcomes.get(it.outcome or "", it.outcome)) for it in old]
    return list(_entries("todo", old, new))


def renamed(old: Sequence[Entry], new: Sequence[Entry]) -> dict[str, str]:
    """The new id of each entry that has only changed its id, and perhaps those that it names."""
    old_ids, new_ids = {entry.id for entry in old}, {entry.id for entry in new}
    added = {_apart_from_ids(entry): entry.id for entry in new if entry.id not in old_ids}
    gone = ((entry.id, _apart_from_ids(entry)) for entry in old if entry.id not in new_ids)
    return {id: added.pop(rest) for id, rest in gone if rest in added}


def _apart_from_ids(entry: Outcome | PlannedTodo) -> object:
    if isinstance(entry, PlannedTodo):
        return evolve(entry, id="", after=())
    return evolve(entry, id="")


def _check_weakens(old: str | None, new: str | None) -> bool:
    """Nobody can tell that another command is as strict, unless it only adds a step."""
    if old is None or new is None:
        return new is None
    added = new.removeprefix(f"{old} && ")
    return added == new or any(escape in added for escape in "|;&\n")


def _metric_weakens(old: Metric | None, new: Metric | None) -> bool:
    if old is None or new is None:
        return new is None
    same_measure = (old.name, old.direction) == (new.name, new.direction)
    return not (same_measure and is_better(old, new.target, old.target))


# Whether a key's change from one value to another weakens the goal.
_WEAKENS: dict[str, Callable[[Any, Any], bool]] = {
    "check": _check_weakens,
    "metric": _metric_weakens,
    "held_out": lambda old, _: old is not None,
    "junit": lambda old, _: old is not None,
    "setup": lambda _, new: new is None,
    "runs": lambda old, new: (new or 2) < (old or 2) or (new is None and old > 1),
    "sandbox": lambda _, new: not new,
    "final": lambda _, new: new,
    "outcome": lambda old, _: old is not None,
    "status": lambda _, new: new in ("done", "dropped"),
}
_DEMANDS = ("stop", "protect", "exam_files", "requirements", "acceptance")


def _entries(kind: str, old: Sequence[Entry], new: Sequence[Entry]) -> Iterator[Change]:
    before, after = {entry.id: entry for entry in old}, {entry.id: entry for entry in new}
    new_ids: dict[str, str] = renamed(old, new)
    known = {entry.id for entry in old}.union(new_ids.values())
    for id, entry in before.items():
        if id in new_ids:
            yield Change(f"{kind} {id} renamed to {new_ids[id]}", weakens=False)
        elif id not in after:
            yield Change(f"{kind} {id} removed", weakens=True)
        elif entry != after[id]:
            yield from _keys(f"{kind} {id}: ", entry, after[id])
    for id, entry in after.items():
        if id not in known:
            check = f", checked by {_shown(entry.check)}" if entry.check else ""
            yield Change(f"{kind} {id} added{check}", weakens=False)
    if [id for id in before if id in after] != [id for id in after if id in before]:
        yield Change(f"{kind}s reordered", weakens=False)


def _fallbacks(old: Sequence[Fallback], new: Sequence[Fallback]) -> Iterator[Change]:
    for place, (was, now) in enumerate(zip_longest(old, new), 1):
        if was and now:
            yield from _keys(f"fallback[{place}].", was, now)
        else:
            how = "added" if now else "removed"
            yield Change(f"fallback[{place}] {how}: {_in_full(now or was)}", weakens=False)


def _review(old: ReviewRules | None, new: ReviewRules | None) -> Iterator[Change]:
    """Nobody can tell that another reviewer is as strict."""
    if old and new:
        for change in _keys("review.", old, new):
            harmless = change.what.startswith(("review.prices", "review.busy", "review.allow"))
            is_rounds = change.what.startswith("review.rounds")
            yield change._replace(weakens=new.rounds < old.rounds if is_rounds else not harmless)
    elif old != new:
        keys = "" if new in (None, ReviewRules()) else f": {_in_full(new)}"
        yield Change(f"review {'added' if new else 'removed'}{keys}", weakens=new is None)


def _keys(prefix: str, old: Any, new: Any) -> Iterator[Change]:
    for field in fields(type(old)):
        key, was, now = field.name, getattr(old, field.name), getattr(new, field.name)
        if was == now or key in ("outcomes", "fallbacks", "review"):
            continue
        if key in _DEMANDS:
            yield from _demands(prefix, key, was, now)
        elif has(type(was)) and has(type(now)) and key not in _WEAKENS:
            yield from _keys(f"{prefix}{key}.", was, now)
        else:
            lifts_a_limit = prefix.startswith("budget.") and now is None
            judged = key in _WEAKENS and prefix != "workers."
            weakens = _WEAKENS[key](was, now) if judged else lifts_a_limit
            show = _in_full if isinstance(old, HostChoice) or prefix == "workers." else _shown
            shown = f"{show(was, field.type)} -> {show(now, field.type)}"
            yield Change(f"{prefix}{key}: {shown}", weakens)


def _demands(prefix: str, key: str, old: Sequence[str], new: Sequence[str]) -> Iterator[Change]:
    def exempts(text: str) -> bool:
        return key in ("protect", "exam_files") and text.startswith("!")

    before, after = set(old), set(new)
    for text in old:
        if text not in after:
            yield Change(f"{prefix}{key}: {_shown(text)} removed", weakens=not exempts(text))
    for text in new:
        if text not in before:
            yield Change(f"{prefix}{key}: {_shown(text)} added", weakens=exempts(text))
    if [text for text in old if text in after] != [text for text in new if text in before]:
        yield Change(f"{prefix}{key} reordered", weakens=any(map(exempts, new)))


def _in_full(value: Any, kind: object = None) -> str:
    """A host's keys run programs, so a person must see all that they approve."""
    return "none" if value is None else show_value(value, kind)


def _shown(value: Any, kind: object = None) -> str:
    text = _in_full(value, kind)
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."


def unseen_requirements(
    unseen: Mapping[str, UnseenRequirements] | None, old: Terms, new: Terms, revision: int
) -> dict[str, UnseenRequirements] | None:
    """Those that a new revision adds, with those that were unseen before and are still there."""
    old_ids = {after: before for before, after in renamed(old.outcomes, new.outcomes).items()}
    found = {}
    for outcome in new.outcomes:
        before = old.outcome(old_id := old_ids.get(outcome.id, outcome.id))
        earlier = (unseen or {}).get(old_id) or UnseenRequirements(revision=0, requirements=[])
        added = set(outcome.requirements).difference(before.requirements if before else ())
        if due := [
            it for it in outcome.requirements if it in added or it in earlier["requirements"]
        ]:
            since = revision if added else earlier["revision"]
            found[outcome.id] = UnseenRequirements(revision=since, requirements=due)
    return found or None
