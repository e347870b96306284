"""What a person does to a goal while it runs: answer, pause, resume, leave a note."""

from attrs import evolve

from turnkeep.core.caller import Caller
from turnkeep.core.goal.authority import is_inside_turn, require_person
from turnkeep.core.goal.records import Note
from turnkeep.core.hold.gates import lift_hold, start_afresh
from turnkeep.core.hold.records import Gate
from turnkeep.core.ledger.books import Books, amend, transact
from turnkeep.core.ledger.effects import Read, Write
from turnkeep.core.problem import BadInput
from turnkeep.core.program import Steps, program
from turnkeep.core.text import excerpt, require_text


@program
def answer_gate(caller: Caller, name: str, answer: str) -> Steps[Gate]:
    """The answer goes to the next turns on the gate's work."""
    yield from require_person(caller, "answer a gate")
    require_text("answer", answer)

    def record(books: Books) -> Steps[Gate]:
        gate = yield from Read(Gate, name.strip().lower())
        see = f"See the open gates with: {caller.command('status')}"
        if gate is None:
            raise BadInput("unknown_gate", f"There is no gate {name[:80]!r}.", see)
        if gate.closed_at is not None:
            how = "closed" if gate.answer is None else f"answered: {excerpt(gate.answer, 200)!r}"
            raise BadInput(
                "gate_closed",
                f"Gate {gate.id} was already {how}.",
                f"To tell the agent more, use: {caller.command('note', answer)}",
            )
        answered = evolve(gate, closed_at=books.now, answer=answer)
        yield from lift_hold(books, gate.work, answer)
        yield from start_afresh(books, gate.work, answered)
        books.log("answer", f"{gate.id} is answered: {excerpt(answer, 2000)}", todo=gate.work)
        return answered

    return (yield from transact(record))


@program
def set_paused(caller: Caller, paused: bool) -> Steps[None]:
    """An open turn may still settle."""
    if not paused:
        yield from require_person(caller, "resume a goal")

    def change(books: Books) -> None:
        if books.head.paused != paused:
            books.update(paused=paused)
            books.log(*(("pause", "Paused.") if paused else ("resume", "Resumed.")))

    yield from amend(change)


@program
def add_note(caller: Caller, text: str, *, by_agent: bool = False) -> Steps[Note]:
    require_text("note", text)
    by_agent = by_agent or (yield from is_inside_turn(caller))

    def record(books: Books) -> Steps[Note]:
        note = Note(books.count("notes"), books.now, "agent" if by_agent else "person", text)
        yield from Write(put=[note])
        books.log("note", text, agent=caller.agent if by_agent else None)
        return note

    return (yield from transact(record))
