"""Changes as a list of files, and then one file at a time."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from turnkeep.core.base.commands import command, phrase
from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.program import Steps, program
from turnkeep.core.ledger.lookups import require
from turnkeep.core.model.blockers import Gate
from turnkeep.core.model.changes import ONLY, FileChange, Pair, TotalChange
from turnkeep.core.ports.changes import Patch, ReadPatch
from turnkeep.core.ports.ledger import Read
from turnkeep.core.ports.machine import IsFolder
from turnkeep.core.ports.tree import ReadDiff
from turnkeep.core.rules.secrets import MASK
from turnkeep.core.turn.changes import combining as changes
from turnkeep.core.turn.proof.amendments import DIFF_IS_CUT

MAX_PATCH_BYTES = 256 * 1024


class Changes(NamedTuple):
    pair: Pair | None
    files: list[FileChange]
    whole: bool = True
    """False if some of the work has no checkpoints here."""


def changes_of(pairs: Sequence[Pair]) -> Steps[Changes]:
    here = yield from changes.kept_here(pairs)
    pair = yield from changes.combine(here)
    return Changes(pair, (yield from changes.files_of(pair)), len(here) == len(pairs))


@program
def goal_changes() -> Steps[Changes]:
    total = (yield from Read(TotalChange, ONLY)) or TotalChange()
    found = yield from changes_of([*filter(None, [total.pair]), *total.pending])
    return found._replace(whole=found.whole and total.whole)


@program
def gate_changes(name: str) -> Steps[Changes]:
    """The change to the exam that a gate carries, unless the gate's own diff shows all of it."""
    change = (yield from require(Gate, name)).amendment
    if change and (change["diff"].endswith(DIFF_IS_CUT) or MASK.decode() in change["diff"]):
        return (yield from changes_of([Pair(before=change["before"], after=change["after"])]))
    return Changes(None, [])


@program
def changes_between(pair: Pair) -> Steps[Changes]:
    yield from _require_held(pair)
    return Changes(pair, (yield from changes.files_of(pair)))


@program
def file_patch(pair: Pair, paths: Sequence[str]) -> Steps[Patch]:
    """A file that was renamed has two paths."""
    yield from _require_held(pair)
    return (yield from ReadPatch(pair["before"], pair["after"], MAX_PATCH_BYTES, paths))


@program
def commit_patch(commit: str, *roots: str) -> Steps[Patch | None]:
    """From the first root that has the commit: a worker's own tree may be gone by now."""
    for root in dict.fromkeys(roots):
        if (yield from IsFolder(root)):
            text = yield from ReadDiff(root, commit, MAX_PATCH_BYTES)
            if text is not None:
                return Patch(text, len(text.encode()) >= MAX_PATCH_BYTES)
    return None


def _require_held(pair: Pair) -> Steps[None]:
    named = all(re.fullmatch("[0-9a-f]{40}", name) for name in (pair["before"], pair["after"]))
    if not (named and (yield from changes.kept_here([pair]))):
        raise BadInput(
            "unknown_checkpoint",
            "These changes have no checkpoints here.",
            phrase("Reload the page. `{}` may have removed them.", command("store gc")),
        )
