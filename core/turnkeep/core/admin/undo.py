"""`undo`: which turn is meant, whether it can be taken back, and what its files are to become."""

from functools import partial
from typing import TypedDict

from turnkeep.core.admin.diff import known_turn, no_checkpoints, require_no_open_turn, work_of_turn
from turnkeep.core.base.commands import phrase
from turnkeep.core.base.problem import BadInput, Refused
from turnkeep.core.base.program import Steps, program
from turnkeep.core.base.text import require_text
from turnkeep.core.ledger.authority import require_person
from turnkeep.core.ledger.lookups import current_revision, read_head, require
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.model.agents import AgentState, Worker
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.changes import ONLY, FileChange, OpenUndo, Pair, Undo
from turnkeep.core.model.ids import turn_key
from turnkeep.core.model.roles import role_of
from turnkeep.core.model.turns import Turn, Writeback
from turnkeep.core.ports.changes import AmendCheckpoint, Entry, ReadDifferences
from turnkeep.core.ports.ledger import Read, Scan, Write
from turnkeep.core.ports.machine import TakeRunLock
from turnkeep.core.ports.restoring import FindNotHeld, FindObstacles, FindOlder, ReadEntries
from turnkeep.core.ports.store import Span
from turnkeep.core.ports.tree import Uncommitted
from turnkeep.core.turn.changes import combining as changes
from turnkeep.core.turn.changes.leftovers import start_of
from turnkeep.core.turn.commits.own_tree import root_of
from turnkeep.core.turn.undo.undoing import UNDOER, close_undo, finish_undo, overlap

_BATCH = 100
_FILE_TIME_SECONDS = 2
"""The coarsest file systems round a file's time down by this much."""


class Undone(TypedDict):
    turn: str
    todo: str
    files: list[FileChange]
    left: list[str]
    commit: str | None
    checkpoint: str | None
    replayed: bool


@program
def undo(caller: Caller, name: str | None = None, note: str = "") -> Steps[Undone]:
    """Follow it with `reported`, once the person has been told."""
    yield from require_person(caller, "undo a turn")
    require_text("note", note, may_be_empty=True)
    turn = None if name is None else (yield from known_turn(name))
    if not (yield from TakeRunLock(UNDOER)):
        raise Refused("already_running", "Another undo is under way.", "Wait for it to end.")
    opened = yield from Read(OpenUndo, ONLY)
    if opened and turn and turn.turn != opened.turn:
        yield from finish_undo(caller, opened)
        yield from close_undo(opened.turn)
        opened = None
    if opened:
        turn = yield from require(Turn, turn_key(opened.turn))
    else:
        turn = turn or (yield from _last_turn(caller))
        if (done := (yield from Read(Undo, turn.key))) and not done.by_hand:
            return _undone(turn, OpenUndo(turn.turn, done.note, ()), done, replayed=True)
        opened = yield from _plan(caller, turn, note)
        yield from transact(partial(_open, caller, turn, opened))
    return _undone(turn, opened, (yield from finish_undo(caller, opened)), replayed=False)


@program
def reported(turn: str) -> Steps[None]:
    yield from close_undo(turn)


def _undone(turn: Turn, opened: OpenUndo, done: Undo, *, replayed: bool) -> Undone:
    return Undone(
        turn=turn.turn,
        todo=turn.todo,
        files=list(opened.files),
        left=list(opened.left),
        commit=done.commit,
        checkpoint=done.removed,
        replayed=replayed,
    )


def _last_turn(caller: Caller) -> Steps[Turn]:
    """The last that changed a file or finished its work, and has not been undone."""
    yield from require_no_open_turn(caller, caller.root, None)
    after = None
    while batch := (yield from Scan(Writeback, Span("", after, _BATCH, reverse=True))):
        for written in (each for each in batch if role_of(each.todo) == "work"):
            if (done := (yield from Read(Undo, written.key))) and not done.by_hand:
                continue
            turn = yield from require(Turn, written.key)
            changed = written.tree not in (None, turn.tree)
            if changed or written.result == "done" or (yield from changes.stretches_of(turn.turn)):
                return turn
        after = batch[-1].key
    raise BadInput(
        "nothing_to_undo",
        "No turn has changed anything that is not undone already.",
        phrase("See the turns with: {}", caller.command("log")),
    )


