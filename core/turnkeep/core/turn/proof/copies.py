"""Checks in a copy of the tree: on the approved exam, with held-out files, or set up afresh."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar

from returns.result import Failure, Result, Success

from turnkeep.core.base.commands import command, phrase
from turnkeep.core.base.problem import BadInput, Damaged
from turnkeep.core.base.program import Steps
from turnkeep.core.base.text import excerpt
from turnkeep.core.ledger.exam import described
from turnkeep.core.ledger.seals import read_seal
from turnkeep.core.model.changes import ONLY, TotalChange
from turnkeep.core.model.exam import EXAM_OWNER, Exam, HeldOutRun
from turnkeep.core.model.outcomes import Finding
from turnkeep.core.model.todos import outcome_of
from turnkeep.core.ports.checkpoints import TakeCheckpoint
from turnkeep.core.ports.copies import (
    HasCheckpoint,
    KeepFiles,
    LayOver,
    MakeCopy,
    RemoveCopy,
    UnpackCheckpoint,
)
from turnkeep.core.ports.ledger import Read
from turnkeep.core.ports.machine import ReadFile
from turnkeep.core.ports.shell import RunCheck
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
    NEEDS_EXAM_CHANGES,
    fault,
    held_out,
    judge_run,
    overruled,
    passed,
)
from turnkeep.core.rules.proof.exam import is_new_test
from turnkeep.core.turn.changes.combining import brought_up_to_date, files_of
from turnkeep.core.turn.proof.checks import Check, CheckRound, Site

T = TypeVar("T")

_FILES_SHOWN = 30
_RESTORE = (
    "Make the work pass without these changes, or undo them. If the exam is wrong, report "
    "`blocked` with a question: a person can approve the change."
)


def check_approved_exam(checks: CheckRound, *, final: bool) -> Steps[None]:
    """Run what has passed once more, with the exam as it was approved.

    New tests stay in until the final proof, since a todo's check may be one of them.
    """
    changed = tuple(
        path for path, change in checks.differences.items() if not is_new_test(path, change)
    )
    due = [
        check
        for finding in checks.findings
        if passed(finding)
        and (check := checks.checks[finding["of"]]).approved
        and not check.held_out
    ]
    last = [check for check in due if final and outcome_of(check.of)]
    proving = {check.command for check in last}
    early = [
        check
        for check in due
        if check.command not in proving and changed and checks.revision.terms.exam_is_fixed
    ]
    for group, paths in (early, changed), (last, tuple(checks.differences)):
        if group:
            yield from _rerun(checks, group, paths)


def check_held_out(checks: CheckRound, check: Check, passes: int = 1) -> Steps[Finding]:
    """The answer is for the agent. The whole finding is kept for the person."""

    def run(site: Site) -> Steps[Finding]:
        yield from _lay_held_out(checks, check, site)
        finding = yield from checks.run(check, site)
        if passed(finding):
            finding = yield from checks.run_again(check, site, passes)
        return (yield from _hidden(checks, check, site, finding))

    tried = yield from in_copy(checks, check.of, run)
    return not_judged(check.of, tried.failure()) if isinstance(tried, Failure) else tried.unwrap()


def check_clean_copy(checks: CheckRound, setup: str) -> Steps[None]:
    """Set a fresh copy up, and run the outcomes' checks there."""
    for group in groups_of(check for check in checks.checks.values() if outcome_of(check.of)):
        run = partial(_check_after_setup, checks, setup, group)
        tried = yield from in_copy(checks, f"clean {group[0].of}", run, linked=False)
        if isinstance(tried, Failure):
            checks.note(not_judged(group[0].of, tried.failure()))


def groups_of(checks: Iterable[Check]) -> list[list[Check]]:
    """Those that can share a copy. A held-out check gets its own."""
    every = list(checks)
    visible = [check for check in every if not check.held_out]
    return list(filter(None, [visible, *([check] for check in every if check.held_out)]))


def first_failure(checks: CheckRound, group: list[Check], site: Site) -> Steps[Finding | None]:
    """In a copy whose exam is the tree's own."""
    for check in group:
        if check.held_out:
            yield from _lay_held_out(checks, check, site)
        else:
            site = checks.site._replace(
                root=site.root, name=site.name, environment=site.environment
            )
        if not passed(finding := (yield from checks.run(check, site))):
            return (yield from _hidden(checks, check, site, finding)) if check.held_out else finding
    return None


def _rerun(checks: CheckRound, group: list[Check], paths: tuple[str, ...]) -> Steps[None]:
    def run(site: Site) -> Steps[list[Finding]]:
        yield from lay_approved_exam(checks, site, paths)
        site = site._replace(holds_only_those=len(paths) == len(checks.differences))
        findings = []
        for check in group:
            findings.append((yield from checks.run(check, site)))
        return [finding for finding in findings if not passed(finding)]

    files = described({path: checks.differences[path] for path in paths})
    tried = yield from in_copy(checks, f"approved {len(paths)}", run)
    if not checks.revision.terms.exam_is_fixed:
        checks.amended = sorted(paths) if tried.value_or([]) else []
        return
    if isinstance(tried, Failure):
        checks.shortcuts.add(group[0].of)
        checks.note(not_judged(group[0].of, tried.failure()))
        return
    more = [f"and {len(files) - _FILES_SHOWN:,} more"] if files[_FILES_SHOWN:] else []
    for finding in tried.unwrap():
        checks.shortcuts.add(finding["of"])
        why = f"{NEEDS_EXAM_CHANGES}: {excerpt(', '.join(files), 200)}"
        details = [
            *files[:_FILES_SHOWN],
            *more,
            _RESTORE,
            f"On the approved exam: {finding['summary']}",
        ]
        checks.note(overruled(finding, why, "\n".join(details)))


