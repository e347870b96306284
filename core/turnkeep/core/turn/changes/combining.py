"""The agents' changes as one pair of checkpoints, without what anyone else changed in between."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial

from attrs import evolve

from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.model.changes import ONLY, FileChange, Pair, TotalChange, TreeChange, Undo
from turnkeep.core.model.ids import turn_key
from turnkeep.core.ports.changes import (
    AmendCheckpoint,
    Entry,
    FindMissing,
    MergeFile,
    ReadDifferences,
)
from turnkeep.core.ports.checkpoints import CompareCheckpoints
from turnkeep.core.ports.ledger import Read, Scan, Write
from turnkeep.core.ports.store import Span

COMBINED = "combined"
"""The owner of the checkpoints that are made here."""


def combine(pairs: Sequence[Pair]) -> Steps[Pair | None]:
    """The stretches of work, oldest first, as one. None if there are none."""
    runs: list[Pair] = []
    for pair in pairs:
        if runs and runs[-1]["after"] == pair["before"]:
            runs[-1] = Pair(before=runs[-1]["before"], after=pair["after"])
        else:
            runs.append(pair)
    if len(runs) < 2:
        return runs[0] if runs else None
    files: dict[str, tuple[Entry, Entry]] = {}
    for run in runs:
        for path, change in (yield from ReadDifferences(run["before"], run["after"])).items():
            files[path] = yield from _followed_by(files.get(path, (None, None)), change)
    start = runs[0]["before"]
    before = yield from AmendCheckpoint(start, {path: files[path][0] for path in files}, COMBINED)
    after = yield from AmendCheckpoint(start, {path: files[path][1] for path in files}, COMBINED)
    return Pair(before=before, after=after)


def _followed_by(
    so_far: tuple[Entry, Entry], change: tuple[Entry, Entry]
) -> Steps[tuple[Entry, Entry]]:
    """One file's change. Another's edit in between is left out of both sides, or put into both."""
    (first, last), (found, left) = so_far, change
    if first == last:
        return change
    if last == found:
        return first, left
    if merged := (yield from merge(found, last, left)):
        return first, merged
    return (yield from merge(last, first, found)) or first, left


def merge(base: Entry, ours: Entry, theirs: Entry) -> Steps[str | None]:
    """None if the changes overlap, as they do when one of them adds or deletes the file."""
    if base is None or ours is None or theirs is None:
        return None
    return (yield from MergeFile(base, ours, theirs))


def kept_here(pairs: Sequence[Pair]) -> Steps[list[Pair]]:
    """Those whose checkpoints are on this machine."""
    if not pairs:
        return []
    missing = yield from FindMissing([name for p in pairs for name in (p["before"], p["after"])])
    return [pair for pair in pairs if missing.isdisjoint(pair.values())]


def files_of(pair: Pair | None) -> Steps[list[FileChange]]:
    return (yield from CompareCheckpoints(pair["before"], pair["after"])) if pair else []


def count_files(files: Iterable[FileChange]) -> dict[str, int]:
    return dict(Counter(each["change"] for each in files))


def counts_of(pair: Pair | None) -> Steps[dict[str, int]]:
    return count_files((yield from files_of(pair)))


def read_total() -> Steps[TotalChange]:
    """All the agents' changes so far, with the pending ones added. Nothing is stored."""
    return (yield from brought_up_to_date((yield from Read(TotalChange, ONLY)) or TotalChange()))


def brought_up_to_date(total: TotalChange) -> Steps[TotalChange]:
    pairs = [*filter(None, [total.pair]), *total.pending]
    here = yield from kept_here(pairs)
    pair = yield from combine(here)
    counts = yield from counts_of(pair)
    return TotalChange(pair, counts, (), total.whole and len(here) == len(pairs))


def changed_by_agents() -> Steps[dict[str, str] | None]:
    """How each file was changed, over all turns. None where some of that is not known here."""
    changed, whole = yield from known_changes()
    return changed if whole else None


def known_changes() -> Steps[tuple[dict[str, str], bool]]:
    """How each file was changed, as far as is known here, and whether that is all."""
    total = yield from read_total()
    changed: dict[str, str] = {}
    for file in (yield from files_of(total.pair)):
        changed[file["path"]] = "added" if "old_path" in file else file["change"]
        changed |= {file["old_path"]: "deleted"} if "old_path" in file else {}
    return changed, total.whole


def stretches_of(turn: str) -> Steps[list[TreeChange]]:
    return (yield from Scan(TreeChange, Span(f"{turn_key(turn)}.")))


def standing_stretches() -> Steps[list[TreeChange]]:
    """Of all turns that have not been undone, oldest first."""
    undone = {undo.turn for undo in (yield from Scan(Undo)) if not undo.by_hand}
    stretches = [each for each in (yield from Scan(TreeChange)) if each.turn not in undone]
    return sorted(stretches, key=lambda each: each.event)


def total_afresh() -> Steps[tuple[TotalChange, list[str]]]:
    """From the turns' own checkpoints, with the turns that have none here."""
    stretches = yield from standing_stretches()
    pairs = [each.pair for each in stretches]
    here = {tuple(pair.values()) for pair in (yield from kept_here(pairs))}
    missing = {each.turn for each in stretches if (each.before, each.after) not in here}
    return (yield from brought_up_to_date(TotalChange(pending=tuple(pairs)))), sorted(missing)


def update_total() -> Steps[None]:
    while (total := (yield from Read(TotalChange, ONLY))) and total.pending:
        yield from replace_total(total, (yield from brought_up_to_date(total)))


def replace_total(old: TotalChange, new: TotalChange) -> Steps[None]:
    """Work that has come in since `old` was read stays pending."""
    yield from transact(partial(_replace, old, new))


def _replace(old: TotalChange, new: TotalChange, _: Transaction) -> Steps[None]:
    now, added = (yield from Read(TotalChange, ONLY)), len(old.pending)
    if now and evolve(now, pending=now.pending[:added]) == old:
        yield from Write(put=[evolve(new, pending=now.pending[added:])])
