"""`answer`, `approve`, `pause`, `resume` and `note`."""

import click

from turnkeep.cli.session import Session, command
from turnkeep.core.admin import steering
from turnkeep.core.base.commands import phrase


@command("answer", 'turnkeep answer g1 "Use semicolons."', writes=True)
@click.argument("gate")
@click.argument("text")
def answer(session: Session, gate: str, text: str) -> None:
    """Answer a question that is waiting for you.

    GATE is the question's id, as status shows it. The next turn on its todo gets your words.
    """
    caller = session.caller
    answered = session.perform(steering.answer_gate(caller, gate, text))
    document = {"gate": answered.id, "todo": answered.work, "answer": answered.answer}
    said = phrase("Answered {}. If no run is waiting: {}", answered.id, caller.command("run"))
    if answered.amendment is None:
        session.emit(document, said)
    else:
        unapproved = steering.approves_nothing(caller, answered)
        approval = {"note": unapproved, "approve": caller.command("approve", answered.id)}
        session.emit({**document, **approval}, phrase("{}\n{}", said, unapproved))


@command("approve", "turnkeep approve g1", writes=True)
@click.argument("gate")
def approve(session: Session, gate: str) -> None:
    """Approve what a gate carries, and nothing else.

    That is a change to the exam, or a result in spite of its review.
    """
    from turnkeep.core.admin.approval.gates import approve_gate

    revision = session.perform(approve_gate(session.caller, gate)).number
    said = phrase(
        "Approved. The goal is at revision {}. If no run is waiting: {}",
        revision,
        session.caller.command("run"),
    )
    session.emit({"gate": gate, "revision": revision}, said)


@command("pause", "turnkeep pause", writes=True)
def pause(session: Session) -> None:
    """Let the open turn settle, and start no other until resume."""
    session.perform(steering.set_paused(session.caller, True))
    session.emit({"paused": True}, phrase("Paused. To go on: {}", session.caller.command("resume")))


@command("resume", "turnkeep resume", writes=True)
def resume(session: Session) -> None:
    """Let turns start again."""
    session.perform(steering.set_paused(session.caller, False))
    run = session.caller.command("run")
    session.emit({"paused": False}, phrase("Resumed. If no run is waiting: {}", run))


@command("note", 'turnkeep note "Prefer the standard library."', writes=True)
@click.argument("text")
def note(session: Session, text: str) -> None:
    """Leave a note for later turns. A person's reaches the next one as an instruction."""
    added = session.perform(steering.add_note(session.caller, text))
    shown = "The next turn gets it as an instruction." if added.by == "person" else "It is kept."
    session.emit({"note": added.number, "by": added.by}, f"Noted. {shown}")
