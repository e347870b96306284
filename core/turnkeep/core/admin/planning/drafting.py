"""`plan`: the goal that an objective means, and its plan on the way to the person's approval.

The planner's turns are `run`'s. Its questions and its tested plan each wait at a gate.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from attrs import evolve

from turnkeep.core.admin.approval.applying import (
    Approval,
    GoalFile,
    approve,
    new_goal_id,
    with_persons_settings,
)
from turnkeep.core.admin.approval.limits import change_limits
from turnkeep.core.admin.discovery import goal_in, heads_on
from turnkeep.core.admin.planning.goal_place import require_room
from turnkeep.core.base.commands import phrase
from turnkeep.core.base.documents import digest
from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.program import Steps, program, unwrapped
from turnkeep.core.base.text import listed, require_text
from turnkeep.core.ledger.authority import require_person
from turnkeep.core.ledger.lookups import current_revision, read_head, read_revision, require
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.model.blockers import Blocker
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.changes import ONLY
from turnkeep.core.model.drafts import Draft, Question, Tests
from turnkeep.core.model.goal import (
    MAX_GOAL_FILE_BYTES,
    Budget,
    Fallback,
    ProofRules,
    Proposal,
    ReviewRules,
    Terms,
    TurnRules,
)
from turnkeep.core.model.head import Head, Revision
from turnkeep.core.model.record import ordinal
from turnkeep.core.model.roles import PLAN, PLAN_IS_READY
from turnkeep.core.model.turns import Lease
from turnkeep.core.ports.changes import Patch, ReadPatch
from turnkeep.core.ports.clock import Sleep
from turnkeep.core.ports.ledger import ForGoal, Read, Scan, Write
from turnkeep.core.ports.machine import ReadFile, ReleaseRunLocks, TakeRunLock, WriteFile
from turnkeep.core.ports.restoring import RestoreFiles
from turnkeep.core.ports.tree import Uncommitted
from turnkeep.core.rules.goal_file.header import stated_id
from turnkeep.core.rules.goal_file.reading import parse_goal
from turnkeep.core.rules.goal_file.writing import new_goal_file
from turnkeep.core.rules.limits import possible_limits
from turnkeep.core.turn.host.choosing import AskedHosts
from turnkeep.core.turn.host.work import RunOptions
from turnkeep.core.turn.run import RunEnd, run_goal
from turnkeep.core.turn.settlement import finish_settling

_PATCH_BYTES = 256 * 1024
_POLL = 0.1


class PlanOptions(NamedTuple):
    """What the person has said of the goal, beside its objective."""

    limits: Mapping[str, float] = {}
    hosts: AskedHosts = AskedHosts()
    commit: bool = False
    replace: bool = False
    imported: Proposal | None = None


class Questions(NamedTuple):
    gate: str
    questions: tuple[Question, ...]

    def answer(self, replies: Sequence[str] = ()) -> str:
        """With no replies, the defaults."""
        said = replies or [each["default"] for each in self.questions]
        return "\n".join(f"{number}. {reply}" for number, reply in enumerate(said, 1))


class Offer(NamedTuple):
    gate: str
    file: GoalFile
    tests: Tests
    patch: Patch
    turns_spent: int

    def edited(self, content: bytes) -> "Offer":
        if (proposal := parse_goal(content)).id != self.file.proposal.id:
            fix = f'Put back: id = "{self.file.proposal.id}"'
            raise BadInput("invalid_value", "The plan's id ties it to what it has spent.", fix)
        return self._replace(file=GoalFile(self.file.path, content, proposal))


@program
def open_goal(
    caller: Caller, path: str, objective: str, plan_options: PlanOptions, *, to_run: bool
) -> Steps[str]:
    """The goal that this objective has here already, or else a new one with no outcome yet."""
    yield from require_person(caller, "plan a goal")
    objective = require_text("objective", objective).strip()
    # Otherwise the same command, twice at once, would open two goals and pay for two plans.
    while not (yield from ForGoal("", iter(TakeRunLock(path)))):
        yield from Sleep(_POLL)
    goal = yield from _find_or_open(caller, path, objective, plan_options, to_run)
    yield from ReleaseRunLocks()
    return goal


def _find_or_open(
    caller: Caller, path: str, objective: str, plan_options: PlanOptions, to_run: bool
) -> Steps[str]:
    budget = Budget(**possible_limits(plan_options.limits))
    file = path.removeprefix(f"{caller.root}/")
    is_same = partial(_is_same, file, objective, plan_options.imported, to_run)
    if goal := (yield from _goal_meant(caller, path, is_same, replace=plan_options.replace)):
        return goal
    yield from require_room(caller, path, replace=plan_options.replace)
    if plan_options.commit:
        yield from Uncommitted(caller.root)  # Refuses a project in which no commit can be made.
    terms = Terms(objective, (), budget=budget, proof=ProofRules("fixed"), review=ReviewRules())
    terms = yield from with_persons_settings(terms, caller.root, path)

    def record(txn: Transaction) -> Steps[None]:
        revision = Revision(
            txn.count("revision"), txn.now, _as_asked(terms, plan_options), file, "", "", None, None
        )
        yield from Write(put=[revision, Draft(plan_options.imported, dict(plan_options.limits))])
        txn.log("revision", "The goal is opened, to be planned.")

    goal = yield from new_goal_id(objective)
    yield from ForGoal(goal, transact(record, Head(caller.root, caller.machine, caller.agent)))
    return goal


def _goal_meant(
    caller: Caller, path: str, is_same: Callable[[], Steps[bool]], *, replace: bool
) -> Steps[str | None]:
    """The file's goal. Otherwise the last one here that is being planned, or has lost its file."""
    content = yield from ReadFile(path, MAX_GOAL_FILE_BYTES)
    if (goal := (yield from goal_in(content))) and (yield from ForGoal(goal, is_same())):
        return goal
    found = {}
    for goal, head in (yield from heads_on(caller.machine)).items():
        if head.root != caller.root:
            continue
        approved = (yield from ForGoal(goal, current_revision(head))).terms.outcomes
        has_gone = approved and (content is not None or replace)
        if not has_gone and (yield from ForGoal(goal, is_same())):
            found[goal] = head.clock
    return max(found, key=found.__getitem__, default=None)


