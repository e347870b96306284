"""A gate is a question that only a person can answer. It holds its own work and nothing else."""

from attrs import evolve

from turnkeep.core.hold.records import WHOLE_GOAL, Effort, Gate, Hold
from turnkeep.core.ledger.books import Books
from turnkeep.core.ledger.effects import Read, Write, require
from turnkeep.core.program import Steps
from turnkeep.core.text import excerpt

_ANSWERS_KEPT = 5


def open_gate(books: Books, work: str, question: str, turn: str | None = None) -> Steps[Gate]:
    yield from lift_hold(books, work)
    gate = Gate(f"g{books.count('gates')}", work, question, books.now)
    yield from Write(put=[gate, Hold(work, books.now, gate.id, question)])
    books.log("gate", f"{gate.id} asks: {excerpt(question, 2000)}", turn=turn, todo=work)
    return gate


def lift_hold(books: Books, work: str, answer: str | None = None) -> Steps[None]:
    """End the wait or close the gate that holds this work, if there is one."""
    if (hold := (yield from Read(Hold, work))) is None:
        return
    closed = []
    if hold.gate is not None:
        gate = yield from require(Gate, hold.gate)
        closed.append(evolve(gate, closed_at=books.now, answer=answer))
    yield from Write(put=closed, delete=[hold])


def start_afresh(books: Books, work: str, answered: Gate | None = None) -> Steps[None]:
    """A person has looked at this work, so what counted against it no longer does."""
    books.update(idle_turns=0, planning_turns=0)
    effort = (yield from Read(Effort, work)) or Effort(work)
    answers = effort.answers
    if answered is not None:
        answers += (
            {"gate": answered.id, "question": answered.question, "answer": answered.answer},
        )
    yield from Write(put=[Effort(work, failures=effort.failures, answers=answers[-_ANSWERS_KEPT:])])


def forget(books: Books, work: str) -> Steps[None]:
    """The work is closed."""
    assert work != WHOLE_GOAL
    yield from lift_hold(books, work)
    yield from Write(delete=[Effort(work)])
