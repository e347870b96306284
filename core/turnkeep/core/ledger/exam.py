"""The approved exam, and how a tree differs from it."""

from collections.abc import Mapping

from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.seals import breaches_of
from turnkeep.core.model.exam import EXAM, Exam
from turnkeep.core.model.head import Head, Revision
from turnkeep.core.ports.ledger import Read


def read_exam(revision: Revision) -> Steps[Exam]:
    """A goal of the first format has only a seal, so its exam cannot be put back."""
    return (yield from Read(Exam, EXAM)) or Exam((), revision.exam_seal, None)


def exam_differences(exam: Exam, root: str, head: Head) -> Steps[dict[str, str]]:
    """How each file differs: added, changed or deleted. The checks' own output does not count."""
    breaches = yield from breaches_of(exam.seal, root)
    differences = {each.path: str(each.change) for each in breaches} | exam.unapproved
    for path in head.check_outputs or ():
        differences.pop(path, None)
    return differences


def described(differences: Mapping[str, str]) -> list[str]:
    return [f"{path} ({change})" for path, change in sorted(differences.items())]


def unapproved_paths(root: str, revision: Revision, exam: Exam, head: Head) -> Steps[set[str]]:
    """Of the exam's files and the protected ones, those that are not as they were approved."""
    protected = {each.path for each in (yield from breaches_of(revision.seal, root))}
    return protected.difference(head.check_outputs or ()).union(
        (yield from exam_differences(exam, root, head))
    )