def _plan(caller: Caller, turn: Turn, note: str) -> Steps[OpenUndo]:
    root = yield from _idle_root(caller, turn)
    work = yield from work_of_turn(turn)
    if root is None:
        return OpenUndo(turn.turn, note, tuple(work.files))
    head = yield from read_head()
    if not head.paused and not (yield from TakeRunLock(turn.agent)):
        raise Refused(
            "already_running",
            "A run is live in that tree, and may start a turn or a check at any moment.",
            phrase("End the run, or first run: {}", caller.command("pause")),
        )
    if work.missing:
        raise no_checkpoints(turn.turn)
    if (pair := work.pair) is None or not work.files:
        return OpenUndo(turn.turn, note, ())

    made = yield from ReadDifferences(pair["before"], pair["after"])
    now = yield from ReadEntries(root, list(made))
    moved_in = yield from _moved_in(turn, root, work.files, now)
    wanted, left, overlaps = yield from _taken_back(turn, made, now, moved_in)
    restored = {path for path in made if wanted[path] != now[path]}
    to_commit: set[str] = set()
    own: set[str] = set()
    if (yield from current_revision(head)).terms.turn.commit and restored:
        uncommitted = yield from Uncommitted(root)
        leftovers = (yield from require(AgentState, turn.agent)).leftovers
        restored.difference_update(start_of(turn)["persons"])
        dirty = restored.intersection(uncommitted)
        to_commit = restored - dirty
        own = {path for path in dirty if leftovers.get(path) == uncommitted[path]}
        if (yield from require(Writeback, turn.key)).commit:
            # The reverting commit could not leave out a later, uncommitted edit of such a file.
            overlaps |= {path for path in dirty if now[path] != made[path][1]}
    if overlaps:
        raise overlap(turn.turn, sorted(overlaps))
    restore = yield from _checkpoints(turn, root, pair, now, wanted)
    files = tuple(work.files)
    return OpenUndo(turn.turn, note, files, restore, left, (*sorted(to_commit),), (*sorted(own),))


def _idle_root(caller: Caller, turn: Turn) -> Steps[str | None]:
    """The tree to restore. None for a worker's turn, which is reverted on the goal's branch."""
    root = None if (yield from Read(Worker, turn.agent)) else (yield from root_of(caller, turn))
    yield from require_no_open_turn(caller, root or caller.root, turn)
    return root


def _moved_in(
    turn: Turn, root: str, files: list[FileChange], now: dict[str, Entry]
) -> Steps[set[str]]:
    """Added files that are older than the turn. Each may be a person's, which was ignored."""
    added = [each["path"] for each in files if each["change"] == "added"]
    there = [path for path in added if now[path] is not None]
    return (yield from FindOlder(root, there, turn.at - _FILE_TIME_SECONDS))


def _taken_back(
    turn: Turn, made: dict[str, tuple[Entry, Entry]], now: dict[str, Entry], moved_in: set[str]
) -> Steps[tuple[dict[str, Entry], tuple[str, ...], set[str]]]:
    """What each file is to become, those that must be left, and those with overlapping changes."""
    not_held = yield from FindNotHeld([entry for both in made.values() for entry in both if entry])
    wanted, left, overlaps, back_already = dict(now), [], set(), set()
    for path, (before, after) in made.items():
        if now[path] == before:
            back_already.add(path)
        elif before in not_held or after in not_held or path in moved_in:
            left.append(path)
        elif now[path] == after:
            wanted[path] = before
        elif merged := (yield from changes.merge(after, now[path], before)):
            wanted[path] = merged
        else:
            overlaps.add(path)
    if back_already:  # Fine if a person did that, but a later turn may have moved the work.
        later = [each for each in (yield from changes.standing_stretches()) if each.key > turn.key]
        for pair in (yield from changes.kept_here([s.pair for s in later if s.turn != turn.turn])):
            touched = yield from ReadDifferences(pair["before"], pair["after"])
            overlaps |= back_already.intersection(touched)
    return wanted, tuple(sorted(left)), overlaps


def _checkpoints(
    turn: Turn, root: str, pair: Pair, now: dict[str, Entry], wanted: dict[str, Entry]
) -> Steps[Pair]:
    before = yield from AmendCheckpoint(pair["after"], now, f"undo-{turn.turn}")
    after = yield from AmendCheckpoint(pair["before"], wanted, f"undo-{turn.turn}")
    planned = {path: (now[path], wanted[path]) for path in now if now[path] != wanted[path]}
    # These differ where a file and a folder would need the same name.
    clashes = planned.items() ^ (yield from ReadDifferences(before, after)).items()
    blocked = {path for path, _ in clashes} or (yield from FindObstacles(root, before, after))
    if blocked:
        raise overlap(turn.turn, sorted(blocked))
    return Pair(before=before, after=after)


def _open(caller: Caller, turn: Turn, opened: OpenUndo, _: Transaction) -> Steps[None]:
    yield from _idle_root(caller, turn)
    yield from Write(put=[opened])
