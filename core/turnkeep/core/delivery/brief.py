"""The progressive brief: all of a capture that this turn needs, with pointers to the rest."""

from turnkeep.core.base.documents import Document
from turnkeep.core.base.text import excerpt, last_lines

_NOTE_CHARACTERS = 240
_TAIL_BYTES = 300
_NOTES = 3
_SETBACKS = 3


def brief_of(capture: Document) -> Document:
    """Requirements, stop conditions, instructions and answers are never cut."""
    work, history = capture["work"], capture["history"]
    todo, outcomes = work["todo"], work["acceptance"]["outcomes"]
    own = outcomes[0]["id"] if len(outcomes) == 1 else todo.get("outcome")
    outcome = next((each for each in outcomes if each["id"] == own), None)
    others = [each for each in outcomes if each is not outcome]
    failures = {each["of"]: each for each in work["acceptance"]["failures"]}
    since = list(enumerate(history["since"]))[-_SETBACKS:]
    notes = list(enumerate(capture["notes"]["recent"]))[-_NOTES:]
    brief = {
        "objective": work["objective"],
        "stop": work["stop"],
        "protect": work["protect"],
        "todo": {name: value for name, value in todo.items() if name != "outcome"},
        "outcome": outcome and {name: value for name, value in outcome.items() if name != "proved"},
        "failing": failures.get(f"outcome:{own}"),
        "keep_passing": {each["id"]: each["check"] for each in others if each["proved"]},
        "outcomes": None if outcome else [each["id"] for each in others if not each["proved"]],
        "instructions": work["instructions"],
        "answers": work["answers"],
        "replan": capture["replan"]["failures"] if "replan" in capture else None,
        "measurements": work["measurements"].get(own),
        "best": history["best"] and _turn(history["best"], "/history/best"),
        "since": [_turn(turn, f"/history/since/{at}") for at, turn in since],
        "notes": [_shortened(note, "text", f"/notes/recent/{at}") for at, note in notes],
        "left": _left(capture["budget"]),
    }
    shown = {name: value for name, value in brief.items() if value}
    return shown | ({"replan": brief["replan"]} if "replan" in capture else {})


def _turn(turn: Document, pointer: str) -> Document:
    shown = _shortened(turn, "note", pointer)
    if failure := turn.get("failure"):
        tail = last_lines(failure["tail"], _TAIL_BYTES)
        shown["failure"] = f"{failure['summary']}\n{tail}".strip()
    return shown


def _shortened(entry: Document, member: str, pointer: str) -> Document:
    if len(entry.get(member, "")) <= _NOTE_CHARACTERS:
        return dict(entry)
    return entry | {
        member: excerpt(entry[member], _NOTE_CHARACTERS),
        "whole": f"{pointer}/{member}",
    }


def _left(budget: Document) -> Document:
    """What was left as the turn began, this turn included."""
    return {
        name: round(meter["limit"] - meter["spent"] - meter["reserved"], 2)
        for name, meter in budget.items()
        if meter["limit"] is not None
    }