def _is_same(file: str, objective: str, imported: Proposal | None, to_run: bool) -> Steps[bool]:
    """A goal that a person wrote is resumed only by a run, and only if it has taken work.

    `plan` is the way on from any goal whose checks passed before the work.
    """
    first, draft = (yield from require(Revision, ordinal(1))), (yield from Read(Draft, ONLY))
    took_work = not (yield from read_head()).passed_before_work
    may_resume = (to_run or took_work) if draft else (to_run and took_work)
    known = _essence(first.terms.objective, draft.imported if draft else None)
    return may_resume and first.file == file and known == _essence(objective, imported)


def _essence(objective: str, imported: Proposal | None) -> object:
    """Agents tick a plan's boxes off as they work."""
    titles = imported and [todo.title for todo in imported.todos]
    return re.sub(r"\[[xX]\]", "[ ]", objective).split(), titles


def _as_asked(terms: Terms, plan_options: PlanOptions) -> Terms:
    if plan_options.hosts != AskedHosts():
        fallbacks = tuple(map(Fallback, plan_options.hosts.fallbacks))
        terms = evolve(terms, host=plan_options.hosts.first, fallbacks=fallbacks)
    return evolve(terms, turn=TurnRules(commit=True)) if plan_options.commit else terms


@program
def follow_options(caller: Caller, plan_options: PlanOptions) -> Steps[None]:
    """A command that resumes a goal may have other options than the last."""
    draft = yield from Read(Draft, ONLY)
    asked = draft.limits if draft else {}
    if changed := {
        name: limit for name, limit in plan_options.limits.items() if asked.get(name) != limit
    }:
        yield from unwrapped(change_limits(caller, changed))
    if draft is not None:
        path = (yield from read_revision()).file_in(caller.root)
        doomed = (yield from ReadFile(path, MAX_GOAL_FILE_BYTES)) if plan_options.replace else None
        replaces = draft.replaces if doomed is None else digest(doomed)
        yield from transact(partial(_record_options, plan_options, replaces))


def _record_options(
    plan_options: PlanOptions, replaces: str | None, txn: Transaction
) -> Steps[None]:
    """Only before the first turn does a limit go because it is left out."""
    draft, revision = (yield from require(Draft, ONLY)), (yield from current_revision(txn.head))
    terms, limits = _as_asked(revision.terms, plan_options), {**draft.limits, **plan_options.limits}
    if not txn.head.turns and limits != plan_options.limits:
        limits = dict(plan_options.limits)
        terms = evolve(terms, budget=Budget(**possible_limits(limits)))
    yield from Write(put=[evolve(draft, limits=limits, replaces=replaces)])
    if not terms.outcomes and terms != revision.terms:
        number = txn.count("revision")
        yield from Write(put=[evolve(revision, number=number, at=txn.now, terms=terms)])


@program
def needs_plan() -> Steps[bool]:
    return not (yield from read_revision()).terms.outcomes


