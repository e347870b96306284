"""What the agents changed, in one turn or in all of them."""

from collections.abc import Sequence
from typing import NamedTuple, TypedDict

from turnkeep.core.base.commands import command, phrase
from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.program import Steps, program
from turnkeep.core.ledger.leases import turn_is_open
from turnkeep.core.ledger.lookups import visit
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.changes import FileChange, Pair, TreeChange, Undo
from turnkeep.core.model.ids import turn_key
from turnkeep.core.model.record import ordinal
from turnkeep.core.model.turns import Lease, Turn, Writeback
from turnkeep.core.ports.changes import ListCheckpoints, Patch, ReadPatch
from turnkeep.core.ports.ledger import Read, Scan
from turnkeep.core.turn.changes import combining as changes

MAX_PATCH_BYTES = 32 * 1024 * 1024


class Work(NamedTuple):
    pair: Pair | None
    """None when nothing has been changed."""
    files: list[FileChange]
    missing: list[str]
    """The turns whose changes it lacks, because their checkpoints are not here."""


class Diff(TypedDict):
    turn: str | None
    files: list[FileChange]
    counts: dict[str, int]
    patch: str
    cut: bool
    missing: list[str]


@program
def diff(caller: Caller, name: str | None = None, *, with_patch: bool = True) -> Steps[Diff]:
    turn = None if name is None else (yield from known_turn(name))
    yield from require_no_open_turn(caller, turn.root if turn else caller.root, turn)
    work = yield from (work_of_turn(turn) if turn else work_of_goal())
    if work.missing and not work.pair:
        raise no_checkpoints(work.missing[-1])
    patch = Patch("", cut=False)
    if work.pair and with_patch:
        patch = yield from ReadPatch(work.pair["before"], work.pair["after"], MAX_PATCH_BYTES)
    return Diff(
        turn=turn.turn if turn else None,
        files=work.files,
        counts=changes.count_files(work.files),
        patch=patch.text,
        cut=patch.cut,
        missing=work.missing,
    )


def work_of_turn(turn: Turn) -> Steps[Work]:
    pairs = [each.pair for each in (yield from changes.stretches_of(turn.turn))]
    if pairs:
        lacking = (yield from changes.kept_here(pairs)) != pairs
    else:
        written = yield from Read(Writeback, turn.key)
        lacking = bool((yield from _unrecorded([written] if written else [])))
    if lacking:
        return Work(None, [], [turn.turn])
    pair = yield from changes.combine(pairs)
    return Work(pair, (yield from changes.files_of(pair)), [])


def work_of_goal() -> Steps[Work]:
    """Net of undone turns, and without what people, checks and merges changed."""
    total = yield from changes.read_total()
    missing: list[str] = []
    if not total.whole:
        total, missing = yield from changes.total_afresh()
    recorded: set[str] = set()
    yield from visit(TreeChange, lambda change: recorded.add(change.turn))
    yield from visit(Undo, lambda undo: recorded.add(undo.turn))
    others: list[Writeback] = []
    yield from visit(Writeback, lambda each: others.extend([] if each.turn in recorded else [each]))
    missing = sorted([*missing, *(yield from _unrecorded(others))], key=turn_key)
    return Work(total.pair, (yield from changes.files_of(total.pair)), missing)


def _unrecorded(writebacks: Sequence[Writeback]) -> Steps[list[str]]:
    """Of turns with no recorded change, those that changed the tree and had no checkpoints."""
    changed = []
    for written in writebacks:
        turn = None if written.tree is None else (yield from Read(Turn, written.key))
        if turn and turn.tree != written.tree:
            changed.append(turn.turn)
    watched = (yield from ListCheckpoints()) if changed else {}
    return [turn for turn in changed if turn not in watched]


def known_turn(name: str) -> Steps[Turn]:
    """By its id, or by the part before the dash."""
    name = name.strip()
    short = name[:1] == "t" and name[1:].isdecimal() and len(name) < 13
    turn = yield from Read(Turn, ordinal(int(name[1:])) if short else turn_key(name))
    if turn is None or not (short or turn.turn == name):
        raise BadInput(
            "unknown_turn",
            f"There is no turn {name[:80]!r}.",
            phrase("See the turns with: {}", command("log", all=True)),
        )
    return turn


def require_no_open_turn(caller: Caller, root: str, about: Turn | None) -> Steps[None]:
    for lease in (yield from Scan(Lease)):
        turn = None if lease.written_back else (yield from Read(Turn, lease.key))
        if turn and (turn.root == root or turn == about):
            raise turn_is_open(caller, turn)


def no_checkpoints(turn: str) -> BadInput:
    return BadInput(
        "no_checkpoints",
        f"There are no checkpoints of turn {turn} here. It ran before turnkeep kept them, without "
        "git or on another machine, or `store gc` has removed them.",
        "Use the project's own history for it. Later turns get checkpoints if git is installed.",
    )
