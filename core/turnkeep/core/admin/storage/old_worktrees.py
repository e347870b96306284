"""The worktrees and refs that `store gc` removes, once their goal is proved."""

from turnkeep.core.base.program import Steps, program
from turnkeep.core.ledger.authority import require_person
from turnkeep.core.ledger.summary import read_summary
from turnkeep.core.model.agents import Worker
from turnkeep.core.model.caller import Caller
from turnkeep.core.ports.ledger import Scan
from turnkeep.core.ports.machine import TakeRunLock
from turnkeep.core.ports.storage import Amount
from turnkeep.core.ports.worktrees import FindRemains, RemoveRemains
from turnkeep.core.rules.commits.repository_faults import names


@program
def remove_worktrees(caller: Caller, age: float) -> Steps[tuple[dict[str, Amount], list[str]]]:
    """What was removed, by kind, and a warning for all work that the goal's branch lacks.

    Git can bring a ref's commit back. A worktree's files are gone for good, so they stay for `age`.
    """
    yield from require_person(caller, "remove a goal's files")
    summary = yield from read_summary(caller)
    branch, proof = summary.head.branch, summary.head.verification
    if not (branch and proof and proof["passed"]) or summary.open_todos or summary.leases:
        return {}, []
    for agent in [caller.agent, *(worker.agent for worker in (yield from Scan(Worker)))]:
        if not (yield from TakeRunLock(agent)):
            return {}, ["A run is live, so the workers' worktrees and refs stay."]
    remains = yield from FindRemains(caller.root, branch["tip"])
    old = proof["at"] <= summary.now - age
    worktrees = tuple(place for place, work in remains.worktrees.items() if old or not work)
    if worktrees or remains.refs:
        yield from RemoveRemains(caller.root, worktrees, tuple(remains.refs))
    warnings = [
        f"The worktree {place} {'goes' if old else 'stays until the proof is old enough'}, "
        f"with work that is not on the goal's branch: {names(work)}"
        for place, work in remains.worktrees.items()
        if work
    ] + [
        f"{ref} goes, with work that is not on the goal's branch. Until git prunes it, this keeps "
        f"it: git branch NAME {commit}"
        for ref, commit in remains.refs.items()
        if commit
    ]
    size = sum(remains.sizes[place] for place in worktrees)
    return {"worktrees": Amount(len(worktrees), size), "refs": Amount(len(remains.refs))}, warnings
