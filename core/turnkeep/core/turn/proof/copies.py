"""Copies of the tree for checks to run in, and laying the exam's files over them."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from returns.result import Failure, Result, Success

from turnkeep.core.base.commands import command, phrase
from turnkeep.core.base.problem import BadInput, Damaged, Problem
from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.seals import read_seal
from turnkeep.core.model.exam import EXAM_OWNER, Exam, HeldOutRun
from turnkeep.core.model.outcomes import Finding
from turnkeep.core.model.todos import outcome_of
from turnkeep.core.ports.checkpoints import TakeCheckpoint
from turnkeep.core.ports.copies import (
    Copy,
    HasCheckpoint,
    KeepFiles,
    LayOver,
    MakeCopy,
    RemoveCopy,
    UnpackCheckpoint,
)
from turnkeep.core.ports.machine import ReadFile
from turnkeep.core.rules.commits.left_out import (
    LOG,
    MAX_BYTES,
    SECRET,
    START_BYTES,
    TOO_LARGE,
    NewFile,
    unquoted,
    why_left_out,
)
from turnkeep.core.rules.proof.checks import (
    fault,
    held_out,
    passed,
)
from turnkeep.core.turn.changes.combining import known_changes
from turnkeep.core.turn.proof.checks import Check, CheckRound, Site

T = TypeVar("T")


def groups_of(checks: Iterable[Check]) -> list[list[Check]]:
    """Those that can share a copy. A held-out check gets its own."""
    every = list(checks)
    visible = [check for check in every if not check.held_out]
    return list(filter(None, [visible, *([check] for check in every if check.held_out)]))


def first_failure(checks: CheckRound, group: list[Check], site: Site) -> Steps[Finding | None]:
    """In a copy whose exam is the tree's own."""
    for check in group:
        if check.held_out:
            yield from lay_held_out(checks, check, site)
        else:
            site = checks.site._replace(
                root=site.root, name=site.name, environment=site.environment
            )
        if not passed(finding := (yield from checks.run(check, site))):
            return (
                (yield from hide_output(checks, check, site, finding))
                if check.held_out
                else finding
            )
    return None


def with_copy(make: MakeCopy, steps: Callable[[Copy], Steps[T]]) -> Steps[T]:
    """One command at a time, since the same command typed twice asks for the same copy.

    It would set that copy up again, or remove it, under the other's check.
    """
    from turnkeep.core.turn.locks import once_lock_is_free

    return once_lock_is_free(f"copy of {make.root}", _use_and_remove(make, steps))


def _use_and_remove(make: MakeCopy, steps: Callable[[Copy], Steps[T]]) -> Steps[T]:
    copy = yield from make
    try:
        answer = yield from steps(copy)
    except Problem:
        yield from RemoveCopy(copy.root)
        raise
    yield from RemoveCopy(copy.root)
    return answer


def remove_from_copy(copy: str, paths: Iterable[str], owner: str) -> Steps[None]:
    empty = yield from KeepFiles(copy, (), owner)
    yield from LayOver(copy, empty or "", tuple(paths))


def in_copy(
    checks: CheckRound, purpose: str, steps: Callable[[Site], Steps[T]], *, linked: bool = True
) -> Steps[Result[T, str]]:
    """In a copy of the tree as it is now. A failure says why there is no copy."""

    def use(copy: Copy) -> Steps[T]:
        if not linked:
            yield from _remove_uncommittable(checks, copy.root)
        return (yield from steps(Site(copy.root, purpose, environment=copy.environment)))

    try:
        if (checkpoint := (yield from TakeCheckpoint(checks.root, checks.owner))) is None:
            return Failure("turnkeep needs git to make one.")
        name = checks.name_for(purpose, checks.owner)
        return Success((yield from with_copy(MakeCopy(checks.root, checkpoint, name, linked), use)))
    except (BadInput, Damaged) as problem:
        return Failure(str(problem))


def _remove_uncommittable(checks: CheckRound, copy: str) -> Steps[None]:
    allow, left_out = checks.revision.terms.turn.commit_allow, checks.head.left_out or {}
    new = {path for path, how in (yield from known_changes())[0].items() if how == "added"}
    new.update(path for path, why in left_out.items() if why in (SECRET, LOG, TOO_LARGE))
    doomed = []
    for path in sorted(new):
        if why_left_out((yield from _new_file(copy, path)), allow):
            doomed.append(path)
    if doomed:
        yield from remove_from_copy(copy, doomed, checks.owner)


def _new_file(root: str, path: str) -> Steps[NewFile]:
    try:
        content = (yield from ReadFile(f"{root}/{unquoted(path)}", MAX_BYTES)) or b""
    except BadInput as problem:
        return NewFile(path, MAX_BYTES + 1 if problem.code == "file_too_large" else 0, b"")
    return NewFile(path, len(content), content[:START_BYTES])


def lay_approved_exam(checks: CheckRound, site: Site, paths: tuple[str, ...]) -> Steps[None]:
    if paths:
        yield from LayOver(
            site.root, (yield from fetch_checkpoint(checks.exam, checks.exam.checkpoint)), paths
        )


def lay_held_out(checks: CheckRound, check: Check, site: Site) -> Steps[None]:
    yield from lay_approved_exam(checks, site, tuple(checks.differences))
    files = checks.exam.held_out.get(outcome_of(check.of) or "")
    yield from LayOver(site.root, (yield from fetch_checkpoint(checks.exam, files)))


def fetch_checkpoint(exam: Exam, checkpoint: str | None) -> Steps[str]:
    """One of the exam's checkpoints, from the archive if another machine took it."""
    if checkpoint and not (yield from HasCheckpoint(checkpoint)) and checkpoint in exam.packs:
        pack = yield from read_seal(exam.packs[checkpoint])
        yield from UnpackCheckpoint(checkpoint, pack, EXAM_OWNER)
    if checkpoint is None or not (yield from HasCheckpoint(checkpoint)):
        raise Damaged(
            "exam_missing",
            "The approved exam's files are not kept on this machine.",
            phrase(
                "Install git if it is missing, look the exam over, and run: {}",
                command("apply", approve_exam=True),
            ),
        )
    return checkpoint


def hide_output(checks: CheckRound, check: Check, site: Site, finding: Finding) -> Steps[Finding]:
    """Keep a held-out check's finding for the person. The answer is the agent's part of it."""
    outcome = outcome_of(check.of) or ""
    checks.held_out_runs[outcome] = HeldOutRun(outcome, finding)
    return held_out(finding, (yield from checks.finished(check, site)).tests)


def not_judged(of: str, why: str) -> Finding:
    """It asks for a person, as does any check that cannot run."""
    summary = f"The check of {of} could not run in a copy of the tree. {why}"
    return fault(of, summary) | {"status": "could_not_run", "exit": 0}
