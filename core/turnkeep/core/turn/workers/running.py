"""Workers side by side: starting the goal's branch, giving each a worktree, and how they end."""

import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from attrs import evolve

from turnkeep.core.base.commands import phrase
from turnkeep.core.base.problem import BadInput, Exit
from turnkeep.core.base.program import Steps, program, unwrapped
from turnkeep.core.base.text import counted, ending, listed
from turnkeep.core.base.times import show_duration
from turnkeep.core.ledger.lookups import current_revision, read_head
from turnkeep.core.ledger.summary import clone_of, read_summary
from turnkeep.core.ledger.transaction import Transaction, amend, transact
from turnkeep.core.model.agents import AgentState, Worker
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.head import Branch, Head
from turnkeep.core.model.ids import branch_name, is_worker_of, worker_prefix
from turnkeep.core.model.turns import Lease
from turnkeep.core.ports.branches import (
    AdvanceBranch,
    CompareHead,
    OpenWorktree,
    Project,
    ReadTip,
    Remote,
    Worktree,
)
from turnkeep.core.ports.ledger import Read, Scan, Write
from turnkeep.core.ports.listener import Announce
from turnkeep.core.ports.shell import RunCheck
from turnkeep.core.ports.tree import Uncommitted
from turnkeep.core.ports.worktrees import FillWorktree, MarkPrepared, Prepared
from turnkeep.core.turn.commits.tip import start_afresh
from turnkeep.core.turn.host.work import RunOptions
from turnkeep.core.turn.progress import Announcer
from turnkeep.core.turn.run import RunEnd, become_only_run, run_goal

MAX_WORKERS = 256


class WorkerOptions(NamedTuple):
    """What the person asked for."""

    size: int
    setup: str | None = None
    remote: str | None = None
    branch: str | None = None


class Assignment(NamedTuple):
    caller: Caller
    """With the worker's name, and still the person's root."""
    project: Project
    setup: str | None
    options: RunOptions
    extra: bool = False
    """Whether it is here only to finish a turn that a larger run left open."""


@program
def assign_workers(
    caller: Caller, asked: WorkerOptions, options: RunOptions
) -> Steps[list[Assignment]]:
    """Refuse what cannot work, start the branch, and say who is to work."""
    head = yield from read_head()
    if not (yield from current_revision(head)).terms.turn.commit:
        raise BadInput(
            "workers_need_commits",
            "Workers need a git repository and `commit = true`: each turn joins as one commit.",
            phrase("Set `commit = true` under [turn], then run: {}", caller.command("apply")),
        )
    project = Project(caller.root, _remote(caller.goal, asked, head))
    yield from become_only_run(caller)
    if unseen := sorted((yield from Uncommitted(caller.root))):
        yield from Announcer(caller.agent, head.events).say_warning(
            f"Workers see only what is committed, so not {counted(len(unseen), 'changed file')}: "
            f"{listed(unseen, 300)}",
        )
    tip = yield from _start_branch(caller, head.branch, project)
    yield from amend(partial(_record_branch, caller, tip, project.remote, asked))

    prefix = worker_prefix(caller.agent)
    names = [f"{prefix}{number}" for number in range(1, asked.size + 1)]
    holders = {lease.agent for lease in (yield from Scan(Lease))}.difference(names)
    extras = sorted(name for name in holders if is_worker_of(caller.agent, name))
    last_turn = options._replace(once=True, wait=False)
    return [
        *(Assignment(caller._replace(agent=name), project, asked.setup, options) for name in names),
        *(
            Assignment(caller._replace(agent=name), project, asked.setup, last_turn, extra=True)
            for name in extras
        ),
    ]


@program
def run_worker(assignment: Assignment) -> Steps[RunEnd]:
    """One worker's whole run."""
    revision = (yield from read_head()).revision
    caller = yield from unwrapped(prepare_worker(assignment))

    def follow_goal() -> Steps[None]:
        nonlocal revision
        if revision != (now := (yield from read_head()).revision):
            revision = now
            yield from prepare_worktree(assignment)

    return (yield from unwrapped(run_goal(caller, assignment.options, follow_goal)))


@program
def prepare_worker(assignment: Assignment) -> Steps[Caller]:
    """Give the worker a prepared worktree. The answer is the worker as a caller there."""
    yield from become_only_run(assignment.caller)
    worktree, _ = yield from prepare_worktree(assignment)
    return assignment.caller._replace(root=worktree.root)


