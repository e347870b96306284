"""Approving the exam at `apply`: which files it holds, and whose changes to them count."""

from collections.abc import Mapping, Sequence
from posixpath import join
from typing import NamedTuple

from attrs import evolve

from turnkeep.core.base.commands import Text, phrase
from turnkeep.core.base.problem import BadInput, Damaged
from turnkeep.core.base.program import Steps
from turnkeep.core.base.text import counted, listed
from turnkeep.core.ledger.exam import exam_differences, read_exam
from turnkeep.core.ledger.lookups import read_head
from turnkeep.core.ledger.seals import breaches_of, keep_seal, read_seal
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.exam import EXAM_OWNER, Exam
from turnkeep.core.model.goal import Outcome, PlannedTodo, Proposal, Terms
from turnkeep.core.model.head import Revision
from turnkeep.core.model.turns import Lease
from turnkeep.core.ports.copies import (
    HasCheckpoint,
    KeepFiles,
    PackCheckpoint,
)
from turnkeep.core.ports.ledger import Scan
from turnkeep.core.ports.machine import InspectPath, ReadFile
from turnkeep.core.ports.store import Span
from turnkeep.core.ports.tree import ListFiles, MakeSeal
from turnkeep.core.rules.goal_file.changes import Change
from turnkeep.core.rules.proof.exam import is_new_test
from turnkeep.core.rules.proof.inference import Inferred, infer_exam
from turnkeep.core.turn.changes.combining import changed_by_agents
from turnkeep.core.turn.proof.copies import fetch_checkpoint

_CHECKS_READ = 200
_SCRIPT_BYTES = 1024 * 1024
_SCRIPT_DEPTH = 4
_SHOWN = 20


class ExamApproval(NamedTuple):
    exam: Exam
    present: tuple[str, ...]
    """The inferred globs that match a file."""
    changes: list[Change]
    warnings: list[Text]


def approve_exam(
    caller: Caller,
    proposal: Proposal,
    previous: Revision | None,
    protected: Sequence[str],
    *,
    with_agents_changes: bool,
    ignoring_as: bytes | None,
) -> Steps[ExamApproval]:
    """The exam as it is now, but for what agents have changed in it.

    Otherwise to raise a limit would approve a shortcut. `protected` files are taken as they are.
    """
    root, terms = caller.root, proposal.terms
    inferred = yield from _infer(root, proposal)
    globs = (*inferred.globs, *terms.proof.exam_files)
    old, differences = None, {}
    if previous is not None:
        old = yield from read_exam(previous)
        differences = yield from _differences(old, root)
    kept = set() if with_agents_changes else (yield from _by_agents(root, differences, old))
    kept -= {*protected, *(yield from _protected_before(previous, root))}
    seal = (yield from MakeSeal(root, globs, ignoring_as)) if globs else None
    paths = {*(seal.paths if seal else ()), *protected}
    base = old.checkpoint if old and old.checkpoint and (yield from _can_fetch(old)) else None
    checkpoint = None
    if paths or globs:
        taken = tuple(sorted(paths.union(differences) - kept))
        checkpoint = yield from KeepFiles(root, taken, EXAM_OWNER, base)
    running = [
        each.check
        for each in terms.outcomes
        if terms.proof.junit or each.held_out or each.check in inferred.running_tests
    ]
    exam = Exam(
        globs,
        (yield from keep_seal(seal.content)) if seal else None,
        checkpoint,
        {path: differences[path] for path in sorted(kept)},
        (yield from _keep_held_out(root, terms)),
        tuple(running),
    )
    if caller.machine:
        exam = yield from with_packs(exam)
    approved = {
        path: how for path, how in differences.items() if path not in kept and path not in protected
    }
    changes = [*_approved_changes(approved), *_held_out_changes(old, exam)]
    return ExamApproval(exam, inferred.present, changes, _warnings(caller, terms, exam))


def seal_with_trusted_rules(previous: Revision | None) -> Steps[bytes | None]:
    """The last seal, if an agent may have edited a .gitignore: its rule could hide a file."""
    if previous is None or not (yield from read_head()).turns:
        return None
    touched = None if (yield from Scan(Lease, Span(limit=1))) else (yield from changed_by_agents())
    if touched is not None and not any(it.rstrip('"').endswith(".gitignore") for it in touched):
        return None
    return (yield from last_seal(previous))


def last_seal(revision: Revision) -> Steps[bytes | None]:
    try:
        name = revision.seal or revision.exam_seal
        return (yield from read_seal(name)) if name else None
    except Damaged:
        return None


