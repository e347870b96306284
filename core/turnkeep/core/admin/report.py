"""The report: the status, with all else that a reviewer of the work needs."""

from typing import TypeVar

from attrs import evolve

from turnkeep.core.admin.diff import work_of_goal
from turnkeep.core.admin.status import status
from turnkeep.core.base.problem import BadInput, Damaged
from turnkeep.core.base.program import Steps, program, unwrapped
from turnkeep.core.base.text import excerpt
from turnkeep.core.ledger.authority import is_inside_turn
from turnkeep.core.ledger.lookups import visit
from turnkeep.core.model.blockers import Gate
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.changes import FileChange, Undo
from turnkeep.core.model.head import Note, Revision
from turnkeep.core.model.roles import role_of
from turnkeep.core.model.status import GoalReport, ReportedCommit, ReportedNote, ReportedQuestion
from turnkeep.core.model.todos import Todo
from turnkeep.core.model.turns import CLOSED_BY_TURNKEEP, Writeback
from turnkeep.core.ports.ledger import Scan

T = TypeVar("T")

_LISTED = 100
_FILES_LISTED = 300
_REVIEWERS_COMMAND = ("review.command", "review.acp", "review.args")


@program
def goal_report(caller: Caller) -> Steps[GoalReport]:
    shown = yield from unwrapped(status(caller))
    omitted: dict[str, int] = {}

    def latest_of(name: str, entries: list[T], most: int = _LISTED) -> list[T]:
        if len(entries) > most:
            omitted[name] = len(entries) - most
        return entries[-most:]

    turns = yield from _standing_writebacks()
    gates = sorted((yield from Scan(Gate)), key=lambda gate: gate.opened_at)
    return {
        **shown,
        "claimed": latest_of("claimed", (yield from _claimed())),
        "files": latest_of("files", (yield from _files()), _FILES_LISTED),
        "commits": latest_of("commits", _commits(turns)),
        "notes": latest_of("notes", (yield from _agents_notes(turns))),
        "questions": latest_of(
            "questions",
            [ReportedQuestion(id=it.id, question=it.question, answer=it.answer) for it in gates],
        ),
        "weakened": latest_of("weakened", (yield from _weakenings(caller))),
        "omitted": omitted,
    }


def _standing_writebacks() -> Steps[list[Writeback]]:
    """Of the turns that have not been undone, those with a note or a commit."""
    undone = {undo.turn for undo in (yield from Scan(Undo))}
    found: list[Writeback] = []

    def keep(written: Writeback) -> None:
        if (written.note or written.commit) and written.turn not in undone:
            found.append(evolve(written, failure=None, note=excerpt(written.note, 2000)))

    yield from visit(Writeback, keep)
    return found


def _claimed() -> Steps[list[str]]:
    claimed: list[str] = []

    def keep(todo: Todo) -> None:
        if todo.state == "done" and not todo.proved:
            claimed.append(f"{todo.id}: {todo.plan.title}")

    yield from visit(Todo, keep)
    return claimed


def _files() -> Steps[list[FileChange]]:
    try:
        return (yield from work_of_goal()).files
    except (BadInput, Damaged):  # Without git or its checkpoints, the rest is still worth having.
        return []


def _commits(turns: list[Writeback]) -> list[ReportedCommit]:
    return [
        ReportedCommit(commit=it.commit, turn=it.turn, summary=it.summary or it.todo)
        for it in turns
        if it.commit
    ]


def _agents_notes(turns: list[Writeback]) -> Steps[list[ReportedNote]]:
    by_agent = (it for it in turns if it.note and it.result not in CLOSED_BY_TURNKEEP)
    by_worker = (it for it in by_agent if role_of(it.todo) == "work")
    notes = [(it.at, ReportedNote(turn=it.turn, text=it.note)) for it in by_worker]
    for note in (yield from Scan(Note)):
        if note.by == "agent":
            notes.append((note.at, ReportedNote(turn=None, text=excerpt(note.text, 2000))))
    return [note for _, note in sorted(notes, key=lambda pair: pair[0])]


def _weakenings(caller: Caller) -> Steps[list[str]]:
    """Neither an agent nor a pull request gets a held-out check's command, or the reviewer's."""
    revisions = yield from Scan(Revision)
    held_out = {each.id for it in revisions for each in it.terms.outcomes if each.held_out}
    hides = yield from is_inside_turn(caller)
    hidden = tuple(f"outcome {id}: " for id in held_out if hides)
    return [
        f"Revision {it.number}: {_without_command(what) if hides else what}"
        for it in revisions
        for what in it.weakened or ()
        if not what.startswith(hidden)
    ]


def _without_command(change: str) -> str:
    """A host's command may carry a secret."""
    key = change.partition(": ")[0]
    return f"{key} was changed" if key in _REVIEWERS_COMMAND else change
