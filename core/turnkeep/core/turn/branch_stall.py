"""The stall of workers whose work passes its checks, and yet does not reach the branch."""

from collections.abc import Sequence

from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.blockers import open_gate
from turnkeep.core.ledger.transaction import Transaction
from turnkeep.core.model.blockers import WHOLE_GOAL, Blocker
from turnkeep.core.model.outcomes import Finding, OutcomeState
from turnkeep.core.model.todos import outcome_of
from turnkeep.core.ports.ledger import Read
from turnkeep.core.rules.commits.repository_faults import COMMIT
from turnkeep.core.rules.proof.checks import passed
from turnkeep.core.rules.stalls import FAILED_TURNS
from turnkeep.core.turn.writeback import TurnEnd


def after_turn(work: str, end: TurnEnd, txn: Transaction) -> Steps[None]:
    """Count a refused commit. A conflict does not count: it means that other work has joined."""
    if end.failure and end.failure["of"] == COMMIT:
        yield from _count(txn, end.failure["summary"])
    elif end.commit and not outcome_of(work) and (branch := txn.head.branch):
        txn.update(branch=branch | {"unjoined": 0})


def after_verification(txn: Transaction, findings: Sequence[Finding]) -> Steps[None]:
    """Count an outcome that passed in a worktree and fails on the branch.

    To the other stalls each such pass looks like progress. Call it before `findings` are stored.
    """
    for finding in findings:
        state = yield from Read(OutcomeState, outcome_of(finding["of"]) or "")
        just_passed = state and state.passing and state.turn and state.turn == txn.head.best_turn
        if just_passed and not passed(finding):
            return (yield from _count(txn, f"{finding['summary']} It had passed in the worktree."))


def _count(txn: Transaction, why: str) -> Steps[None]:
    if (branch := txn.head.branch) is None:
        return
    turns = branch.get("unjoined", 0) + 1
    txn.update(branch=branch | {"unjoined": turns % FAILED_TURNS})
    if turns == FAILED_TURNS and (yield from Read(Blocker, WHOLE_GOAL)) is None:
        stalled = f"The goal has stalled: the work of {turns} turns did not reach the branch."
        txn.log("stall", stalled)
        yield from open_gate(txn, WHOLE_GOAL, f"{stalled} {why} How should the workers go on?")
