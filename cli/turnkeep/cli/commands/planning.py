"""Planning, as a person meets it: the planner's questions, the plan, and what they say to it."""

import os
import sys
from typing import Any

import click

from turnkeep.cli.commands.goal import approval_document, approval_lines
from turnkeep.cli.running.interruption import interruptible
from turnkeep.cli.running.progress import showing_progress
from turnkeep.cli.session import Session
from turnkeep.cli.text.output import harmless
from turnkeep.cli.text.plan import plan_screen
from turnkeep.core.admin.planning import drafting as planning
from turnkeep.core.admin.planning.drafting import Offer, PlanOptions, Questions
from turnkeep.core.admin.planning.specification import read_specification, specification_text
from turnkeep.core.admin.steering import answer_gate
from turnkeep.core.base.commands import goalless_command, phrase
from turnkeep.core.base.problem import BadInput, Exit
from turnkeep.core.base.text import MAX_TEXT_BYTES, one_line
from turnkeep.core.model.goal import GOAL_FILE
from turnkeep.core.model.record import converter
from turnkeep.core.rules.guard import Verdict
from turnkeep.core.turn.host.work import RunOptions
from turnkeep.core.turn.run import RunEnd

LEFT_TO_PERSON = RunEnd(Exit.NEEDS_PERSON, Verdict("needs_person", "The plan is not approved."))
"""The person has been told so already, with the way on."""
_END = {"event": "end", "exit": int(Exit.NEEDS_PERSON), "state": "needs_person"}
_CHOICES = ("approve", "edit", "change", "tests", "stop")


def in_terminal(session: Session) -> bool:
    return not session.as_json and bool(sys.stdin) and sys.stdin.isatty() and sys.stdout.isatty()


def open_goal(
    session: Session,
    objective: str | None,
    source: str | None,
    plan_options: PlanOptions,
    *,
    to_run: bool,
) -> None:
    """Bind the session to the objective's goal, which may be new."""
    asked, named = session.invocation, click.get_current_context().params["goal"]
    if objective and os.path.splitext(objective)[1] and os.path.isfile(objective):
        fix = "Plan from a file with --from FILE, or run a goal file with --goal FILE."
        raise BadInput("bad_usage", f"{objective} is a file, and no objective.", fix)
    if source == "-":
        objective = specification_text(objective, sys.stdin.buffer.read(MAX_TEXT_BYTES + 1))
    elif source is not None:
        objective, imported = session.perform(read_specification(objective, source))
        plan_options = plan_options._replace(imported=imported)
    caller, path = asked.caller_at(asked.folder), _goal_file(asked.folder, named)
    goal = session.perform(
        planning.open_goal(caller, path, objective or "", plan_options, to_run=to_run)
    )
    session.invocation = asked._replace(goal=goal)
    session.on_goal(planning.follow_options(session.caller, plan_options))


def _goal_file(folder: str, named: str | None) -> str:
    path = os.path.normpath(os.path.join(folder, named or GOAL_FILE))
    elsewhere = os.path.basename(path) == GOAL_FILE and os.path.dirname(path) != folder
    if not path.endswith(".toml") or elsewhere or not os.path.isdir(os.path.dirname(path)):
        raise BadInput(
            "bad_usage",
            "With an objective, --goal names a .toml file for a goal of this folder.",
            "Name one such as second.toml, in a folder that exists. To resume a goal by its id, "
            "leave the objective out.",
        )
    return path


def until_approved(session: Session, options: RunOptions, *, yes: bool) -> RunEnd | None:
    """None once the goal is approved, and otherwise how the command ends."""
    while True:
        with interruptible(), showing_progress(session):
            waiting = session.perform(planning.advance(session.caller, options, yes=yes))
        if isinstance(waiting, Questions):
            goes_on = _answer(session, waiting, yes)
        elif isinstance(waiting, Offer):
            goes_on = _decide(session, waiting, yes)
        else:
            return waiting
        if not goes_on:
            return LEFT_TO_PERSON


