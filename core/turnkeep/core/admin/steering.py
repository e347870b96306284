"""What a person does to a goal while it runs: answer, pause, resume, leave a note."""

from attrs import evolve

from turnkeep.core.base.commands import Phrase, phrase
from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.program import Steps, program
from turnkeep.core.base.text import excerpt, require_text
from turnkeep.core.ledger.authority import is_inside_turn, require_person
from turnkeep.core.ledger.blockers import reset_effort, unblock
from turnkeep.core.ledger.transaction import Transaction, amend, transact
from turnkeep.core.model.blockers import Gate
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.head import Note
from turnkeep.core.ports.ledger import Read, Write


@program
def answer_gate(caller: Caller, name: str, answer: str) -> Steps[Gate]:
    """The answer goes to the next turns on the gate's work. It approves no change."""
    yield from require_person(caller, "answer a gate")
    require_text("answer", answer)

    def record(txn: Transaction) -> Steps[Gate]:
        return (
            yield from close_gate(txn, (yield from open_gate_named(caller, name, answer)), answer)
        )

    return (yield from transact(record))


def approves_nothing(caller: Caller, gate: Gate) -> Phrase:
    """For an answer to a gate that carries a change to the exam."""
    approve = caller.command("approve", gate.id)
    return phrase("An answer approves nothing. To approve the change to the exam: {}", approve)


def open_gate_named(caller: Caller, name: str, answer: str = "TEXT") -> Steps[Gate]:
    gate = yield from Read(Gate, name.strip().lower())
    if gate is None:
        see = phrase("See the open gates with: {}", caller.command("status"))
        raise BadInput("unknown_gate", f"There is no gate {name[:80]!r}.", see)
    if gate.closed_at is not None:
        how = "closed" if gate.answer is None else f"answered: {excerpt(gate.answer, 200)!r}"
        raise BadInput(
            "gate_closed",
            f"Gate {gate.id} was already {how}.",
            phrase("To tell the agent more, use: {}", caller.command("note", answer)),
        )
    return gate


def close_gate(txn: Transaction, gate: Gate, answer: str) -> Steps[Gate]:
    answered = evolve(gate, closed_at=txn.now, answer=answer)
    yield from unblock(txn, gate.work, answer)
    yield from reset_effort(txn, gate.work, answered)
    txn.log("answer", f"{gate.id} is answered: {excerpt(answer, 2000)}", todo=gate.work)
    return answered


@program
def set_paused(caller: Caller, paused: bool) -> Steps[None]:
    """An open turn may still settle."""
    if not paused:
        yield from require_person(caller, "resume a goal")

    def change(txn: Transaction) -> None:
        if txn.head.paused != paused:
            txn.update(paused=paused)
            txn.log(*(("pause", "Paused.") if paused else ("resume", "Resumed.")))

    yield from amend(change)


@program
def add_note(caller: Caller, text: str, *, by_agent: bool = False) -> Steps[Note]:
    require_text("note", text)
    by_agent = by_agent or (yield from is_inside_turn(caller))

    def record(txn: Transaction) -> Steps[Note]:
        note = Note(txn.count("notes"), txn.now, "agent" if by_agent else "person", text)
        yield from Write(put=[note])
        txn.log("note", text, agent=caller.agent if by_agent else None)
        return note

    return (yield from transact(record))
