"""`approve`: the change to the exam that a gate carries, or a result in spite of its review."""

from typing import NamedTuple

from attrs import evolve

from turnkeep.core.admin.approval.exam import last_seal, with_packs
from turnkeep.core.admin.review import approve_review
from turnkeep.core.admin.steering import close_gate, open_gate_named
from turnkeep.core.base.commands import phrase
from turnkeep.core.base.problem import BadInput, Refused
from turnkeep.core.base.program import Steps, program
from turnkeep.core.base.text import listed
from turnkeep.core.ledger.authority import require_person
from turnkeep.core.ledger.blockers import reset_effort
from turnkeep.core.ledger.exam import read_exam, unapproved_paths
from turnkeep.core.ledger.lookups import current_revision, read_head, require
from turnkeep.core.ledger.seals import keep_seal
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.model.blockers import Gate
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.exam import EXAM_OWNER, Amendment, Exam
from turnkeep.core.model.head import Revision
from turnkeep.core.model.roles import PLAN_IS_READY, REVIEW
from turnkeep.core.ports.checkpoints import TakeCheckpoint
from turnkeep.core.ports.copies import (
    Copy,
    HasCheckpoint,
    KeepFiles,
    LayOver,
    MakeCopy,
)
from turnkeep.core.ports.ledger import Read, Write
from turnkeep.core.ports.tree import KeepOriginals, MakeSeal
from turnkeep.core.turn.proof.copies import fetch_checkpoint, with_copy


class Seals(NamedTuple):
    protected: str | None
    exam: str | None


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
    exam = evolve(exam, seal=seals.exam, checkpoint=amendment["after"], unapproved={})
    if caller.machine:
        exam = yield from with_packs(exam)

    def record(txn: Transaction) -> Steps[Revision]:
        if txn.head.revision != revision.number:
            raise _changed_since(caller, gate, "The goal")
        files = listed(amendment["paths"], 500)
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
            seal=seals.protected,
            exam_seal=seals.exam,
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
) -> Steps[Seals]:
    """The seals of the protected files and of the exam, with the change made and no other."""
    head, root = (yield from read_head()), caller.root
    differing = tuple(
        sorted({*amendment["paths"], *(yield from unapproved_paths(root, revision, exam, head))})
    )
    before = yield from fetch_checkpoint(exam, amendment["before"])
    if (yield from KeepFiles(root, differing, EXAM_OWNER, before)) == amendment["after"]:
        return (yield from _seal_both(root, revision, exam))
    # A worker's change is not in the person's tree.
    checkpoint = head.branch and (yield from TakeCheckpoint(root, EXAM_OWNER))
    if not checkpoint or not (yield from HasCheckpoint(amendment["after"])):
        raise _changed_since(caller, gate, "The exam or a protected file")

    def amend_and_seal(copy: Copy) -> Steps[Seals]:
        yield from LayOver(copy.root, amendment["after"], differing)
        return (yield from _seal_both(copy.root, revision, exam))

    make = MakeCopy(root, checkpoint, f"{gate.id}-{checkpoint}", linked=False)
    return (yield from with_copy(make, amend_and_seal))


def _seal_both(root: str, revision: Revision, exam: Exam) -> Steps[Seals]:
    """Under the ignore rules that were approved, since the gate shows no change to those."""
    protected, earlier = None, (yield from last_seal(revision))
    if protect := revision.terms.protect:
        seal = yield from MakeSeal(root, protect, earlier)
        yield from KeepOriginals(root, seal.content)
        protected = yield from keep_seal(seal.content)
    if not exam.globs:
        return Seals(protected, None)
    seal = yield from MakeSeal(root, exam.globs, earlier)
    return Seals(protected, (yield from keep_seal(seal.content)))


def _changed_since(caller: Caller, gate: Gate, what: str) -> Refused:
    return Refused(
        "changed_since_gate",
        f"{what} has changed since gate {gate.id} was opened, so nothing was approved.",
        phrase(
            "Look the files over, approve them as they are with `{}`, and answer the gate.",
            caller.command("apply", approve_exam=True),
        ),
    )
