"""The progressive brief: all of a capture that this turn needs, with pointers to the rest."""

from collections.abc import Mapping

from turnkeep.core.base.documents import without_blanks
from turnkeep.core.base.text import excerpt, last_lines
from turnkeep.core.model.decision import (
    Brief,
    Decision,
    FailedTurn,
    MeterStatement,
    PastNote,
    PastTurn,
    ShownFailure,
)

_NOTE_CHARACTERS = 240
_TAIL_BYTES = 300
_NOTES = 3
_SETBACKS = 3


def brief_of(capture: Decision) -> Brief:
    """Requirements, stop conditions, instructions and answers are never cut."""
    work, history = capture["work"], capture["history"]
    assert work["todo"] is not None
    todo, outcomes = work["todo"].copy(), [each.copy() for each in work["acceptance"]["outcomes"]]
    served = todo.pop("outcome", None)
    own = outcomes[0]["id"] if len(outcomes) == 1 else served
    proved = {each["id"] for each in outcomes if each.pop("proved")}
    outcome = next((each for each in outcomes if each["id"] == own), None)
    others = [each for each in outcomes if each is not outcome]
    failures = {each["of"]: each for each in work["acceptance"]["failures"]}
    since = list(enumerate(history["since"]))[-_SETBACKS:]
    notes = list(enumerate(capture["notes"]["recent"]))[-_NOTES:]
    replan = capture["replan"]["failures"] if "replan" in capture else []
    failing = failures.get(f"outcome:{own}")
    shown_already = {
        each["summary"] for each in (failing, *(it["failure"] for it in replan)) if each
    }
    # Only the latest turn's failure can still be how things are, and only on this work.
    current = next((at for at, turn in since[-1:] if turn["todo"] == todo["id"]), None)
    brief: Brief = {
        "objective": work["objective"],
        "stop": work["stop"],
        "protect": work["protect"],
        "todo": todo,
        "outcome": outcome,
        "failing": failing,
        "keep_passing": {each["id"]: each["check"] for each in others if each["id"] in proved},
        "outcomes": [] if outcome else [each["id"] for each in others if each["id"] not in proved],
        "instructions": work["instructions"],
        "answers": work["answers"],
        "replan": _each_failure_once(replan, failing),
        "measurements": work["measurements"].get(own or ""),
        "best": history["best"] and _turn(history["best"], "/history/best", False, shown_already),
        "since": [
            _turn(turn, f"/history/since/{at}", at == current, shown_already) for at, turn in since
        ],
        "notes": [_note(note, f"/notes/recent/{at}") for at, note in notes],
        "left": _left(capture["budget"]),
    }
    shown = without_blanks(brief)
    return shown | {"replan": brief["replan"]} if "replan" in capture else shown


def _turn(turn: PastTurn, pointer: str, current: bool, shown_already: set[str]) -> PastTurn:
    if len(note := turn.get("note", "")) > _NOTE_CHARACTERS:
        turn = turn | {"note": excerpt(note, _NOTE_CHARACTERS), "whole": f"{pointer}/note"}
    if not isinstance(failure := turn.get("failure"), dict):
        return turn
    if not current or failure["summary"] in shown_already:
        return turn | {"failure": failure["summary"]}
    if (tail := last_lines(failure["tail"], _TAIL_BYTES)) != failure["tail"]:
        tail = f"[Cut. The rest is in the complete decision, at {pointer}/failure/tail]\n{tail}"
    return turn | {"failure": f"{failure['summary']}\n{tail}".strip()}


def _each_failure_once(turns: list[FailedTurn], failing: ShownFailure | None) -> list[FailedTurn]:
    """Output that a later turn repeats, or that is how the outcome fails now, is left out."""
    shown, once = {failing["tail"]} if failing else set(), []
    for turn in reversed(turns):
        if failure := turn["failure"]:
            turn = turn | {"failure": failure | {"tail": ""}} if failure["tail"] in shown else turn
            shown.add(failure["tail"])
        once.append(turn)
    return once[::-1]


def _note(note: PastNote, pointer: str) -> PastNote:
    if len(note["text"]) <= _NOTE_CHARACTERS:
        return note
    return note | {"text": excerpt(note["text"], _NOTE_CHARACTERS), "whole": f"{pointer}/text"}


def _left(budget: Mapping[str, MeterStatement]) -> dict[str, float]:
    """What was left as the turn began, this turn included."""
    return {
        name: round(meter["limit"] - meter["spent"] - meter["reserved"], 2)
        for name, meter in budget.items()
        if meter["limit"] is not None
    }
