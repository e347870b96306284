"""The goal file is a proposal and the ledger is the authority. Approval makes one the other."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Literal, NamedTuple

from attrs import evolve

from turnkeep.core.admin.approval.exam import ExamApproval, approve_exam, seal_with_trusted_rules
from turnkeep.core.admin.approval.renaming import carry_over
from turnkeep.core.admin.discovery import goal_in, head_of, refuse_lost_ledger
from turnkeep.core.base.commands import Text, command, goalless_command, phrase
from turnkeep.core.base.documents import digest
from turnkeep.core.base.problem import BadInput, Damaged, Refused
from turnkeep.core.base.program import Steps, program
from turnkeep.core.base.text import counted, require_text
from turnkeep.core.ledger.authority import require_outsider, require_person
from turnkeep.core.ledger.blockers import forget_work
from turnkeep.core.ledger.leases import withdraw_merged_proofs
from turnkeep.core.ledger.lookups import current_revision, read_revision
from turnkeep.core.ledger.planned_todos import approved_todos, follow_plan
from turnkeep.core.ledger.seals import breaches_of, keep_seal
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.exam import EXAM, Exam
from turnkeep.core.model.goal import (
    GOAL_FILE,
    MAX_GOAL_FILE_BYTES,
    Budget,
    Outcome,
    ProofRules,
    Proposal,
    Terms,
)
from turnkeep.core.model.head import HEAD, Head, Revision
from turnkeep.core.model.ids import slug
from turnkeep.core.model.outcomes import OutcomeState
from turnkeep.core.model.roles import PLAN
from turnkeep.core.model.todos import outcome_work
from turnkeep.core.ports.ledger import ForGoal, Read, Write
from turnkeep.core.ports.machine import IsFolder, RandomHex, ReadFile, WriteFile
from turnkeep.core.ports.tree import KeepOriginals, MakeSeal, Uncommitted
from turnkeep.core.rules.goal_file.changes import Change, compare, renamed, unseen_requirements
from turnkeep.core.rules.goal_file.reading import parse_goal
from turnkeep.core.rules.goal_file.signature import signature_of
from turnkeep.core.rules.goal_file.writing import new_goal_file, with_id
from turnkeep.core.rules.limits import possible_limits
from turnkeep.core.turn.host.choosing import require_known_host

_FILE_CHANGES_SHOWN = 20
_WEAKENINGS_KEPT = 50


class Approval(NamedTuple):
    goal: str
    revision: int
    changed: bool
    changes: list[Change]
    warnings: list[Text]
    worth_protecting: tuple[str, ...] = ()
    """Globs for what the checks evidently rest on, when a new goal leaves that open."""
    exam: tuple[str, ...] = ()
    exam_is_fixed: bool = False


class GoalFile(NamedTuple):
    path: str
    content: bytes
    proposal: Proposal


class Waivers(NamedTuple):
    """What the person has said beside the file."""

    wording_only: bool = False
    """New requirements only reword the old, so no agent need see them."""
    approve_exam: bool = False
    """The agents' changes to the exam are approved too."""
    shown: str | None = None
    """The mark of what they were shown. Anything else is refused."""


_NO_WAIVERS = Waivers()


class _Protected(NamedTuple):
    seal: str | None
    paths: Sequence[str]
    changes: list[Change]
    warnings: list[Text]


class Sealed(NamedTuple):
    """All that an approval would put in force, before the ledger has it."""

    previous: Revision | None
    protected: _Protected
    exam: ExamApproval
    mark: str