def prepare_worktree(assignment: Assignment) -> Steps[tuple[Worktree, Sequence[str]]]:
    """Also gives the globs of `copy` that match nothing."""
    caller, project = assignment.caller, assignment.project
    worktree = yield from OpenWorktree(project, caller.agent, (yield from ReadTip(project)))
    worker = Worker(caller.agent, worktree.root, _listed(project.remote), caller.parallel_checks)
    yield from transact(partial(_record_worker, worker))
    summary = yield from read_summary(caller)
    rules = summary.terms.workers
    setup = rules.setup if assignment.setup is None else assignment.setup
    due = setup not in (None, worktree.prepared.setup)
    if due and not summary.own_turn:  # The command may need what has been committed since.
        yield from start_afresh(summary)
    unmatched = yield from FillWorktree(worker.root, project.root, rules.copy)
    if setup is not None and due:
        yield from _set_up(worker, setup, summary.terms.turn.check_timeout)
        worktree = worktree._replace(prepared=Prepared(setup))
    return worktree, unmatched or ()


def overall_end(ends: Sequence[tuple[Assignment, RunEnd]]) -> RunEnd:
    """Of workers' ends, in the order that they came. The last saw the goal as it was left."""
    counting = [end for assignment, end in ends if not assignment.extra]
    single_turns = [end for end in counting if end.last is not None]
    failed = [end for end in single_turns if end.exit != Exit.OK]
    return (failed or single_turns or counting)[-1]


def _remote(goal: str, asked: WorkerOptions, head: Head) -> Remote | None:
    shared = head.branch and head.branch["remote"]
    if asked.remote is not None and not re.fullmatch(r"\w[\w.-]*", asked.remote):
        # It is stored and printed, and an address may hold a password.
        raise BadInput(
            "bad_remote",
            phrase("{remote} takes the name of a git remote, such as origin, and not an address."),
            "Give the address a name with `git remote add NAME ADDRESS`.",
        )
    if shared and (asked.remote is None or asked.branch not in (None, shared[1])):
        raise BadInput(
            "branch_differs",
            f"This goal's work joins the branch {shared[1]} on a remote, for every machine.",
            phrase(
                "Add {remote} {}, or this clone's name for it, and no other {branch}.", shared[0]
            ),
        )
    if asked.remote is None:
        return None
    return Remote(asked.remote, asked.branch or (shared[1] if shared else branch_name(goal)))


def _start_branch(caller: Caller, branch: Branch | None, project: Project) -> Steps[str]:
    if branch is None or branch["remote"] is not None:
        return (yield from ReadTip(project))
    here = (yield from CompareHead(caller.root, branch["tip"])).has_branch
    if not here and branch["clone"] != clone_of(caller):
        raise BadInput(
            "branch_elsewhere",
            f"This goal's branch is in {branch['clone']}, and has never been pushed.",
            phrase("Run the workers there first, and then here, each with {remote} NAME."),
        )
    tip = yield from ReadTip(project)
    position = yield from CompareHead(caller.root, tip)
    if project.remote is None and position.head and position.holds:
        # A person who has merged the branch, and gone on, has the newer work.
        yield from AdvanceBranch(project, tip, position.head)
    return tip


def _record_branch(
    caller: Caller, tip: str, remote: Remote | None, asked: WorkerOptions, txn: Transaction
) -> None:
    branch = txn.head.branch or Branch(tip=tip, tree=None, clone=clone_of(caller), remote=None)
    shared = _listed(remote) or branch["remote"]
    txn.update(branch=branch | {"remote": shared, "workers": asked.size, "setup": asked.setup})


def _listed(remote: Remote | None) -> list[str] | None:
    return None if remote is None else list(remote)


def _set_up(worker: Worker, command: str, timeout: float) -> Steps[None]:
    yield from Announce({"event": "progress", "agent": worker.agent, "lines": ["Setting up."]})
    yield from MarkPrepared(worker.root, Prepared())  # A failure may spoil what the last one made.
    run = yield from RunCheck(command, worker.root, timeout, "setup", worker.agent)
    if run.status != 0:
        how = f"failed (exit {run.status})"
        if run.status is None:
            how = f"timed out after {show_duration(timeout)}, which is turn.check_timeout,"
        raise BadInput(
            "setup_failed",
            f"The set-up command {how} in {worker.root}.\n{ending(run.tail, 2000)}".strip(),
            "Put that right, then run the same command again.",
        )
    yield from MarkPrepared(worker.root, Prepared(command))


def _record_worker(worker: Worker, _: Transaction) -> Steps[None]:
    agent_state = yield from Read(AgentState, worker.agent)
    yield from Write(
        put=[worker, *([evolve(agent_state, root=worker.root)] if agent_state else [])]
    )