def _infer(root: str, proposal: Proposal) -> Steps[Inferred]:
    entries: tuple[Outcome | PlannedTodo, ...] = (*proposal.terms.outcomes, *proposal.todos)
    checks = list(dict.fromkeys(entry.check for entry in entries if entry.check))[:_CHECKS_READ]
    files, texts = (yield from ListFiles(root)), dict[str, str]()
    for _ in range(_SCRIPT_DEPTH):
        inferred = infer_exam(checks, files, texts)
        if not (unread := [path for path in inferred.scripts if path not in texts]):
            break
        for path in unread:
            texts[path] = yield from _script(join(root, path))
    return inferred


def _script(path: str) -> Steps[str]:
    try:
        return ((yield from ReadFile(path, _SCRIPT_BYTES)) or b"").decode(errors="replace")
    except BadInput:  # It is too large to be a script, or is no plain file.
        return ""


def _differences(old: Exam, root: str) -> Steps[dict[str, str]]:
    try:
        return (yield from exam_differences(old, root, (yield from read_head())))
    except Damaged:  # Its seal is lost, and `apply` is how that is mended.
        return {}


def _protected_before(previous: Revision | None, root: str) -> Steps[list[str]]:
    """Protected files that have been deleted are approved as they are too."""
    try:
        return [
            each.path
            for each in (yield from breaches_of(previous.seal if previous else None, root))
        ]
    except Damaged:
        return []


def _by_agents(root: str, differences: Mapping[str, str], old: Exam | None) -> Steps[set[str]]:
    """Those of the differences that are not known to be a person's."""
    if not differences or old is None or not (yield from read_head()).turns:
        return set()
    if (yield from Scan(Lease, Span(limit=1))) or old.checkpoint is None:
        return set(differences)
    visible = set((yield from ListFiles(root)))
    ignored = {
        path for path, how in differences.items() if how != "deleted" and path not in visible
    }
    touched = yield from changed_by_agents()
    return set(differences) if touched is None else ignored | (touched.keys() & differences.keys())


def _can_fetch(exam: Exam) -> Steps[bool]:
    try:
        return bool((yield from fetch_checkpoint(exam, exam.checkpoint)))
    except Damaged:
        return False


def _keep_held_out(root: str, terms: Terms) -> Steps[dict[str, str]]:
    kept, project = {}, (yield from InspectPath(root)).resolved
    for outcome in terms.outcomes:
        if outcome.held_out is None:
            continue
        folder = yield from InspectPath(join(root, outcome.held_out))
        about = f"The held_out folder of outcome {outcome.id}, {folder.resolved},"
        if not folder.is_folder:
            raise BadInput(
                "bad_held_out", f"{about} is missing.", "Create it, or correct the path."
            )
        if f"{folder.resolved}/".startswith(f"{project}/") or project.startswith(
            f"{folder.resolved}/"
        ):
            fix = "Move its files to a folder outside the project, where the agent does not work."
            raise BadInput("bad_held_out", f"{about} overlaps the project.", fix)
        if (checkpoint := (yield from KeepFiles(folder.resolved, None, EXAM_OWNER))) is None:
            raise BadInput("bad_held_out", f"{about} cannot be stored without git.", "Install git.")
        kept[outcome.id] = checkpoint
    return kept


def with_packs(exam: Exam) -> Steps[Exam]:
    """With its checkpoints in the archive, where other machines find them."""
    packs = {}
    for checkpoint in filter(None, (exam.checkpoint, *exam.held_out.values())):
        if (yield from HasCheckpoint(checkpoint)):  # A dry run has kept none.
            packs[checkpoint] = yield from keep_seal((yield from PackCheckpoint(checkpoint)))
    return evolve(exam, packs=packs)


def _approved_changes(differences: Mapping[str, str]) -> list[Change]:
    changes = [
        Change(f"exam file {path} was {how}, and is approved as it is", not is_new_test(path, how))
        for path, how in sorted(differences.items())
    ]
    if more := changes[_SHOWN:]:
        weakens = any(change.weakens for change in more)
        changes[_SHOWN:] = [Change(f"so are {counted(len(more), 'more exam file')}", weakens)]
    return changes


def _held_out_changes(old: Exam | None, new: Exam) -> list[Change]:
    return [
        Change(f"outcome {outcome}: its held-out files have changed", weakens=True)
        for outcome, checkpoint in (old.held_out if old else {}).items()
        if new.held_out.get(outcome, checkpoint) != checkpoint
    ]


def _warnings(caller: Caller, terms: Terms, exam: Exam) -> list[Text]:
    warnings: list[Text] = []
    if exam.unapproved:
        warnings.append(
            phrase(
                "Changes that an agent may have made to the exam are not approved: {}. "
                "To approve them: {}",
                listed(exam.unapproved, 500),
                caller.command("apply", approve_exam=True),
            )
        )
    if exam.globs and exam.checkpoint is None and terms.exam_is_fixed:
        warnings.append("Without git the exam cannot be copied, so no change to it can pass.")
    return warnings
