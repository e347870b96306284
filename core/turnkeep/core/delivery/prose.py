"""A brief as text that a model follows well."""

from collections.abc import Iterator

from turnkeep.core.base.text import show_number
from turnkeep.core.model.decision import (
    Brief,
    FailedTurn,
    Measured,
    PastNote,
    PastTurn,
    ShownFailure,
)
from turnkeep.core.model.outcomes import Finding

WAY_OUT = "If a check seems wrong, report `blocked`: that is a good result."
REPLAN = (
    "This work has stalled. Do not repeat what was tried. Take another approach, or split the "
    "work into smaller todos. If neither can succeed, report `blocked` with a question."
)
_BEGUN = (
    "An earlier turn began this. `git status` shows what there is of its work, merged with what "
    "has joined since. Go on from there, and resolve any conflict markers."
)


def brief_text(brief: Brief, *guide: str) -> str:
    """`guide` is the same for every turn."""
    return "\n\n".join(_blocks(brief, *guide))


def changes_text(old: Brief, new: Brief) -> str:
    """For a reader of `old`: the sections that differ, each whole, and the names of the others."""
    before, after = set(_blocks(old)), _blocks(new)
    kept = [block.partition("\n")[0].lstrip("# ") for block in after if block in before]
    lead = f"# Changes to your last brief\nThese parts still hold: {'; '.join(kept) or 'none'}."
    if not (changed := [block for block in after if block not in before]):
        return lead
    return "\n\n".join([f"{lead} What follows replaces all the rest.", *changed])


def last_attempt_text(failure: Finding | ShownFailure) -> str:
    return f"## The last attempt failed\n{failure_text(failure)}"


def failure_text(failure: Finding | ShownFailure) -> str:
    command = f"\n$ {ran}" if (ran := failure.get("command")) else ""
    return f"{failure['summary']}{command}\n{failure['tail']}".rstrip()


def _blocks(brief: Brief, *guide: str) -> list[str]:
    """What all turns on one outcome share comes first, since a provider caches only a prefix."""
    lasting = [*_goal(brief), *_requirements(brief), *guide]
    return [*lasting, *_work(brief), *_guidance(brief), *_record(brief)]


def _goal(brief: Brief) -> Iterator[str]:
    yield f"# Goal\n{brief['objective']}"
    limits = list(brief.get("stop", ()))
    globs = brief.get("protect", [])
    if forbidden := " ".join(glob for glob in globs if not glob.startswith("!")):
        exempt = " ".join(glob[1:] for glob in globs if glob.startswith("!"))
        but = f" (but these are free: {exempt})" if exempt else ""
        limits.append(f"Do not add, change or delete files that match: {forbidden}{but}")
    if limits:
        yield f"## Stop conditions\n{_bullets(limits)}"


def _work(brief: Brief) -> Iterator[str]:
    if proved := brief.get("keep_passing"):
        yield f"## Must keep passing\n{_bullets([f'{name}: {proved[name]}' for name in proved])}"
    todo = brief["todo"]
    lines = [f"## This turn: {todo['id']}", todo["title"], todo.get("description")]
    lines.append(_bullets(todo.get("criteria", [])))
    if "check" in todo:
        lines.append(f"Its check: {todo['check']}")
    if "set_aside" in todo:
        lines.append(_BEGUN)
    yield "\n".join(filter(None, lines))
    if "replan" in brief:
        tried = [_failed_turn(each) for each in brief["replan"]]
        yield f"## Replan\n{REPLAN}\n{_bullets(tried)}".rstrip()
    if failing := brief.get("failing"):
        yield f"## How it fails now\n{failure_text(failing)}"


def _failed_turn(turn: FailedTurn) -> str:
    failure = failure_text(turn["failure"]) if turn["failure"] else "It was abandoned."
    return f"{turn['turn']}: {turn['note']}\n{failure}"


def _requirements(brief: Brief) -> Iterator[str]:
    if outcome := brief.get("outcome"):
        lines = [f"## Outcome {outcome['id']}", outcome.get("title")]
        new, stated = outcome.get("new_requirements", ()), enumerate(outcome["requirements"], 1)
        lines += [
            _bullets([f"NEW: {text}" if n in new else text for n, text in stated]),
            f"Its check: {outcome['check']}",
        ]
        if metric := outcome.get("metric"):
            target = f"{show_number(metric['target'])} or {metric['direction']}"
            lines.append(f"It must print {metric['name']} of {target}.")
        yield "\n".join(filter(None, lines))
    if "outcomes" in brief:
        yield (
            f"## Outcomes still to prove\n{', '.join(brief['outcomes'])}\n"
            "Their requirements are in the complete decision, at /work/acceptance/outcomes."
        )


def _guidance(brief: Brief) -> Iterator[str]:
    if "instructions" in brief:
        yield f"## New instructions from the person\n{_bullets(brief['instructions'])}"
    if "answers" in brief:
        pairs = [f"Q: {each['question']}\nA: {each['answer']}" for each in brief["answers"]]
        yield f"## The person's answers\n{_bullets(pairs)}"


def _record(brief: Brief) -> Iterator[str]:
    if measured := brief.get("measurements"):
        values = [f"Best: {_value(measured['best'])}"]
        values += [f"No better, do not try again: {_value(each)}" for each in measured["since"]]
        yield f"## Measurements\n{_bullets(values)}"
    # Beside measurements, the last turn that passed need not have the best value.
    best = "Last turn that passed" if measured else "Best result"
    turns = [f"{best}: {_turn(passed)}"] if (passed := brief.get("best")) else []
    since = "Later" if turns else "Earlier turn"
    turns += [f"{since}: {_turn(each)}" for each in brief.get("since", ())]
    turns += [f"Earlier note ({n['by']}): {n['text']}{_whole(n)}" for n in brief.get("notes", ())]
    if turns:
        yield f"## So far\n{_bullets(turns)}"
    yield "Budget left: " + ", ".join(f"{left:,} {name}" for name, left in brief["left"].items())


def _value(measurement: Measured) -> str:
    source = measurement.get("commit") or measurement.get("turn") or "the tree as it was found"
    return f"{show_number(measurement['value'])} ({source}) {measurement.get('note', '')}".rstrip()


def _turn(turn: PastTurn) -> str:
    said = f" {turn['note']}{_whole(turn)}" if "note" in turn else ""
    work = turn["todo"].removesuffix(":")  # A role's work ends in one.
    return f"{turn['turn']} on {work}: {turn['result']}.{said}\n{turn.get('failure', '')}"


def _whole(entry: PastTurn | PastNote) -> str:
    return f" (all of it: {entry['whole']})" if "whole" in entry else ""


def _bullets(items: list[str]) -> str:
    return "\n".join("- " + item.rstrip("\n").replace("\n", "\n  ") for item in items)
