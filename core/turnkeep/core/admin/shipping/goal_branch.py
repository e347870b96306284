"""What the goal's branch is to hold: the commits that can be kept, and the work beyond them."""

from collections.abc import Mapping, Sequence
from math import floor
from typing import NamedTuple, TypeAlias

from turnkeep.core.admin.diff import Work
from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.lookups import visit
from turnkeep.core.model.agents import Worker
from turnkeep.core.model.changes import Pair, TreeChange
from turnkeep.core.model.turns import Turn, Writeback
from turnkeep.core.ports.changes import Entry, ReadDifferences
from turnkeep.core.ports.ledger import Scan
from turnkeep.core.ports.restoring import FindNotHeld
from turnkeep.core.ports.shipping import (
    IN_SUBMODULE,
    CleanVersions,
    FindUnshipped,
    InspectVersions,
    MergeVersions,
    PastCommit,
    ReadCommitted,
    Version,
)
from turnkeep.core.rules.commits.left_out import why_left_out
from turnkeep.core.turn.changes import combining as changes

Edit: TypeAlias = tuple[Entry, Entry]
Edits: TypeAlias = dict[str, list[Edit]]
"""For each file, oldest first."""

OVERLAPS = "the agents' change cannot be parted from someone else's"
SUBMODULE = "it is inside a submodule"
NOT_HELD = "it is over 10 MiB or unreadable, so no checkpoint holds it"


class Contents(NamedTuple):
    start: str
    """The commit that the branch builds on."""
    files: dict[str, Entry]
    """The raw entries of the work that `start` lacks."""
    cleaned: dict[str, Entry]
    """The same, as they will be committed."""
    left_out: dict[str, str]
    agents: set[str]
    """The commits that hold the agents' work."""
    unsafe: set[str]
    """Those of them that may also hold what must not be published."""


class Source(NamedTuple):
    root: str
    head: str
    history: Sequence[PastCommit]
    """What `head` has and the base branch lacks."""
    turns: Sequence[Turn]
    allow: Sequence[str]


def is_turnkeeps(commit: PastCommit, names: set[str]) -> bool:
    return not names.isdisjoint(commit.made_for)


def contents_of(source: Source, work: Work) -> Steps[Contents]:
    standing, every = yield from _edits(source, work)
    raw = {(path, it) for path in every for edit in every[path] for it in edit if it}
    clean = yield from CleanVersions(source.root, source.head, sorted(raw))
    cleaned = {path: _cleaned(path, every[path], clean) for path in every}
    agents, unsafe = yield from _judge_commits(source, cleaned)
    kept = _kept(source.history, agents, unsafe, set(standing))
    start = kept[0].id if kept else _below_history(source)
    # Where the working tree agrees with the agents' commits, those have the last word.
    differing = set((yield from FindUnshipped(source.root, start, {})))
    in_commits = {path for commit in kept if commit.id in agents for path in commit.changes}
    paths = sorted((in_commits | standing.keys()) - (in_commits - differing))
    committed = yield from ReadCommitted(source.root, start, paths)
    files: dict[str, Entry] = {}
    left_out: dict[str, str] = {}
    for path in paths:
        if committed[path] == IN_SUBMODULE:
            left_out[path] = SUBMODULE
            continue
        if path in standing:
            edits = standing[path]
        else:
            edits = _taken_back(every.get(path, []), cleaned.get(path, []), committed[path])
        pending = _pending(edits, _cleaned(path, edits, clean), committed[path])
        if pending.edits:
            applied, entry = yield from _apply(source.root, path, pending, committed[path])
            if applied:
                files[path] = entry
            elif path in differing:
                left_out[path] = OVERLAPS
    theirs = {p: _theirs(every.get(p, []), cleaned.get(p, []), committed[p]) for p in paths}
    for moved in work.files:  # A rename would carry the person's changes along.
        both = moved.get("old_path", ""), moved["path"]
        if theirs.get(both[0]) and both[1] in files:
            left_out |= {path: OVERLAPS for path in both if path in files}
    left_out |= yield from _refused(source, files, committed, set().union(*theirs.values()))
    files = {path: entry for path, entry in files.items() if path not in left_out}
    final = yield from CleanVersions(source.root, start, [(p, it) for p, it in files.items() if it])
    result = {path: entry and final[path, entry] for path, entry in files.items()}
    result = {path: entry for path, entry in result.items() if entry != committed[path]}
    return Contents(start, {path: files[path] for path in result}, result, left_out, agents, unsafe)


def _edits(source: Source, work: Work) -> Steps[tuple[Edits, Edits]]:
    """The edits that stand, and all that were made. Workers' edits arrive only as commits."""
    workers = {each.agent for each in (yield from Scan(Worker))}
    here = {turn.turn for turn in source.turns if turn.agent not in workers}
    standing = {each.key for each in (yield from changes.standing_stretches())}
    stretches = [each for each in (yield from Scan(TreeChange)) if each.turn in here]
    stretches.sort(key=lambda each: each.event)
    held = yield from changes.kept_here([each.pair for each in stretches])
    pairs: list[tuple[Pair, bool]] = [(each.pair, each.key in standing) for each in stretches]
    if any(stands and pair not in held for pair, stands in pairs):
        pairs = [(work.pair, True)] if work.pair else []  # It outlives `store gc`.
    else:
        pairs = [each for each in pairs if each[0] in held]
    stand: Edits = {}
    every: Edits = {}
    for pair, stands in pairs:
        for path, edit in (yield from ReadDifferences(pair["before"], pair["after"])).items():
            for edits in [stand, every] if stands else [every]:
                edits.setdefault(path, []).append(edit)
    return stand, every


