"""Approving the exam: at `apply`, and for the change that a gate carries."""

from collections.abc import Mapping, Sequence
from posixpath import join
from typing import NamedTuple

from attrs import evolve

from turnkeep.core.admin.review import approve_review
from turnkeep.core.admin.steering import close_gate, open_gate_named
from turnkeep.core.base.commands import Text, phrase
from turnkeep.core.base.problem import BadInput, Damaged, Problem, Refused
from turnkeep.core.base.program import Steps, program
from turnkeep.core.base.text import counted, excerpt
from turnkeep.core.ledger.authority import require_person
from turnkeep.core.ledger.blockers import reset_effort
from turnkeep.core.ledger.exam import exam_differences, read_exam, unapproved_paths
from turnkeep.core.ledger.lookups import current_revision, read_head, require
from turnkeep.core.ledger.seals import breaches_of, keep_seal, read_seal
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.model.blockers import Gate
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.exam import EXAM_OWNER, Amendment, Exam
from turnkeep.core.model.goal import Outcome, PlannedTodo, Proposal, Terms
from turnkeep.core.model.head import Revision
from turnkeep.core.model.roles import PLAN_IS_READY, REVIEW
from turnkeep.core.model.turns import Lease
from turnkeep.core.ports.checkpoints import TakeCheckpoint
from turnkeep.core.ports.copies import (
    HasCheckpoint,
    KeepFiles,
    LayOver,
    MakeCopy,
    PackCheckpoint,
    RemoveCopy,
)
from turnkeep.core.ports.ledger import Read, Scan, Write
from turnkeep.core.ports.machine import InspectPath, ReadFile
from turnkeep.core.ports.store import Span
from turnkeep.core.ports.tree import KeepOriginals, ListFiles, MakeSeal
from turnkeep.core.rules.goal_file.changes import Change
from turnkeep.core.rules.proof.exam import Inferred, infer_exam, is_new_test
from turnkeep.core.turn.proof.copies import changed_by_agents, fetched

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
        exam = yield from _with_packs(exam)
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
    return (yield from _last_seal(previous))


def _last_seal(revision: Revision) -> Steps[bytes | None]:
    try:
        name = revision.seal or revision.exam_seal
        return (yield from read_seal(name)) if name else None
    except Damaged:
        return None


@program
def approve_gate(caller: Caller, name: str) -> Steps[Revision]:
    """Approve exactly the change that a gate carries, as a new revision, or a review's result."""
    yield from require_person(caller, "approve a change to the exam")
    head = yield from read_head()
    gate = yield from Read(Gate, name.strip().lower())
    if gate is not None and gate.work == REVIEW:
        yield from approve_review(caller, gate)
        return (yield from current_revision(head))
    if gate is None or gate.amendment is None:  # One that is only answered can still be approved.
        gate = yield from open_gate_named(caller, name)
    if (amendment := gate.amendment) is None:
        raise _nothing_to_approve(caller, gate)
    revision = yield from current_revision(head)
    exam = yield from read_exam(revision)
    if exam.checkpoint == amendment["after"]:
        return revision
    if exam.checkpoint != amendment["before"]:
        raise _changed_since(caller, gate, "The approved exam")
    seals = yield from _seal_amended(caller, gate, amendment, revision, exam)
    exam = evolve(exam, seal=seals[1], checkpoint=amendment["after"], unapproved={})
    if caller.machine:
        exam = yield from _with_packs(exam)

    def record(txn: Transaction) -> Steps[Revision]:
        if txn.head.revision != revision.number:
            raise _changed_since(caller, gate, "The goal")
        files = excerpt(", ".join(amendment["paths"]), 500)
        said, latest = f"Your change to {files} is approved.", (yield from require(Gate, gate.id))
        if latest.closed_at is None:
            yield from close_gate(txn, latest, said)
        else:
            yield from reset_effort(txn, gate.work, evolve(gate, answer=said))
        weakened = [f"an agent's change to {files} was approved at gate {gate.id}"]
        amended = evolve(
            revision,
            number=txn.count("revision"),
            at=txn.now,
            seal=seals[0],
            exam_seal=seals[1],
            weakened=weakened,
        )
        yield from Write(put=[amended, exam])
        txn.update(verification=None)
        txn.log("revision", f"Revision {amended.number} is approved, with the change to {files}.")
        return amended

    return (yield from transact(record))


def _nothing_to_approve(caller: Caller, gate: Gate) -> BadInput:
    if gate.question == PLAN_IS_READY:
        fix = phrase("See it, and approve it, with: {}", caller.command("run"))
        return BadInput("nothing_to_approve", f"Gate {gate.id} holds a whole plan.", fix)
    return BadInput(
        "nothing_to_approve",
        f"Gate {gate.id} carries no change to the exam or to a protected file.",
        phrase("Answer it with: {}", caller.command("answer", gate.id, "YOUR ANSWER")),
    )


def _seal_amended(
    caller: Caller, gate: Gate, amendment: Amendment, revision: Revision, exam: Exam
) -> Steps[tuple[str | None, str | None]]:
    """The seals of the protected files and of the exam, with the change made and no other."""
    head, root = (yield from read_head()), caller.root
    differing = tuple(
        sorted({*amendment["paths"], *(yield from unapproved_paths(root, revision, exam, head))})
    )
    before = yield from fetched(exam, amendment["before"])
    if (yield from KeepFiles(root, differing, EXAM_OWNER, before)) == amendment["after"]:
        return (yield from _seal_both(root, revision, exam))
    # A worker's change is not in the person's tree.
    checkpoint = head.branch and (yield from TakeCheckpoint(root, EXAM_OWNER))
    if not checkpoint or not (yield from HasCheckpoint(amendment["after"])):
        raise _changed_since(caller, gate, "The exam or a protected file")
    copy = yield from MakeCopy(root, checkpoint, f"{gate.id}-{checkpoint}", linked=False)
    try:
        yield from LayOver(copy.root, amendment["after"], differing)
        seals = yield from _seal_both(copy.root, revision, exam)
    except Problem:
        yield from RemoveCopy(copy.root)
        raise
    yield from RemoveCopy(copy.root)
    return seals


def _seal_both(root: str, revision: Revision, exam: Exam) -> Steps[tuple[str | None, str | None]]:
    """Under the ignore rules that were approved, since the gate shows no change to those."""
    protected, earlier = None, (yield from _last_seal(revision))
    if protect := revision.terms.protect:
        seal = yield from MakeSeal(root, protect, earlier)
        yield from KeepOriginals(root, seal.content)
        protected = yield from keep_seal(seal.content)
    if not exam.globs:
        return protected, None
    seal = yield from MakeSeal(root, exam.globs, earlier)
    return protected, (yield from keep_seal(seal.content))


def _changed_since(caller: Caller, gate: Gate, what: str) -> Refused:
    return Refused(
        "changed_since_gate",
        f"{what} has changed since gate {gate.id} was opened, so nothing was approved.",
        phrase(
            "Look the files over, approve them as they are with `{}`, and answer the gate.",
            caller.command("apply", approve_exam=True),
        ),
    )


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
        return bool((yield from fetched(exam, exam.checkpoint)))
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


def _with_packs(exam: Exam) -> Steps[Exam]:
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
                excerpt(", ".join(exam.unapproved), 500),
                caller.command("apply", approve_exam=True),
            )
        )
    if exam.globs and exam.checkpoint is None and terms.exam_is_fixed:
        warnings.append("Without git the exam cannot be copied, so no change to it can pass.")
    return warnings
