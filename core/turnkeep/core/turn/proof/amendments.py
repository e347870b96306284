"""An agent's change to the exam or to protected files, as a diff that a gate can carry."""

from turnkeep.core.base.problem import BadInput, Damaged
from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.exam import read_exam, unapproved_paths
from turnkeep.core.model.exam import EXAM_OWNER, Amendment
from turnkeep.core.model.head import Head, Revision
from turnkeep.core.ports.changes import ReadPatch
from turnkeep.core.ports.copies import KeepFiles
from turnkeep.core.rules.secrets import masked
from turnkeep.core.turn.proof.copies import fetched

_DIFF_BYTES = 16 * 1024
DIFF_IS_CUT = "\n[The rest of the diff is cut.]"


def amendment_in(root: str, revision: Revision, head: Head) -> Steps[Amendment | None]:
    """None where nothing differs, or where no checkpoint can show it."""
    exam = yield from read_exam(revision)
    paths = tuple(sorted((yield from unapproved_paths(root, revision, exam, head))))
    if not paths or exam.checkpoint is None:
        return None
    try:
        before = yield from fetched(exam, exam.checkpoint)
        after = yield from KeepFiles(root, paths, EXAM_OWNER, before)
        if after is None or after == before:
            return None
        text, cut = yield from ReadPatch(before, after, _DIFF_BYTES)
    except (BadInput, Damaged):
        return None
    diff = masked(text, {}) + DIFF_IS_CUT * cut
    return Amendment(paths=list(paths), before=before, after=after, diff=diff)