@program
def init_goal(
    caller: Caller,
    objective: str,
    checks: Sequence[str],
    protect: Sequence[str],
    exam: Literal["fixed", "open"] | None = None,
    *,
    requirements: Sequence[str] = (),
    limits: Mapping[str, float] = {},
    replace: bool = False,
) -> Steps[Approval]:
    """Write a goal file and approve it. After a crash between the two, only approve it."""
    yield from require_person(caller, "start a goal")
    require_text("objective", objective)
    outcomes = tuple(
        Outcome("main" if len(checks) == 1 else f"check-{number}", require_text("check", check))
        for number, check in enumerate(checks, 1)
    )
    if required := tuple(require_text("requirement", text) for text in requirements):
        outcomes = (evolve(outcomes[0], requirements=required), *outcomes[1:])
    budget, proof = Budget(**possible_limits(limits)), ProofRules(exam)
    terms = Terms(objective, outcomes, protect=tuple(protect), budget=budget, proof=proof)
    path = f"{caller.root}/{GOAL_FILE}"
    terms = yield from with_persons_settings(terms, caller.root, path)
    content = new_goal_file(Proposal((yield from new_goal_id(objective)), terms))
    proposal = parse_goal(content)
    if (existing := (yield from ReadFile(path, MAX_GOAL_FILE_BYTES))) is None:
        write = WriteFile(path, content)
    elif unapproved := (yield from _left_by_crash(existing, proposal)):
        proposal, content, write = unapproved, existing, None
    elif replace:
        write = WriteFile(path, content, replace=True)
    else:
        raise BadInput(
            "goal_file_exists",
            f"{path} exists already.",
            phrase(
                "Start another goal in its place with {replace}, or edit it and run: {}",
                goalless_command("apply", path),
            ),
        )
    return (yield from approve(caller, GoalFile(path, content, proposal), write))


def with_persons_settings(terms: Terms, root: str, path: str) -> Steps[Terms]:
    """The hosts and `notify` that were approved for the file's goal outlast that goal."""
    goal = yield from goal_in((yield from ReadFile(path, MAX_GOAL_FILE_BYTES)))
    if goal is None or (head := (yield from head_of(goal))) is None or head.root != root:
        return terms
    old = (yield from ForGoal(goal, current_revision(head))).terms
    return evolve(terms, host=old.host, fallbacks=old.fallbacks, notify=old.notify)


def _left_by_crash(content: bytes, wanted: Proposal) -> Steps[Proposal | None]:
    try:
        found = parse_goal(content)
    except BadInput:
        return None
    if found.id is None or found != evolve(wanted, id=found.id):
        return None
    return None if (yield from ForGoal(found.id, _approved_revision())) else found


@program
def apply_file(caller: Caller, path: str, waivers: Waivers = _NO_WAIVERS) -> Steps[Approval]:
    yield from require_person(caller, "approve a goal")
    content = yield from ReadFile(path, MAX_GOAL_FILE_BYTES)
    if content is None and caller.goal:
        return (yield from ForGoal(caller.goal, _write_again(caller.goal, path)))
    if content is None:
        raise BadInput(
            "no_goal_file",
            f"There is no goal file at {path}.",
            phrase("Start one with: {}", goalless_command("init", "OBJECTIVE", check="COMMAND")),
        )
    file = yield from file_with_id(path, content)
    write = None if file.content == content else WriteFile(path, file.content, replace=True)
    return (yield from approve(caller, file, write, waivers))


def file_with_id(path: str, content: bytes) -> Steps[GoalFile]:
    """One that states no id is given a new one."""
    if (proposal := parse_goal(content)).id is None:
        goal = yield from new_goal_id(proposal.terms.objective)
        proposal, content = evolve(proposal, id=goal), with_id(content, goal)
    return GoalFile(path, content, proposal)


def _write_again(goal: str, path: str) -> Steps[Approval]:
    """For a file that is lost, as to `git clean`. Nothing is approved, protected files included."""
    revision = yield from read_revision()
    if not revision.terms.outcomes:
        fix = phrase("See its plan and approve it with: {}", command("run"))
        raise BadInput("no_goal_file", f"Goal {goal} has no goal file yet.", fix)
    planned = yield from approved_todos()
    yield from WriteFile(path, new_goal_file(Proposal(goal, revision.terms, planned)))
    warning = f"{path} was missing, and is written again as it was approved. Edit it, then apply."
    return Approval(goal, revision.number, changed=False, changes=[], warnings=[warning])


def new_goal_id(objective: str) -> Steps[str]:
    return f"{slug(objective)}-{(yield from RandomHex(4))}"


