"""A plan on one screen. No command is ever cut or left out, since approval lets it run."""

from collections.abc import Iterator
from textwrap import indent

from turnkeep.cli.text.status import limits_line
from turnkeep.core.admin.planning.drafting import Offer
from turnkeep.core.base.text import counted, one_line
from turnkeep.core.model.goal import Proposal
from turnkeep.core.rules.budget import METERS, limit_of
from turnkeep.core.rules.goal_file.writing import show_value

_ROWS = 12


def plan_screen(offer: Offer) -> str:
    plan = offer.file.proposal
    terms, todos = plan.terms, [todo for todo in plan.todos if todo.status == "open"]
    sections = {
        "Outcomes": list(_outcomes(plan)),
        "Todos": _some([f"{todo.id}  {one_line(todo.title)}" for todo in todos]),
        "New tests": _some(offer.tests["paths"]) or ["none"],
        "Never": list(terms.stop),
        "Also runs": list(_other_commands(plan)),
        "Budget": list(_budget(offer, len(todos))),
    }
    lines = [f"The plan for: {one_line(terms.objective)}  ({plan.id})", ""]
    for title, rows in sections.items():
        lines += [f"{title:<11}" + indent("\n".join(rows), " " * 11).lstrip()] if rows else []
    return "\n".join(lines)


def _outcomes(plan: Proposal) -> Iterator[str]:
    for outcome in plan.terms.outcomes:
        kind = "  (passes today, and must go on passing)" if outcome.keep else ""
        yield f"{outcome.id}  {one_line(outcome.title)}".rstrip() + kind
        for number, requirement in enumerate(outcome.requirements, 1):
            yield f"  {number}. {' '.join(requirement.split())}"
        yield indent(_command(outcome.check), "  ")
        yield from [f"  metric = {show_value(outcome.metric)}"] if outcome.metric else []


def _other_commands(plan: Proposal) -> Iterator[str]:
    terms, shown = plan.terms, {outcome.check for outcome in plan.terms.outcomes}
    commands = {
        **{f"the check of {todo.id}": todo.check for todo in plan.todos if todo.check not in shown},
        "the set-up of a fresh copy": terms.proof.setup,
        "the set-up of each worker": terms.workers.setup,
        "to notify": terms.notify,
    }
    for purpose, command in commands.items():
        yield from [f"{purpose}:", indent(_command(command), "  ")] if command else []
    for key, host in terms.hosts.items():
        yield from [f"{key} = {show_value(host)}"] if host != type(host)() else []


def _budget(offer: Offer, todos: int) -> Iterator[str]:
    budget = offer.file.proposal.terms.budget
    stated = limits_line({meter.name: limit_of(budget, meter) for meter in METERS})
    yield f"{stated}; planning has taken {counted(offer.turns_spent, 'turn')}"
    if budget.turns - offer.turns_spent <= max(todos, 1):
        yield f"That is too few turns for {counted(max(todos, 1), 'todo')} and a review."


def _command(text: str) -> str:
    return "$ " + text.replace("\n", "\n> ")


def _some(rows: list[str]) -> list[str]:
    more = len(rows) - _ROWS
    return [*rows[:_ROWS], f"and {more:,} more, which --json lists"] if more > 1 else rows
