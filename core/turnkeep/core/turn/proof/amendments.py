"""An agent's change to the exam or to protected files, as a diff that a gate can carry."""

from collections.abc import Iterable

from turnkeep.core.base.problem import BadInput, Damaged
from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.exam import exam_differences, read_exam, unapproved_paths
from turnkeep.core.ledger.seals import breaches_of
from turnkeep.core.model.exam import EXAM_OWNER, Amendment
from turnkeep.core.model.head import Head, Revision
from turnkeep.core.model.outcomes import Finding, OutcomeState
from turnkeep.core.ports.changes import ReadPatch
from turnkeep.core.ports.copies import KeepFiles
from turnkeep.core.ports.ledger import Scan
from turnkeep.core.rules.proof.checks import NEEDS_EXAM_CHANGES
from turnkeep.core.rules.proof.exam import is_new_test
from turnkeep.core.rules.secrets import masked
from turnkeep.core.turn.proof.copies import fetch_checkpoint

_DIFF_BYTES = 16 * 1024
DIFF_IS_CUT = "\n[The rest of the diff is cut.]"


def amendment_in(
    root: str, revision: Revision, head: Head, failures: Iterable[Finding]
) -> Steps[Amendment | None]:
    """None where nothing needs approval, or where no checkpoint can show it.

    New tests need none, until a check rests on them. `failures` are this turn's.
    """
    exam = yield from read_exam(revision)
    paths = tuple(sorted((yield from unapproved_paths(root, revision, exam, head))))
    if not paths or exam.checkpoint is None:
        return None
    differences = yield from exam_differences(exam, root, head)
    if all(is_new_test(path, differences.get(path, "")) for path in paths):
        findings = [*failures, *(each.finding for each in (yield from Scan(OutcomeState)))]
        needed = any(NEEDS_EXAM_CHANGES in each["summary"] for each in findings)
        if not (needed or (yield from breaches_of(revision.seal, root))):
            return None
    try:
        before = yield from fetch_checkpoint(exam, exam.checkpoint)
        after = yield from KeepFiles(root, paths, EXAM_OWNER, before)
        if after is None or after == before:
            return None
        text, cut = yield from ReadPatch(before, after, _DIFF_BYTES)
    except (BadInput, Damaged):
        return None
    diff = masked(text, {}) + DIFF_IS_CUT * cut
    return Amendment(paths=list(paths), before=before, after=after, diff=diff)