def approve(
    caller: Caller, file: GoalFile, write: WriteFile | None = None, waivers: Waivers = _NO_WAIVERS
) -> Steps[Approval]:
    """Make a file's proposal the newest revision of the goal that it names.

    A file that is still to be written is written last, so that a refusal leaves none behind.
    """
    assert file.proposal.id is not None
    caller = caller._replace(goal=file.proposal.id)
    return (yield from ForGoal(caller.goal, _approve(caller, file, write, waivers)))


def _approve(
    caller: Caller, file: GoalFile, write: WriteFile | None, waivers: Waivers
) -> Steps[Approval]:
    previous, protected, exam, mark = yield from seal_proposal(caller, file, waivers)
    if waivers.shown not in (None, mark):
        raise Refused(
            "changed_since_shown",
            "The goal file or the exam has changed since it was shown, so nothing was approved.",
            "Reload it, and look it over again.",
        )
    if previous and _changes_reviewer(previous.terms, file.proposal.terms):
        yield from require_outsider(caller, "change or remove the reviewer")
    if write is not None:
        yield from write
    if previous and not previous.terms.outcomes:
        from turnkeep.core.admin.approval.planned_tests import adopt_tests

        yield from adopt_tests(caller.root, file.proposal.terms)
    elif previous and file.proposal.terms.turn.commit and not previous.terms.turn.commit:
        from turnkeep.core.admin.approval.planned_tests import commit_tests

        yield from commit_tests(caller.root, file.proposal.terms)
    record = partial(_record, caller, file, protected, exam, waivers)
    return (yield from transact(record, Head(caller.root, caller.machine, caller.agent)))


def _changes_reviewer(old: Terms, new: Terms) -> bool:
    """The goal's host reviews where the review names none, and a fallback stands in for either."""
    if old.review is None or not old.outcomes:
        return False
    host_differs = not old.review.names_program and old.host != new.host
    return host_differs or (old.review, old.fallbacks) != (new.review, new.fallbacks)


def seal_proposal(caller: Caller, file: GoalFile, waivers: Waivers) -> Steps[Sealed]:
    proposal, previous = file.proposal, (yield from _approved_revision())
    yield from require_known_host(proposal.terms)
    if previous is None:
        yield from refuse_lost_ledger(caller.goal)
    last = previous if previous and previous.terms.outcomes else None  # Planning approves nothing.
    if proposal.terms.turn.commit:
        yield from Uncommitted(caller.root)  # Refuses a project in which no commit can be made.
    earlier = None if waivers.approve_exam else (yield from seal_with_trusted_rules(last))
    protected = yield from _seal_protected(caller.root, proposal.terms, last, earlier)
    exam = yield from approve_exam(
        caller,
        proposal,
        last,
        protected.paths,
        with_agents_changes=waivers.approve_exam,
        ignoring_as=earlier,
    )
    files = (protected.seal, exam.exam.seal, exam.exam.checkpoint, exam.exam.held_out)
    mark = digest(repr((file.content, previous and previous.number, files)).encode())
    return Sealed(previous, protected, exam, mark)


def _approved_revision() -> Steps[Revision | None]:
    head = yield from Read(Head, HEAD)
    return None if head is None else (yield from current_revision(head))


def _seal_protected(
    root: str, terms: Terms, previous: Revision | None, ignoring_as: bytes | None
) -> Steps[_Protected]:
    protected = _Protected(None, (), [], [])
    if terms.protect:
        seal = yield from MakeSeal(root, terms.protect, ignoring_as)
        yield from KeepOriginals(root, seal.content)
        warnings: list[Text] = [
            f"The protect glob {it!r} matches no file." for it in seal.unmatched
        ]
        protected = _Protected((yield from keep_seal(seal.content)), seal.paths, [], warnings)
    if previous is not None and previous.seal != protected.seal:
        return protected._replace(changes=(yield from _changed_files(previous, root)))
    return protected