def _cleaned(path: str, edits: Sequence[Edit], clean: Mapping[Version, str]) -> list[Edit]:
    return [(old and clean[path, old], new and clean[path, new]) for old, new in edits]


def _judge_commits(source: Source, edits: Edits) -> Steps[tuple[set[str], set[str]]]:
    """An agent's own `git commit -a` may have swept up a secret, or the person's changes."""
    turns = {turn.turn for turn in source.turns}
    began = min((turn.at for turn in source.turns), default=0.0)
    starts = {turn.turn: turn.at for turn in source.turns}
    spans: list[tuple[float, float]] = []
    yield from visit(
        Writeback, lambda each: spans.append((starts.get(each.turn, each.at), each.at))
    )
    agents, unsafe = set(), set()
    for commit in source.history:
        is_pure = is_turnkeeps(commit, turns)
        if not is_pure:
            # A commit's time has whole seconds, so at a turn's edges only its content can tell.
            in_a_turn = any(start < commit.at <= end - 1 for start, end in spans)
            has_their_work = commit.at >= floor(began) and any(
                new == made
                for p, (_, new) in commit.changes.items()
                for _, made in edits.get(p, [])
            )
            if not (in_a_turn or has_their_work):
                continue
            is_pure = all(_leads(edits.get(p, []), *edit) for p, edit in commit.changes.items())
        agents.add(commit.id)
        is_pure = is_pure and not commit.merges_unpublished
        if not is_pure or (yield from _adds_what_is_left_out(source, commit)):
            unsafe.add(commit.id)
    return agents, unsafe


def _adds_what_is_left_out(source: Source, commit: PastCommit) -> Steps[bool]:
    added = [(path, new) for path, (old, new) in commit.changes.items() if new and not old]
    new_files = yield from InspectVersions(source.root, added, raw=False)
    return any(why_left_out(each, source.allow) for each in new_files)


def _leads(edits: Sequence[Edit], old: Entry, new: Entry) -> bool:
    """Whether these edits alone make the one version into the other."""
    reached = {old}
    for before, after in edits:
        if before in reached:
            reached.add(after)
    return new in reached


def _kept(
    history: Sequence[PastCommit], agents: set[str], unsafe: set[str], paths: set[str]
) -> Sequence[PastCommit]:
    """Below the first unsafe commit, and without the person's commits on top of the work."""
    below = max((at + 1 for at, commit in enumerate(history) if commit.id in unsafe), default=0)
    kept = history[below:]
    if any(commit.id in agents for commit in kept):
        while kept[0].id not in agents and paths.isdisjoint(kept[0].changes):
            kept = kept[1:]
    return kept


def _below_history(source: Source) -> str:
    return (source.history[-1].parent if source.history else None) or source.head


def _taken_back(edits: Sequence[Edit], cleaned: Sequence[Edit], committed: Entry) -> list[Edit]:
    """For a file whose every edit was undone, though a commit still holds one."""
    made = [raw for raw, clean in zip(edits, cleaned, strict=True) if clean[1] == committed]
    if made and _leads(edits, edits[0][0], made[0][1]) and cleaned[0][0] != committed:
        return [(made[0][1], edits[0][0])]
    return []


class Pending(NamedTuple):
    edits: Sequence[Edit]
    fits: bool
    """Whether the first starts from what is committed."""


def _pending(edits: Sequence[Edit], cleaned: Sequence[Edit], committed: Entry) -> Pending:
    """The edits that come after the committed version."""
    for at, (old, new) in reversed(list(enumerate(cleaned))):
        if new == committed:
            return Pending(edits[at + 1 :], fits=False)
        if old == committed:
            return Pending(edits[at:], fits=True)
    return Pending(edits, fits=False)


def _apply(root: str, path: str, pending: Pending, committed: Entry) -> Steps[tuple[bool, Entry]]:
    """Each edit alone, so that what the person changed before or between them stays out."""
    entry, is_raw = (pending.edits[0][0], True) if pending.fits else (committed, False)
    if pending.edits[-1][1] is None:
        return True, None
    for old, new in pending.edits:
        if new is None or (old == entry and (is_raw or old is None)):
            entry = new
        else:
            entry = (
                old and entry and (yield from MergeVersions(root, path, old, entry, new, is_raw))
            )
            if not entry:
                return False, None
        is_raw = True
    return True, entry


def _theirs(edits: Sequence[Edit], cleaned: Sequence[Edit], committed: Entry) -> set[Entry]:
    """The versions that the agents found, which neither they nor a commit had made."""
    known = {None, committed, *(new for _, new in cleaned)}
    return {raw[0] for raw, clean in zip(edits, cleaned, strict=True) if clean[0] not in known}


def _refused(
    source: Source, files: Mapping[str, Entry], committed: Mapping[str, Entry], theirs: set[Entry]
) -> Steps[dict[str, str]]:
    """`theirs` are the person's uncommitted versions, which a rename would publish."""
    versions = [(path, entry) for path, entry in files.items() if entry]
    if not versions:
        return {}
    not_held = yield from FindNotHeld([entry for _, entry in versions])
    reasons = {path: NOT_HELD for path, entry in versions if entry in not_held}
    new = [(path, entry) for path, entry in versions if committed[path] is None]
    for each in (yield from InspectVersions(source.root, new, raw=True)):
        if reason := why_left_out(each, source.allow):
            reasons[each.path] = reason
        elif each.size and files[each.path] in theirs:
            reasons[each.path] = OVERLAPS
    return reasons