def _answer(session: Session, asked: Questions, yes: bool) -> bool:
    lines = [
        f"{number}. {one_line(each['text'], 2000)} [{one_line(each['default'], 2000)}]"
        for number, each in enumerate(asked.questions, 1)
    ]
    document = {"event": "questions", "gate": asked.gate, "questions": asked.questions}
    replies = []
    if yes:
        _say(session, document, "The planner asks, and --yes takes each default:", *lines)
    elif in_terminal(session):
        _say(session, document, "The planner asks. Press Enter for the default.")
        for line, each in zip(lines, asked.questions, strict=True):
            if (reply := _prompt(line)) is None:
                return _stop(session)
            replies.append(reply or each["default"])
    else:
        answer = session.caller.command("answer", asked.gate, "YOUR ANSWERS")
        way_on = "Take the defaults with --yes, or answer and then run the same command again:"
        ending = f"{way_on} {session.wording(answer)}"
        _say(session, document, "The planner asks:", *lines)
        _say(session, _END | {"then": answer}, ending)
        return False
    session.perform(answer_gate(session.caller, asked.gate, asked.answer(replies)))
    return True


def _decide(session: Session, offer: Offer, yes: bool) -> bool:
    _show(session, offer)
    if not yes and not in_terminal(session):
        session.perform(planning.write_plan(session.caller, offer))
        apply = goalless_command("apply", offer.file.path)
        said = "Wrote {} and the tests, unapproved. Look them over, and approve with: {}"
        text = session.wording(phrase(said, os.path.relpath(offer.file.path), apply))
        _say(session, _END | {"then": apply}, text)
        return False
    edit = offer.file.content
    while not yes and (choice := _choose()) != "approve":
        if choice == "stop":
            return _stop(session)
        if choice == "change" and (change := _prompt("What should the planner change?")):
            session.perform(answer_gate(session.caller, offer.gate, change))
            return True
        if choice == "tests":
            cut = "\n[The rest is cut.]" if offer.patch.cut else ""
            _say(session, {}, offer.patch.text + cut)
        elif choice == "edit":
            offer, edit = _edit(session, offer, edit)
    approval = session.perform(planning.approve_plan(session.caller, offer))
    said = f"Wrote {os.path.relpath(offer.file.path)} and approved goal {approval.goal}."
    lines = approval_lines(session, approval._replace(exam=()))
    _say(session, {"event": "approved", **approval_document(approval)}, said, *lines)
    return True


def _edit(session: Session, offer: Offer, content: bytes) -> tuple[Offer, bytes]:
    """The text is kept even where it is no valid goal, for the next edit to go on from."""
    try:
        content = bytes(click.edit(content, extension=".toml", require_save=False) or content)
        _show(session, offer := offer.edited(content))
    except (BadInput, click.ClickException) as problem:
        session.warn(f"error: {problem}\nThe plan stands as it was last shown.")
    return offer, content


def _show(session: Session, offer: Offer) -> None:
    plan: dict[str, Any] = converter.unstructure(offer.file.proposal)
    document = {
        "event": "plan",
        "goal": plan["id"],
        "file": offer.file.path,
        **plan["terms"],
        "todos": plan["todos"],
        "tests": offer.tests["paths"],
    }
    _say(session, document, plan_screen(offer))


def _choose() -> str:
    question = "\n(a)pprove, (e)dit, say what to (c)hange, read the (t)ests, or (s)top?"
    while (typed := _prompt(question)) is not None:
        if typed and (meant := [each for each in _CHOICES if each.startswith(typed.lower())]):
            return meant[0]
    return "stop"


def _prompt(question: str) -> str | None:
    """None at the end of input, or after Ctrl-C."""
    try:
        reply = click.prompt(harmless(question), "", show_default=False, prompt_suffix=" ")
    except click.Abort:
        return None
    return str(reply).encode(errors="replace").decode().strip()


def _stop(session: Session) -> bool:
    _say(session, {}, "Stopped, with your files as they were. The same command asks again.")
    return False


def _say(session: Session, document: dict[str, Any], *lines: str) -> None:
    text = "\n".join(lines)
    session.emit(document | {"text": text}, f"\n{text}")
