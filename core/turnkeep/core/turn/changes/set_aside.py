"""A worker's work that a gate or a wait stopped, from which the next turn on its todo starts."""

from functools import partial

from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.captures import OpenTurn
from turnkeep.core.ledger.transaction import Transaction, amend
from turnkeep.core.model.blockers import WHOLE_GOAL, Blocker
from turnkeep.core.model.turns import PASSING_RESULTS, Turn, TurnResult
from turnkeep.core.ports.ledger import Read
from turnkeep.core.ports.worktrees import KeepWork, TakeUpWork
from turnkeep.core.turn.changes.checkpoints import pass_over_changes


def keep_work(turn: Turn, root: str, paths: list[str]) -> Steps[None]:
    """Put it under a ref. This must precede the writeback, which frees the todo for any worker."""
    ref = yield from KeepWork(root, tuple(paths))
    yield from amend(partial(_name_ref, turn.todo, ref))


def forget_unless_held(txn: Transaction, todo: str, result: TurnResult) -> Steps[None]:
    """As a turn closes, keep its work only if a gate or a wait has stopped it.

    After a plain failure, the next turn takes another way from the tip.
    """
    held = (yield from Read(Blocker, todo)) or (yield from Read(Blocker, WHOLE_GOAL))
    if held is None or result in PASSING_RESULTS:
        _name_ref(todo, None, txn)


def take_up_work(opened: OpenTurn, root: str, ref: str) -> Steps[None]:
    """Merge it into the worktree. It was an earlier turn's change, and is not this one's."""
    lease = opened.lease
    if lease.calls or lease.attempts:
        return
    if (yield from TakeUpWork(root, ref)) is False:
        text = f"The turn starts without the work that was set aside: this clone lacks {ref}."
        yield from amend(lambda txn: txn.log("warning", text, turn=lease.turn, agent=lease.agent))
    if not opened.resumed:
        yield from pass_over_changes(lease.turn, root)


def _name_ref(todo: str, ref: str | None, txn: Transaction) -> None:
    refs = (txn.head.set_aside or {}) | {todo: ref}
    txn.update(set_aside={work: ref for work, ref in refs.items() if ref} or None)
