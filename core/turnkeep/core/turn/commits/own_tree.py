"""Judging and committing work in the tree where the agent did it."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

from returns.result import Success

from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.leases import open_lease, renew
from turnkeep.core.ledger.lookups import current_revision
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.ledger.usage import charge
from turnkeep.core.model.agents import Worker
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.outcomes import OutcomeState
from turnkeep.core.model.todos import Todo
from turnkeep.core.model.turns import Claim, Turn
from turnkeep.core.ports.ledger import Read, Scan
from turnkeep.core.ports.machine import IsFolder
from turnkeep.core.rules.todos import open_in
from turnkeep.core.turn.attempts import Assessment, Judged, Submission, check, write_back
from turnkeep.core.turn.changes.checkpoints import record_work
from turnkeep.core.turn.proof.check_runner import CheckRunner

if TYPE_CHECKING:
    from turnkeep.core.turn.commits.committing import Committer

Attempting: TypeAlias = Callable[[Submission], Steps[Judged | None]]
"""None when something has changed under the checks, which must then run again."""


class OwnTree:
    """Work that is judged, and committed, where the agent did it."""

    for_worker = False

    def __init__(
        self, turn: Turn, root: str, claim: Claim, usage: Mapping[str, int], runner: CheckRunner
    ) -> None:
        self.turn = turn
        self.root = root
        self._claim = claim
        self._usage = usage
        self.runner = runner

    @cached_property
    def committer(self) -> "Committer":
        from turnkeep.core.turn.commits.committing import Committer

        return Committer(self.turn, self.root, for_worker=self.for_worker)

    def until_judged(self, attempt: Attempting) -> Steps[Judged]:
        while submission := (yield from self._submitted()):
            if self.commits(submission):
                submission = yield from self.committer.before_checks(submission)
            if (judged := (yield from attempt(submission))) is not None:
                return judged
        return Success(None)

    def _submitted(self) -> Steps[Submission | None]:
        yield from record_work(self.turn.turn, self.root)
        return (yield from transact(self.submit))

    def submit(self, txn: Transaction) -> Steps[Submission | None]:
        """Charge the usage, and renew the lease for the checks. None if the turn is closed."""
        turn = self.turn
        if (lease := (yield from open_lease(turn.turn))) is None:
            return None
        revision = yield from current_revision(txn.head)
        rules = revision.terms.turn
        yield from charge(txn, turn.turn, f"attempt {lease.attempts + 1}", self._usage)
        lease = yield from renew(txn, lease, rules.timeout + rules.check_timeout)
        todo = yield from Read(Todo, turn.todo)
        last = todo is not None and txn.head.todos.get(open_in(todo.plan.outcome or "")) == 1
        proved = frozenset(each.outcome for each in (yield from Scan(OutcomeState)) if each.proved)
        closes_one = todo is not None and todo.state == "open" and self._claim.result == "done"
        last_of_all = txn.head.todos.get("open", 0) == closes_one
        return Submission(
            self._claim,
            self.root,
            turn,
            lease,
            revision,
            todo,
            proved,
            last,
            last_of_all,
            self.runner,
        )

    def check(self, submission: Submission) -> Steps[Assessment]:
        return check(submission)

    def commits(self, submission: Submission) -> bool:
        return submission.revision.terms.turn.commit

    def commit(self, submission: Submission, assessment: Assessment) -> Steps[Assessment | None]:
        if not self.commits(submission):
            return assessment
        checked = yield from self.committer.after_checks(submission, assessment)
        return checked and (yield from self.committer.commit(submission, checked, self.turn.turn))

    def write_back(self, submission: Submission, assessment: Assessment) -> Steps[Judged | None]:
        return write_back(submission, assessment)


def root_of(caller: Caller, turn: Turn) -> Steps[str]:
    """The turn's own working tree, unless the project or the worker has moved."""
    if turn.root != caller.root and (worker := (yield from Read(Worker, turn.agent))):
        return worker.root
    stayed = turn.root == caller.root or (yield from IsFolder(turn.root))
    return turn.root if stayed else caller.root
