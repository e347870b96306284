"""`store import`: check the whole export, publish its files, then commit its rows at once."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from turnkeep.core.admin.doctor import UnsettledTurn, audit_records
from turnkeep.core.admin.storage.export_format import (
    CheckpointsPiece,
    Decoder,
    ExportEnd,
    Item,
    StoredFile,
)
from turnkeep.core.admin.storage.files import SHELVES, visit_files
from turnkeep.core.base.commands import phrase
from turnkeep.core.base.problem import BadInput, Problem, Refused
from turnkeep.core.base.program import Steps, program
from turnkeep.core.base.text import counted
from turnkeep.core.ledger.authority import require_person
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.head import HEAD, Head
from turnkeep.core.model.ids import turn_at_start, turn_key
from turnkeep.core.model.record import Record, ordinal
from turnkeep.core.ports.ledger import Atomically, ForGoal, ListShelf, Publish, Read, Write
from turnkeep.core.ports.storage import ReadLines, RemoveFiles, UnpackCheckpoints
from turnkeep.core.ports.store import FileId

Entries = list[Item]


class Export(NamedTuple):
    """One that has been read to its end, and found whole."""

    path: str
    goal: str
    head: Head
    end: ExportEnd


class Restored(NamedTuple):
    goal: str
    turns: int
    rows: int
    files: int
    unsettled: list[UnsettledTurn]
    warnings: list[str]


@program
def check_export(caller: Caller, path: str) -> Steps[Export]:
    yield from require_person(caller, "import a goal")
    heads: list[Head] = []

    def note_head(entries: Entries) -> Steps[None]:
        heads.extend(entry for entry in entries if isinstance(entry, Head))
        yield from ()

    decoder = yield from _read(path, note_head)
    if len(heads) != 1:
        raise _unsound(path, f"It must have one row of {Head.table}.")
    return Export(path, decoder.goal, heads[0], decoder.tally.end())


@program
def restore_goal(caller: Caller, export: Export, elsewhere: Mapping[str, Head]) -> Steps[Restored]:
    """`elsewhere` has the same goal's heads in this machine's other stores, by their names."""
    for store, head in elsewhere.items():
        if any(spent > export.head.spent.get(unit, 0) for unit, spent in head.spent.items()):
            raise Refused(
                "would_lower_spend",
                f"Goal {export.goal} has spent more in the {store} store than this export records.",
                phrase("Export it afresh with {store} {}, and import that.", store),
            )
    caller = caller._replace(goal=export.goal)
    restored = yield from ForGoal(export.goal, _restore(caller, export))
    twins = [
        f"The {store} store still has this goal, with a budget of its own. Use only one of them."
        for store in elsewhere
    ]
    return restored._replace(warnings=[*restored.warnings, *twins])


def _restore(caller: Caller, export: Export) -> Steps[Restored]:
    yield from _require_absent(export)
    warnings = yield from _later_turns(export.head)
    empty_shelves = []
    for shelf in SHELVES:
        if not (yield from ListShelf(shelf, limit=1)):
            empty_shelves.append(shelf)
    try:
        yield from _read_again(export, partial(_publish, warnings))
        unsettled = yield from Atomically(_write_rows(caller, export))
    except Problem:
        if (yield from Read(Head, HEAD)) is None:
            for shelf in empty_shelves:
                yield from visit_files(shelf, _remove)
        raise
    rows, files = export.end["rows"], export.end["files"]
    return Restored(export.goal, export.head.turns, rows, files, unsettled, warnings)


def _require_absent(export: Export) -> Steps[None]:
    if head := (yield from Read(Head, HEAD)):
        state = "just as the export has it" if head == export.head else "in another state"
        raise Refused(
            "goal_exists",
            f"Goal {export.goal} is in this store already, {state}. It was left as it is.",
            phrase("An import never overwrites a goal. Choose another {store} or TURNKEEP_HOME."),
        )


def _later_turns(head: Head) -> Steps[list[str]]:
    """After a ledger is lost, its captures still tell of the turns since the backup."""
    later = 0

    def count(files: list[FileId]) -> Steps[None]:
        nonlocal later
        keys = (turn_key(turn_at_start(file.name) or "") for file in files)
        later += sum(key > ordinal(head.turns) for key in keys)
        yield from ()

    yield from visit_files("captures", count)
    warning = (
        f"The export lacks {counted(later, 'later turn')} with a capture here, and their spend."
    )
    return [warning] if later else []


def _write_rows(caller: Caller, export: Export) -> Steps[list[UnsettledTurn]]:
    yield from _require_absent(export)
    yield from _read_again(export, _put)
    found = yield from audit_records(caller)
    if found.damage:
        raise _unsound(export.path, found.damage[0])
    return found.unsettled


def _publish(warnings: list[str], entries: Entries) -> Steps[None]:
    for entry in entries:
        if isinstance(entry, StoredFile):
            yield from Publish(*entry)
        elif isinstance(entry, CheckpointsPiece):
            try:
                yield from UnpackCheckpoints(*entry)
            except BadInput as problem:
                if problem.code != "git_unavailable":
                    raise
                warnings.append("Its checkpoints were left out, since git is not installed.")


def _put(entries: Entries) -> Steps[None]:
    if records := [entry for entry in entries if isinstance(entry, Record)]:
        yield from Write(put=records)


def _remove(files: list[FileId]) -> Steps[None]:
    yield from RemoveFiles(files)


def _read_again(export: Export, visitor: Callable[[Entries], Steps[None]]) -> Steps[None]:
    if (yield from _read(export.path, visitor)).tally.end() != export.end:
        raise _unsound(export.path, "It changed while it was being read.")


def _read(path: str, visitor: Callable[[Entries], Steps[None]]) -> Steps[Decoder]:
    decoder, start = Decoder(path), 0
    while lines := (yield from ReadLines(path, start)):
        start += sum(map(len, lines))
        yield from visitor([entry for line in lines if (entry := decoder.read(line)) is not None])
    decoder.require_end()
    return decoder


def _unsound(path: str, cause: str) -> BadInput:
    return BadInput(
        "bad_export",
        f"{path} does not hold a sound goal. {cause}",
        "Nothing was imported. Export the goal again.",
    )