@program
def advance(
    caller: Caller, options: RunOptions, *, yes: bool
) -> Steps[Questions | Offer | RunEnd | None]:
    """Plan until a person is needed, or no turn can run. None once a plan is approved."""
    while not (revision := (yield from read_revision())).terms.outcomes:
        yield from require_person(caller, "plan a goal")
        for lease in (yield from Scan(Lease)):  # A crash may have come before the debit.
            if lease.written_back:
                yield from transact(partial(finish_settling, lease.turn))
        draft, hold = (yield from require(Draft, ONLY)), (yield from Read(Blocker, PLAN))
        if hold and hold.gate and hold.question == PLAN_IS_READY:
            return (yield from _offer(caller, hold.gate, revision, draft))
        if hold and hold.gate and hold.gate == draft.questions_gate:
            return Questions(hold.gate, draft.questions)
        if draft.written and draft.tests:  # The person has sent it back. Tests they edited stay.
            yield from RestoreFiles(caller.root, draft.tests["after"], draft.tests["before"])
        yield from transact(partial(_update_draft, written=False, yes=yes))
        if (end := (yield from _plan_once(caller, options))).last is None:
            return end
    return None


def _plan_once(caller: Caller, options: RunOptions) -> Steps[RunEnd]:
    try:
        return (yield from unwrapped(run_goal(caller, options._replace(once=True, stay=False))))
    except BadInput as problem:
        if problem.code != "unmeterable_limit":
            raise
        fix = (
            "Run the same command with another limit, such as {tokens} or {hours}, or another "
            "host. Once there is a goal file, `prices` there can turn tokens into dollars."
        )
        raise BadInput(problem.code, problem.message, phrase(fix)) from None


def _offer(caller: Caller, gate: str, revision: Revision, draft: Draft) -> Steps[Offer]:
    assert draft.plan is not None
    assert draft.tests is not None
    path, drafted = revision.file_in(caller.root), draft.plan.terms
    content = yield from ReadFile(path, MAX_GOAL_FILE_BYTES)
    ours = content if content and stated_id(content) == caller.goal else None
    if not (content := ours if draft.written else None):
        terms = _with_edits(revision.terms, ours)
        terms = evolve(terms, outcomes=drafted.outcomes, stop=drafted.stop, proof=drafted.proof)
        if terms.turn.commit:  # It was asked for with workers, whose worktrees are fresh too.
            terms = evolve(terms, workers=evolve(terms.workers, setup=drafted.proof.setup))
        content = new_goal_file(Proposal(caller.goal, terms, draft.plan.todos))
    patch = yield from ReadPatch(draft.tests["before"], draft.tests["after"], _PATCH_BYTES)
    spent = (yield from read_head()).spent.get("turns", 0)
    return Offer(gate, GoalFile(path, content, parse_goal(content)), draft.tests, patch, spent)


def _with_edits(terms: Terms, sent_back: bytes | None) -> Terms:
    """What the person has set in a plan's file, such as a lower budget, holds for the next plan."""
    try:
        edited = parse_goal(sent_back).terms if sent_back else terms
    except BadInput:
        return terms
    if terms.host.names_program:  # This command may have asked for another.
        edited = evolve(edited, host=terms.host)
    return evolve(edited, turn=evolve(edited.turn, commit=True)) if terms.turn.commit else edited


@program
def write_plan(caller: Caller, offer: Offer) -> Steps[None]:
    """Put the tests and the goal file into the person's tree, unapproved."""
    path, tests, draft = offer.file.path, offer.tests, (yield from require(Draft, ONLY))
    existing = yield from ReadFile(path, MAX_GOAL_FILE_BYTES)
    is_ours = existing is not None and stated_id(existing) == caller.goal
    if existing is not None and not is_ours:
        yield from require_room(caller, path, replace=digest(existing) == draft.replaces)
    lay = RestoreFiles(caller.root, tests["before"], tests["after"])
    if not (is_ours and draft.written) and (taken := (yield from lay)):
        raise BadInput(
            "file_exists",
            f"The plan's tests would overwrite {listed(taken, 500)}.",
            phrase(
                "Move that away and run the same command again, or have the plan changed: {}",
                caller.command("answer", offer.gate, "Give the tests other names."),
            ),
        )
    if existing != offer.file.content:
        yield from WriteFile(path, offer.file.content, replace=existing is not None)
    yield from transact(partial(_update_draft, written=True))


@program
def approve_plan(caller: Caller, offer: Offer) -> Steps[Approval]:
    yield from unwrapped(write_plan(caller, offer))
    return (yield from approve(caller, offer.file))


def _update_draft(_: Transaction, **changes: Any) -> Steps[None]:
    yield from Write(put=[evolve((yield from require(Draft, ONLY)), **changes)])