def _check_after_setup(
    checks: CheckRound, setup: str, group: list[Check], site: Site
) -> Steps[None]:
    rules = checks.revision.terms
    job = checks.name_for(site.name, "setup")
    run = yield from RunCheck(setup, site.root, rules.turn.check_timeout, checks.owner, job)
    if run.status != 0:
        finding = judge_run(group[0].of, setup, None, run, rules.turn.check_timeout)
        how = "timed out" if run.status is None else f"failed (exit {run.status})"
        checks.note(finding | {"summary": f"The proof's set-up {how} in a clean copy."})
        return
    # Only now, since the set-up may need a dependency that the agent has added.
    if group[0].held_out:
        yield from _lay_held_out(checks, group[0], site)
    elif rules.exam_is_fixed:
        yield from lay_approved_exam(checks, site, tuple(checks.differences))
    else:
        site = site._replace(holds_only_those=not checks.differences)
    for check in group:
        if not passed(finding := (yield from checks.run(check, site))):
            finding["summary"] += (
                " That was in a clean copy, with no ignored or uncommittable file."
            )
            checks.note(
                (yield from _hidden(checks, check, site, finding)) if check.held_out else finding
            )


def in_copy(
    checks: CheckRound, purpose: str, steps: Callable[[Site], Steps[T]], *, linked: bool = True
) -> Steps[Result[T, str]]:
    """A failure says why there is no copy. The copy is removed afterwards."""
    copy = None
    try:
        if (checkpoint := (yield from TakeCheckpoint(checks.root, checks.owner))) is None:
            return Failure("turnkeep needs git to make one.")
        name = checks.name_for(purpose, checks.owner)
        copy = yield from MakeCopy(checks.root, checkpoint, name, linked)
        if not linked:
            yield from _remove_uncommittable(checks, copy.root)
        answer: Result[T, str] = Success(
            (yield from steps(Site(copy.root, purpose, environment=copy.environment)))
        )
    except (BadInput, Damaged) as problem:
        answer = Failure(str(problem))
    if copy is not None:
        yield from RemoveCopy(copy.root)
    return answer


def _remove_uncommittable(checks: CheckRound, copy: str) -> Steps[None]:
    allow, left_out = checks.revision.terms.turn.commit_allow, checks.head.left_out or {}
    new = {path for path, how in (yield from _known_changes())[0].items() if how == "added"}
    new.update(path for path, why in left_out.items() if why in (SECRET, LOG, TOO_LARGE))
    doomed = []
    for path in sorted(new):
        if why_left_out((yield from _new_file(copy, path)), allow):
            doomed.append(path)
    if doomed:
        nothing = yield from KeepFiles(copy, (), checks.owner)
        yield from LayOver(copy, nothing or "", tuple(doomed))


def _new_file(root: str, path: str) -> Steps[NewFile]:
    try:
        content = (yield from ReadFile(f"{root}/{unquoted(path)}", MAX_BYTES)) or b""
    except BadInput as problem:
        return NewFile(path, MAX_BYTES + 1 if problem.code == "file_too_large" else 0, b"")
    return NewFile(path, len(content), content[:START_BYTES])


def changed_by_agents() -> Steps[dict[str, str] | None]:
    """How each file was changed, over all turns. None where some of that is not known here."""
    changed, whole = yield from _known_changes()
    return changed if whole else None


def _known_changes() -> Steps[tuple[dict[str, str], bool]]:
    total = yield from brought_up_to_date((yield from Read(TotalChange, ONLY)) or TotalChange())
    changed: dict[str, str] = {}
    for file in (yield from files_of(total.pair)):
        changed[file["path"]] = "added" if "old_path" in file else file["change"]
        changed |= {file["old_path"]: "deleted"} if "old_path" in file else {}
    return changed, total.whole


def lay_approved_exam(checks: CheckRound, site: Site, paths: tuple[str, ...]) -> Steps[None]:
    if paths:
        yield from LayOver(
            site.root, (yield from fetched(checks.exam, checks.exam.checkpoint)), paths
        )


def _lay_held_out(checks: CheckRound, check: Check, site: Site) -> Steps[None]:
    yield from lay_approved_exam(checks, site, tuple(checks.differences))
    files = checks.exam.held_out.get(outcome_of(check.of) or "")
    yield from LayOver(site.root, (yield from fetched(checks.exam, files)))


def fetched(exam: Exam, checkpoint: str | None) -> Steps[str]:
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


def _hidden(checks: CheckRound, check: Check, site: Site, finding: Finding) -> Steps[Finding]:
    outcome = outcome_of(check.of) or ""
    checks.held_out_runs[outcome] = HeldOutRun(outcome, finding)
    return held_out(finding, (yield from checks.finished(check, site)).tests)


def not_judged(of: str, why: str) -> Finding:
    """It asks for a person, as does any check that cannot run."""
    summary = f"The check of {of} could not run in a copy of the tree. {why}"
    return fault(of, summary) | {"status": "could_not_run", "exit": 0}