def _changed_files(previous: Revision, root: str) -> Steps[list[Change]]:
    try:
        breaches = yield from breaches_of(previous.seal, root)
    except Damaged:
        return [
            Change(
                "protected files are approved as they are; their old record is lost", weakens=True
            )
        ]
    changes = [
        Change(
            f"protected file {each.path} was {each.change}, and is approved as it is", weakens=True
        )
        for each in breaches[:_FILE_CHANGES_SHOWN]
    ]
    if more := len(breaches) - len(changes):
        changes.append(Change(f"so are {counted(more, 'more protected file')}", weakens=True))
    return changes


def _record(
    caller: Caller,
    file: GoalFile,
    protected: _Protected,
    exam: ExamApproval,
    waivers: Waivers,
    txn: Transaction,
) -> Steps[Approval]:
    proposal, path = file.proposal, file.path.removeprefix(f"{caller.root}/")
    terms, head, signed = proposal.terms, txn.head, signature_of(proposal)
    previous = (yield from current_revision(head)) if head.revision else None
    if previous and not previous.terms.outcomes:  # The plan is the first that is approved.
        previous = None
        yield from forget_work(txn, PLAN)
    if caller.root != head.root and not (yield from IsFolder(head.root)):
        txn.update(root=caller.root)
    if exam.exam != (yield from Read(Exam, EXAM)):
        yield from Write(put=[exam.exam])
    approval = Approval(
        caller.goal,
        head.revision,
        False,
        [],
        [*protected.warnings, *exam.warnings],
        () if terms.protect or terms.proof.exam or previous else exam.present,
        (*exam.present, *terms.proof.exam_files),
        terms.exam_is_fixed,
    )
    if waivers.wording_only:
        txn.update(unseen=None)
    if (
        previous
        and (previous.signature, previous.seal) == (signed, protected.seal)
        and not exam.changes
    ):
        return approval

    new_ids = renamed(previous.terms.outcomes, terms.outcomes) if previous else {}
    changes = yield from follow_plan(txn, proposal.todos, new_ids)
    number = txn.count("revision")
    if previous is None:
        changes = []
    else:
        changes = [*compare(previous.terms, terms), *changes, *protected.changes, *exam.changes]
        if not waivers.wording_only and (head.turns or head.verification):
            txn.update(unseen=unseen_requirements(head.unseen, previous.terms, terms, number))
        judged_alike = previous.seal == protected.seal and not exam.changes
        for old_id, new_id in new_ids.items():
            yield from carry_over(txn, old_id, new_id)
        yield from _withdraw_proofs(txn, previous.terms, terms, judged_alike=judged_alike)
    if not exam.exam.running_tests:
        txn.update(counted_at_revision=number)
    weakened = [change.what for change in changes if change.weakens][:_WEAKENINGS_KEPT]
    revision = Revision(
        number,
        txn.now,
        terms,
        path,
        digest(file.content),
        signed,
        protected.seal,
        exam.exam.seal,
        weakened or None,
    )
    yield from Write(put=[revision])
    txn.log(
        "revision", f"Revision {number} is approved.{' It weakens the goal.' if weakened else ''}"
    )
    return approval._replace(revision=number, changed=True, changes=changes)


def _withdraw_proofs(
    txn: Transaction, old: Terms, terms: Terms, *, judged_alike: bool
) -> Steps[None]:
    """A changed outcome loses its proof, and its best value if it is measured in another way."""
    same_rules = (old.proof, old.exam_is_fixed) == (terms.proof, terms.exam_is_fixed)
    if not (judged_alike and same_rules and old.outcomes == terms.outcomes):
        txn.update(verification=None)
    outcomes = {outcome.id: outcome for outcome in terms.outcomes}
    yield from withdraw_merged_proofs({it.id for it in old.outcomes if outcomes.get(it.id) == it})
    bests = dict(txn.head.best_measurements)
    for before in old.outcomes:
        after = outcomes.get(before.id)
        if after == before:
            continue
        if standing := (yield from Read(OutcomeState, before.id)):
            yield from Write(delete=[standing])
        yield from forget_work(txn, outcome_work(before.id))
        if after is None or _measure(after) != _measure(before):
            bests.pop(before.id, None)
    txn.update(best_measurements=bests)


def _measure(outcome: Outcome) -> tuple[str, ...]:
    return (outcome.check, metric.name, metric.direction) if (metric := outcome.metric) else ()
