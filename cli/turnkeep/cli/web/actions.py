"""What the page's forms do. Each runs the program of the command with the same name."""

from collections.abc import Callable

from turnkeep.cli.session import Session
from turnkeep.core.admin import steering, undo
from turnkeep.core.admin.approval.gates import approve_gate
from turnkeep.core.admin.approval.limits import change_limits
from turnkeep.core.admin.approval.proposal import approve_shown
from turnkeep.core.admin.runs import start_run, stop_runs
from turnkeep.core.admin.settings import apply_settings
from turnkeep.core.admin.todos import add_todo, close_todo, drop_todo, restore_todo, retry_todo
from turnkeep.core.base.problem import BadInput, Refused
from turnkeep.core.base.text import last_lines, listed
from turnkeep.core.model.todos import NewTodo
from turnkeep.core.rules.budget import METERS
from turnkeep.core.rules.switches import CHOICES, AskedSwitches


class Form(dict[str, str]):
    def __missing__(self, _: str) -> str:
        return ""

    def optional(self, name: str) -> str | None:
        return self[name].strip() or None

    def number(self, name: str, default: int | None = None) -> int:
        if default is not None and self.optional(name) is None:
            return default
        try:
            return int(self[name])
        except ValueError:
            raise BadInput(
                "bad_number", f"{self[name][:80]!r} is no {name}.", "Use a whole number."
            ) from None

    def amount(self, name: str) -> float:
        try:
            return float(self[name])
        except ValueError:
            raise BadInput(
                "bad_number", f"{self[name][:80]!r} is no limit of {name}.", "Use a number."
            ) from None


def _answer(session: Session, form: Form) -> str:
    gate = session.perform(steering.answer_gate(session.caller, form["gate"], form["text"]))
    more = (
        f" {session.wording(steering.approves_nothing(session.caller, gate))}"
        if gate.amendment
        else ""
    )
    return f"Answered {gate.id}. The next turn on its work gets your words.{more}"


def _approve(session: Session, form: Form) -> str:
    session.perform(approve_gate(session.caller, form["gate"]))
    return f"Approved {form['gate']}."


def _apply(session: Session, form: Form) -> str:
    approving = approve_shown(session.caller, form["shown"], approve_exam=bool(form["exam"]))
    return f"Approved revision {session.perform(approving).revision}."


def _budget(session: Session, form: Form) -> str:
    limits = {it.name: form.amount(it.name) for it in METERS if form.optional(it.name)}
    if not limits:
        raise BadInput("bad_limit", "No limit was given.", "Fill in at least one.")
    approval = session.perform(change_limits(session.caller, limits))
    said = f"The budget is {'changed' if approval.changed else 'that already'}."
    return " ".join([said, *map(session.wording, approval.warnings)])


def _undo(session: Session, form: Form) -> str:
    done = session.perform(undo.undo(session.caller, form["turn"], form["note"].strip()))
    session.perform(undo.reported(done["turn"]))
    left = listed(done["left"], 200)
    more = f" Left as they are, since no earlier checkpoint holds them: {left}" if left else ""
    return f"Turn {done['turn']} is undone. Nothing is refunded.{more}"


def _start_run(session: Session, _: Form) -> str:
    if ended := session.perform(start_run(session.caller)).ended:
        return f"The run has already ended. {last_lines(ended.output, 300)}"
    return "A run is started. It goes on if this page is closed."


def _stop_run(session: Session, _: Form) -> str:
    session.perform(stop_runs(session.caller))
    return "Stopped. The next run carries on from here."


def _pause(session: Session, _: Form) -> str:
    session.perform(steering.set_paused(session.caller, True))
    return "Paused. An open turn may settle, and no other starts."


def _resume(session: Session, _: Form) -> str:
    session.perform(steering.set_paused(session.caller, False))
    return "Resumed."


def _note(session: Session, form: Form) -> str:
    note = session.perform(steering.add_note(session.caller, form["text"]))
    return "Noted. The next turn gets it as an instruction." if note.by == "person" else "Noted."


def _add_todo(session: Session, form: Form) -> str:
    new = NewTodo(
        form["title"].strip(),
        check=form.optional("check"),
        outcome=form.optional("outcome"),
        after=tuple(form["after"].replace(",", " ").split()),
        priority=form.number("priority", 0),
    )
    return f"Added {session.perform(add_todo(session.caller, new))['id']}."


def _drop_todo(session: Session, form: Form) -> str:
    return f"Dropped {session.perform(drop_todo(session.caller, form['todo']))['id']}."


def _retry_todo(session: Session, form: Form) -> str:
    return f"Reopened {session.perform(retry_todo(session.caller, form['todo']))['id']}."


def _restore_todo(session: Session, form: Form) -> str:
    return f"Restored {session.perform(restore_todo(session.caller, form['todo']))['id']}."


def _close_todo(session: Session, form: Form) -> str:
    return f"Closed {session.perform(close_todo(session.caller, form['todo']))['id']}."


def _settings(session: Session, form: Form) -> str:
    name = form["switch"]
    if name not in CHOICES:
        raise BadInput("bad_switch", f"There is no switch {name[:80]!r}.", "Reload the page.")
    change = AskedSwitches(**{name: form["to"]})
    try:
        saved = session.on_goal(apply_settings(change, form.number("revision")))
    except Refused as refusal:
        if refusal.code != "stale_settings":
            raise
        message = "The settings were changed elsewhere, after this page showed them."
        raise Refused(refusal.code, message, "Look at them again, then retry.") from None
    return f"Saved: {name} is {saved['settings'][name]['value']}."


ACTIONS: dict[str, Callable[[Session, Form], str]] = {
    "answer": _answer,
    "approve": _approve,
    "apply": _apply,
    "budget": _budget,
    "undo": _undo,
    "start-run": _start_run,
    "stop-run": _stop_run,
    "pause": _pause,
    "resume": _resume,
    "note": _note,
    "add-todo": _add_todo,
    "drop-todo": _drop_todo,
    "retry-todo": _retry_todo,
    "restore-todo": _restore_todo,
    "close-todo": _close_todo,
    "settings": _settings,
}
"""Each returns what to tell the person."""
