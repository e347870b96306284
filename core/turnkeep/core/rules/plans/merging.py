"""What a plan adds to a goal file, or the new one that it makes."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from attrs import evolve

from turnkeep.core.base.commands import goalless_command, phrase
from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.text import counted
from turnkeep.core.model.goal import Outcome, PlannedTodo, Proposal, Terms
from turnkeep.core.model.plans import Item, Plan
from turnkeep.core.rules.cycles import find_cycle
from turnkeep.core.rules.goal_file.reading import parse_goal
from turnkeep.core.rules.goal_file.writing import new_goal_file, with_additions, with_longer_lists
from turnkeep.core.rules.plans.links import Links, link
from turnkeep.core.rules.plans.matching import name, recognise
from turnkeep.core.rules.todos import require_room

MAX_WARNINGS = 100
_CHECK_OUTCOME = "plan"


class Merged(NamedTuple):
    content: bytes
    """The goal file afterwards."""
    proposal: Proposal
    todos: tuple[PlannedTodo, ...]
    """Only the new ones, as with `outcomes`."""
    outcomes: tuple[Outcome, ...]
    edges: int
    warnings: tuple[str, ...]


def start_goal(
    plan: Plan, checks: Sequence[str], goal_id: str, objective: str, path: str = "FILE"
) -> Merged:
    require_content(plan)
    empty = Proposal(None, Terms(objective, ()))
    outcomes, todos, _, links = _additions(plan, checks, empty, (), ())
    if not outcomes:
        raise BadInput(
            "check_needed",
            f"The plan has {counted(len(plan.items), 'item')}, but a check is needed to prove it.",
            phrase(
                'Run the same command with {check} and a command, such as {check} "make test", '
                "or have the checks drafted: {}",
                goalless_command("plan", **{"from": path}),
            ),
        )
    outcomes, _ = _with_criteria(plan, checks, empty, outcomes, ())
    content = new_goal_file(Proposal(goal_id, Terms(objective, outcomes, plan.stop), todos))
    warnings = _warnings(plan, links.warnings)
    return Merged(content, parse_goal(content), todos, outcomes, links.edges, warnings)


def extend_goal(
    plan: Plan,
    checks: Sequence[str],
    content: bytes,
    goal: Proposal,
    taken: Collection[str] = (),
    removed: Sequence[PlannedTodo] = (),
) -> Merged:
    """Adds only what is new to `content`, which reads as `goal`.

    `taken` holds the ids of todos outside the file. Those `removed` from it do not come back.
    """
    require_content(plan)
    outcomes, todos, known, links = _additions(plan, checks, goal, taken, removed)
    outcomes, requirements = _with_criteria(plan, checks, goal, outcomes, removed)
    warnings = [*links.warnings, *_differences(plan.items, known, links, goal)]

    new_ids = {todo.id for todo in todos}
    later = {
        place: needs
        for place, todo in enumerate(goal.todos)
        if (needs := [it for it in links.after.get(todo.id, ()) if it in new_ids])
    }
    after = {todo.id: (*todo.after, *later.get(n, ())) for n, todo in enumerate(goal.todos)}
    if later and find_cycle(after | {todo.id: todo.after for todo in todos}):
        later = {}
        warnings.append("No earlier todo waits for a new one, since that would make a cycle.")

    stated = set(goal.terms.stop)
    stop = [text for text in plan.stop if text not in stated]
    extended = with_longer_lists(content, stop, later, requirements)
    extended = with_additions(extended, outcomes, todos)
    proposal = goal if extended == content else parse_goal(extended)
    return Merged(extended, proposal, todos, outcomes, links.edges, _warnings(plan, warnings))


def require_content(plan: Plan) -> None:
    if not (plan.items or plan.outcomes or plan.criteria or plan.objective):
        raise BadInput(
            "empty_plan",
            " ".join(
                [
                    f"Read as {plan.format}, the file has no items, outcome or stated objective.",
                    *plan.warnings[:3],
                    *plan.left_out,
                ]
            ),
            "Check that it is the right file. In Markdown, an item reads `- [ ] text`.",
        )
    for check in plan.commands:
        if "\0" in check:
            message = f"The plan's command {check[:80]!r} holds a NUL character."
            raise BadInput("malformed_plan", message, "Remove it.")


def _additions(
    plan: Plan,
    checks: Sequence[str],
    goal: Proposal,
    taken: Collection[str],
    removed: Sequence[PlannedTodo],
) -> tuple[tuple[Outcome, ...], tuple[PlannedTodo, ...], dict[int, PlannedTodo], Links]:
    known = recognise(plan.items, [*goal.todos, *removed])
    gone = {todo.id for todo in removed}.difference(todo.id for todo in goal.todos)
    require_room(len(goal.todos) + len(plan.items) - len(known))
    ids = name(plan.items, known, {*taken, *(todo.id for todo in goal.todos)})
    links = link(plan, ids)
    outcomes = _new_outcomes(plan, checks, goal.terms.outcomes)
    by_check = {outcome.check: outcome.id for outcome in (*goal.terms.outcomes, *outcomes)}
    todos = tuple(
        PlannedTodo(
            id=id,
            title=item.title,
            outcome=by_check.get(checks[0]) if checks else None,
            check=item.check,
            after=tuple(needed for needed in links.after[id] if needed not in gone),
            priority=item.priority,
            description=item.description,
            acceptance=item.acceptance,
            status=links.status[id],
            owner=item.owner,
            source=item.source,
        )
        for place, (id, item) in enumerate(zip(ids, plan.items, strict=True))
        if place not in known
    )
    return outcomes, todos, known, links


def _new_outcomes(
    plan: Plan, checks: Sequence[str], existing: Sequence[Outcome]
) -> tuple[Outcome, ...]:
    if not (checks or plan.outcomes or existing):
        checks = [it.check for it in plan.items if it.check and it.status in ("open", "done")]
    had = {outcome.check for outcome in existing}
    fresh = [outcome for outcome in plan.outcomes if outcome.check not in had]
    had.update(outcome.check for outcome in fresh)
    fresh += [Outcome(_CHECK_OUTCOME, check) for check in dict.fromkeys(checks) if check not in had]
    ids = name([Item(it.check, source=it.id) for it in fresh], {}, [it.id for it in existing])
    return tuple(evolve(outcome, id=id) for outcome, id in zip(fresh, ids, strict=True))


def _with_criteria(
    plan: Plan,
    checks: Sequence[str],
    goal: Proposal,
    fresh: tuple[Outcome, ...],
    removed: Sequence[PlannedTodo],
) -> tuple[tuple[Outcome, ...], dict[int, list[str]]]:
    """Criteria become requirements of the first check's outcome, or else of the goal's first.

    Gives the `fresh` outcomes, and what to add to the goal's own, by place.
    """
    outcomes = (*goal.terms.outcomes, *fresh)
    had = {text for outcome in outcomes for text in outcome.requirements}
    titles = {todo.title for todo in (*goal.todos, *removed)} - {it.title for it in plan.items}
    new = (it.text for it in plan.criteria if it.text not in had and it.title not in titles)
    if not (texts := list(dict.fromkeys(new))):
        return fresh, {}
    place = next((n for n, outcome in enumerate(outcomes) if outcome.check in checks[:1]), 0)
    if place < len(goal.terms.outcomes):
        return fresh, {place: texts}
    whole = evolve(outcomes[place], requirements=(*outcomes[place].requirements, *texts))
    return tuple(whole if outcome.id == whole.id else outcome for outcome in fresh), {}


def _differences(
    items: Sequence[Item], known: Mapping[int, PlannedTodo], links: Links, goal: Proposal
) -> Iterator[str]:
    in_file = {todo.id for todo in goal.todos}
    for place, todo in sorted(known.items()):
        item = evolve(items[place], status=links.status[todo.id])
        keys = ("title", "status", "description", "acceptance", "check", "owner")
        changed = [key for key in keys if getattr(item, key) != getattr(todo, key)]
        if todo.id in in_file and in_file.intersection(links.after[todo.id]).difference(todo.after):
            changed.append("after")
        if changed:
            yield (
                f"{todo.id} differs in the plan ({', '.join(changed)}); "
                "the goal's todo was kept as it is."
            )


def _warnings(plan: Plan, further: Sequence[str]) -> tuple[str, ...]:
    warnings = [*plan.warnings, *further]
    if not (plan.items or plan.outcomes or plan.criteria):
        warnings.insert(0, "The plan has no items; only its objective and limits were read.")
    hidden = len(warnings) - MAX_WARNINGS
    more = [f"There are {hidden:,} more warnings."] if hidden > 0 else []
    return (*warnings[:MAX_WARNINGS], *more)
