"""Reads a goal file, and refuses one whose parts do not fit together."""

import re
import tomllib
from collections.abc import Sequence

from turnkeep.core.base.problem import BadInput
from turnkeep.core.model.goal import (
    MAX_GOAL_FILE_BYTES,
    Fallback,
    HostChoice,
    Outcome,
    PlannedTodo,
    Proposal,
    Terms,
)
from turnkeep.core.model.ids import require_goal_id, require_todo_id
from turnkeep.core.rules.cycles import find_cycle, show_cycle
from turnkeep.core.rules.goal_file.header import STRING_OR_COMMENT
from turnkeep.core.rules.goal_file.keys import WINDOW_LIMITS
from turnkeep.core.rules.goal_file.structuring import structure
from turnkeep.core.rules.todos import require_room

# tomllib's time and memory grow with the square of a key's parts. None of ours has over three.
_LONG_KEY = re.compile(rb"(?:\.[ \t]*+[\w-]++[ \t]*+){16}")


def parse_goal(content: bytes) -> Proposal:
    """Raises `BadInput`, naming the key or the ids at fault."""
    stated = structure(_load(content))
    terms = Terms(
        objective=stated.objective,
        outcomes=stated.outcome,
        stop=stated.stop,
        protect=stated.protect,
        notify=stated.notify,
        budget=stated.budget,
        turn=stated.turn,
        host=stated.host,
        proof=stated.proof,
        fallbacks=stated.fallback,
        review=stated.review,
        workers=stated.workers,
    )
    if stated.id is not None:
        require_goal_id(stated.id)
    _require_sound_terms(terms)
    for key, host in terms.hosts.items():
        _require_sound_host(key, host)
    _require_sound_todos(stated.todo, outcomes=_distinct_ids("outcomes", terms.outcomes))
    return Proposal(stated.id, terms, stated.todo)


def _load(content: bytes) -> dict[str, object]:
    if len(content) > MAX_GOAL_FILE_BYTES:
        raise BadInput(
            "goal_file_too_large",
            f"A goal file may be at most {MAX_GOAL_FILE_BYTES >> 20} MiB, and this one is larger.",
            "Move long text into files that the todos name, or split the goal.",
        )
    if _LONG_KEY.search(re.sub(STRING_OR_COMMENT, b"x", content, flags=re.VERBOSE)):
        raise BadInput(
            "invalid_toml", "The goal file has a key with too many dots.", "Correct it there."
        )
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadInput(
            "invalid_encoding", f"The goal file is not UTF-8 (line {line}).", "Save it as UTF-8."
        ) from None
    except (ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise BadInput(
            "invalid_toml", f"The goal file is not valid TOML: {cause}.", "Correct it there."
        ) from None


def _require_sound_terms(terms: Terms) -> None:
    if not terms.outcomes:
        raise BadInput(
            "missing_key",
            "The goal file has no outcome, so nothing could prove the goal.",
            "Add an [[outcome]] table with a check.",
        )
    window = terms.budget.window
    if window and all(getattr(window, limit) is None for limit in WINDOW_LIMITS):
        raise BadInput(
            "invalid_value",
            "In the goal file, budget.window limits nothing: its hours are only its length.",
            f"Give it one of {', '.join(WINDOW_LIMITS)}, or remove it.",
        )


def _require_sound_host(key: str, host: HostChoice) -> None:
    programs = [name for name in ("name", "command", "acp") if getattr(host, name) is not None]
    if len(programs) > 1:
        fault = f"has {' and '.join(programs)}, and each names a program"
        fix = "Keep one. Another host gets a [[fallback]] table of its own."
    elif isinstance(host, Fallback) and not programs:
        fault, fix = "names no program", "Give it a name, a command or acp."
    elif isinstance(host, Fallback) and not host.when:
        fault, fix = "would never be used, since its `when` is empty", "Fill that in, or remove it."
    elif host.command is not None and (host.model or host.args):
        fault, fix = "has a command, and a model or args", "Put those in the command itself."
    elif host.busy is not None and programs not in ([], ["command"]):
        fault, fix = "has busy, which is only for a command", "Remove it."
    else:
        return
    raise BadInput("invalid_value", f"In the goal file, {key} {fault}.", fix)


def _require_sound_todos(todos: Sequence[PlannedTodo], outcomes: set[str]) -> None:
    require_room(len(todos))
    ids = _distinct_ids("todos", todos)
    for todo in todos:
        if todo.outcome is not None and todo.outcome not in outcomes:
            raise BadInput(
                "unknown_outcome",
                f"The todo {todo.id!r} names the outcome {todo.outcome[:200]!r}, "
                "which is not in the goal file.",
                f"Name one that is, such as {min(outcomes)!r}.",
            )
        for needed in todo.after:
            if needed not in ids:
                raise BadInput(
                    "unknown_dependency",
                    f"The todo {todo.id!r} comes after {needed[:200]!r}, "
                    "which is no todo in the goal file.",
                    "Correct its `after`, or add that todo.",
                )
    if cycle := find_cycle({todo.id: todo.after for todo in todos}):
        raise BadInput(
            "dependency_cycle",
            f"These todos wait for one another in a cycle: {show_cycle(cycle)}.",
            "Remove one of them from another's `after`.",
        )


def _distinct_ids(kind: str, entries: Sequence[Outcome | PlannedTodo]) -> set[str]:
    ids: set[str] = set()
    for entry in entries:
        if require_todo_id(entry.id) in ids:
            raise BadInput(
                "duplicate_id",
                f"Two {kind} in the goal file have the id {entry.id!r}.",
                "Give each an id of its own. One that is left out is made from the title.",
            )
        ids.add(entry.id)
    return ids
