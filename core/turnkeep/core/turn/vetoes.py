"""What follows a review that does not pass: todos or, when those are of no more use, a gate."""

from itertools import count

from attrs import evolve

from turnkeep.core.base.program import Steps
from turnkeep.core.base.text import counted, first_few, one_line
from turnkeep.core.ledger.blockers import open_gate, unblock
from turnkeep.core.ledger.lookups import require
from turnkeep.core.ledger.summary import summarise
from turnkeep.core.ledger.todos import store_todos
from turnkeep.core.ledger.transaction import Transaction
from turnkeep.core.model.blockers import Gate
from turnkeep.core.model.goal import MAX_TODOS, PlannedTodo
from turnkeep.core.model.reviews import Review
from turnkeep.core.model.roles import REVIEW
from turnkeep.core.model.todos import Todo
from turnkeep.core.ports.ledger import Read, Write
from turnkeep.core.rules.guard import decide
from turnkeep.core.rules.reviews import objections
from turnkeep.core.rules.todos import total

_SHOWN = 10
_FOUND = """\
An independent review held this against the work. Its evidence:
{evidence}
Put that right. The result is then reviewed again, by a reviewer who reads none of your notes. \
If the review is wrong, change nothing, and a person is asked."""


def add_todos(txn: Transaction, review: Review, answer: str | None = None) -> Steps[None]:
    said = f"\nA person was asked about it, and answered: {answer}" if answer else ""
    names = (f"review-{number}" for number in count(1))
    for objection in objections(review):
        while (yield from Read(Todo, name := next(names))):
            pass
        description = _FOUND.format(evidence=objection.evidence) + said
        plan = PlannedTodo(name, objection.title, objection.outcome, description=description)
        todo = Todo(name, plan, MAX_TODOS + total(txn.head.todos), "review")
        yield from store_todos(txn, [], [todo])
        text = f"Added by the review: {objection.title} ({one_line(objection.evidence, 300)})"
        txn.log("todo", text, turn=review.turn, todo=name)


def ask_person(txn: Transaction, review: Review, why: str) -> Steps[None]:
    left = [f"{it.title} ({one_line(it.evidence, 300)})" for it in objections(review)]
    then = "try again" if review.failure else "send the agent back to it"
    question = f"{why} Approve to accept the result as it is, or answer to {then}."
    lines = [question, *first_few(left, _SHOWN)]
    gate = yield from open_gate(txn, REVIEW, "\n- ".join(lines), review.turn)
    yield from Write(put=[evolve(review, gate=gate.id)])


def tend_gate(tree: str | None, txn: Transaction) -> Steps[None]:
    """Close a gate about an earlier result, act on an answer, or ask about a veto that stands."""
    summary = yield from summarise(txn.head, "", txn.now, tree)
    verdict, review = decide(summary), summary.review
    if (verdict.decision, verdict.work) != ("ready", REVIEW):
        return
    if review is None or REVIEW in summary.blockers:
        yield from unblock(txn, REVIEW)
    elif not (review.gate and (answer := (yield from require(Gate, review.gate)).answer)):
        held = counted(len(objections(review)), "objection")
        stands = f"The review of this tree stands, with {held}."
        yield from ask_person(txn, review, review.failure or stands)
    elif review.failure:
        yield from Write(delete=[review])
    else:
        yield from add_todos(txn, review, answer)
        yield from Write(put=[evolve(review, gate=None)])
        txn.update(review_rounds=0)
