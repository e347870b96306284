"""What a role supplies to the turn: its host's prompt and tree, and how its report is judged."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import partial
from importlib import import_module
from typing import Literal

from returns.result import Success

from turnkeep.core.base.commands import phrase
from turnkeep.core.base.documents import JsonObject, digest
from turnkeep.core.base.problem import Refused
from turnkeep.core.base.program import Steps
from turnkeep.core.delivery.prose import last_attempt_text
from turnkeep.core.ledger.captures import OpenTurn
from turnkeep.core.ledger.leases import open_lease
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.model.deliveries import Delivery
from turnkeep.core.model.outcomes import Finding
from turnkeep.core.model.roles import role_of
from turnkeep.core.model.turns import Claim, Lease, Turn
from turnkeep.core.ports.copies import Copy, MakeCopy, RemoveCopy
from turnkeep.core.ports.ledger import Write
from turnkeep.core.rules.proof.checks import HOST
from turnkeep.core.turn.attempts import Assessment, Judged, Submission
from turnkeep.core.turn.commits.own_tree import Attempting, OwnTree
from turnkeep.core.turn.proof.check_runner import CheckRunner
from turnkeep.core.turn.writeback import TurnEnd


class RoleTurn(ABC):
    """Nothing that its host changes is the agent's work, so nothing is recorded or committed."""

    sees_history = True
    """Whether its copy has the project's commits."""

    def __init__(self, turn: Turn, root: str) -> None:
        self.turn = turn
        self.root = root

    @abstractmethod
    def prompt(self, opened: OpenTurn, copy: Copy, *, structured: bool) -> Steps[str]:
        """Before each call, outside any transaction. A failed attempt is added to it."""

    @abstractmethod
    def judge(self, submission: Submission, report: JsonObject) -> Steps[Assessment]:
        """The report has no null, and is otherwise not validated.

        The answer is `rejected`, or an assessment whose `then` stores what the role has made.
        """

    @abstractmethod
    def give_up(self, failure: Finding, txn: Transaction) -> Steps[None]:
        """The last attempt has failed. Something must keep the guard from asking again."""

    def copy(self, lease: Lease) -> Steps[Copy]:
        """Where the host works: the tree as the turn found it. Every call gets the same one."""
        assert lease.checkpoint is not None
        make = MakeCopy(
            self.root,
            lease.checkpoint,
            lease.turn,
            linked=True,
            history=self.sees_history,
            for_host=True,
        )
        return (yield from make)

    def remove_copy(self, lease: Lease) -> Steps[None]:
        if lease.calls:
            yield from RemoveCopy((yield from self.copy(lease)).root)

    def rejected(self, claim: Claim, failure: Finding) -> Assessment:
        end = TurnEnd("failed", claim, None, [failure], failure)
        return Assessment(end, then=partial(self.give_up, failure))


def role_turn(turn: Turn, root: str) -> RoleTurn:
    kind: type[RoleTurn] = import_module(f"{__package__}.{role_of(turn.todo)}").ROLE
    return kind(turn, root)


class RoleTree(OwnTree):
    """A role's report, judged in the place of work."""

    def __init__(
        self, role: RoleTurn, claim: Claim, usage: Mapping[str, int], runner: CheckRunner
    ) -> None:
        if claim.report is None and claim.fault is None and claim.result != "abandoned":
            raise Refused(
                "not_your_role",
                f"Turn {role.turn.turn} is for a host that turnkeep starts, and takes no claim.",
                phrase("Repeat the command that opened it, or close it with {result} abandoned."),
            )
        super().__init__(role.turn, role.root, claim, usage, runner)
        self._role = role

    def until_judged(self, attempt: Attempting) -> Steps[Judged]:
        lease, judged = (yield from open_lease(self.turn.turn)), None
        while judged is None:
            submission = yield from transact(self.submit)
            judged = (yield from attempt(submission)) if submission else Success(None)
        if lease and isinstance(judged, Success):
            yield from self._role.remove_copy(lease)
        return judged

    def check(self, submission: Submission) -> Steps[Assessment]:
        claim = submission.claim
        if claim.fault is not None:
            return self._role.rejected(claim, claim.fault)
        if claim.report is None:
            return Assessment(TurnEnd("abandoned", claim))
        return (yield from self._role.judge(submission, claim.report))

    def commits(self, submission: Submission) -> bool:
        return False


def send_prompt(prompt: str, lease: Lease, now: float) -> Steps[str]:
    """Within a transaction. A conversation whose report was judged has the prompt already."""
    holds = False
    if (failure := lease.failure) is not None:
        feedback = f"{last_attempt_text(failure)}\n\nPut that right, and report again in full.\n"
        unbroken = lease.conversation is not None and not (lease.retries or lease.restarts)
        holds = unbroken and failure["of"] != HOST
        prompt = feedback if holds else f"{prompt}\n{feedback}"
    sent = prompt.encode()
    how: Literal["full", "delta"] = "delta" if holds else "full"
    record = Delivery(
        lease.turn, lease.calls, now, "prompt", True, how, digest(sent), False, len(sent), prompt
    )
    yield from Write(put=[record])
    return prompt
