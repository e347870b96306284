"""Checks that cannot run. More attempts would only spend the budget, so a person is asked."""

from turnkeep.core.base.program import Steps
from turnkeep.core.base.text import last_lines
from turnkeep.core.ledger.blockers import open_gate
from turnkeep.core.ledger.lookups import require
from turnkeep.core.ledger.transaction import Transaction
from turnkeep.core.model.blockers import WHOLE_GOAL
from turnkeep.core.model.goal import Terms
from turnkeep.core.model.outcomes import Finding, OutcomeState
from turnkeep.core.model.summary import HORIZON
from turnkeep.core.model.todos import Ready, Todo, outcome_of, outcome_work
from turnkeep.core.model.turns import Turn
from turnkeep.core.ports.ledger import Read, Scan
from turnkeep.core.ports.store import Span
from turnkeep.core.rules.proof.checks import PROTECT, could_not_start, missing_program

_OUTPUT_BYTES = 1000


def check_that_cannot_work(
    failure: Finding | None, earlier: Finding | None
) -> Steps[Finding | None]:
    """An agent that has itself stopped a check from running gets one attempt to mend that."""
    if failure is None or not could_not_start(failure):
        return None
    outcome = outcome_of(failure["of"])
    last = (yield from Read(OutcomeState, outcome)) if outcome else None
    ran_before = last is not None and not could_not_start(last.finding)
    told_already = earlier is not None and could_not_start(earlier)
    return failure if told_already or not ran_before else None


def ask_about_check(txn: Transaction, terms: Terms, turn: Turn, failure: Finding) -> Steps[None]:
    """The gate holds all work where other checks would fail in the same way."""
    missing = missing_program(failure["exit"], failure["tail"])
    others = [each.check for each in terms.outcomes if outcome_work(each.id) != turn.todo]
    for ready in (yield from Scan(Ready, Span(limit=HORIZON + 1))):
        if ready.todo != turn.todo:
            others.append((yield from require(Todo, ready.todo)).plan.check or "")
    shared = missing is None or any(
        missing in check or check == failure["command"] for check in others
    )
    fix = (
        'If that is their job, add "!PATH" to `protect` and apply that.'
        if failure["of"] == PROTECT
        else "Make it runnable, or correct it in the goal file and apply that."
    )
    ran = f"$ {failure['command']}\n" if failure["command"] else ""
    output = last_lines(failure["tail"], _OUTPUT_BYTES).rstrip()
    question = f"{failure['summary']} {fix} Then answer to go on.\n{ran}{output}"
    yield from open_gate(txn, WHOLE_GOAL if shared else turn.todo, question, turn.turn)
