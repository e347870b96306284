"""Reading the guard's summary, which costs the same whatever the goal's history."""

from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.lookups import current_revision, read_head
from turnkeep.core.ledger.reviews import verified_review
from turnkeep.core.ledger.transaction import retry_if_disconnected
from turnkeep.core.ledger.usage import charges_within
from turnkeep.core.model.agents import AgentState, Worker
from turnkeep.core.model.blockers import Blocker
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.head import Branch, Head
from turnkeep.core.model.outcomes import OutcomeState
from turnkeep.core.model.summary import HORIZON, Summary
from turnkeep.core.model.todos import Ready
from turnkeep.core.model.turns import Lease
from turnkeep.core.ports.clock import Now
from turnkeep.core.ports.ledger import Consistently, Read, Scan
from turnkeep.core.ports.machine import IsFolder
from turnkeep.core.ports.store import Span
from turnkeep.core.ports.tree import Fingerprint


def summarise(head: Head, agent: str, now: float, tree: str | None) -> Steps[Summary]:
    revision = yield from current_revision(head)
    leases = yield from Scan(Lease)
    blockers = yield from Scan(Blocker)
    ready = yield from Scan(Ready, Span(limit=len(leases) + len(blockers) + HORIZON + 1))
    return Summary(
        agent,
        now,
        head,
        revision,
        {state.outcome: state for state in (yield from Scan(OutcomeState))},
        leases,
        {blocker.work: blocker for blocker in blockers},
        [entry.todo for entry in ready],
        (yield from charges_within(revision.terms.budget.window, now)),
        (yield from Read(AgentState, agent)),
        tree,
        (yield from Read(Worker, agent)) if head.branch else None,
        review=(yield from verified_review(head)),
    )


def summarise_now(agent: str, tree: str | None = None) -> Steps[Summary]:
    head = yield from read_head()
    return (yield from summarise(head, agent, head.time((yield from Now()).wall), tree))


def read_summary(caller: Caller, tree: str | None = None) -> Steps[Summary]:
    read = yield from retry_if_disconnected(lambda: Consistently(summarise_now(caller.agent, tree)))
    return read._replace(wants_review=caller.wants_review)


def read_summary_and_tree(caller: Caller, tree: str | None = None) -> Steps[Summary]:
    """The summary, with the tree's fingerprint where the guard will ask for it."""
    summary = yield from read_summary(caller, tree)
    branch = None if summary.worker else summary.head.branch
    if branch and (
        not (yield from IsFolder(caller.root)) or (yield from is_unmerged(caller, branch))
    ):
        return summary._replace(tree=None if summary.open_todos else branch["tree"], unmerged=True)
    if tree is None and not summary.open_todos and (yield from IsFolder(caller.root)):
        return summary._replace(tree=(yield from Fingerprint(caller.root)))
    return summary


def clone_of(caller: Caller) -> str:
    return f"{caller.machine}:{caller.root}".removeprefix(":")


def is_unmerged(caller: Caller, branch: Branch) -> Steps[bool]:
    """A person who deletes a branch that is only local, as after a squash, is done with it."""
    from turnkeep.core.ports.branches import CompareHead  # Most goals have no branch.

    position = yield from CompareHead(caller.root, branch["tip"])
    only_here = branch["remote"] is None and branch["clone"] == clone_of(caller)
    return not position.holds and (position.has_branch or not only_here)
