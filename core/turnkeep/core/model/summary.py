"""The summary: all that the guard needs to know of a goal."""

from typing import NamedTuple

from turnkeep.core.model.agents import AgentState, Worker
from turnkeep.core.model.blockers import Blocker
from turnkeep.core.model.goal import Terms
from turnkeep.core.model.head import Head, Revision
from turnkeep.core.model.outcomes import OutcomeState
from turnkeep.core.model.reviews import Review
from turnkeep.core.model.todos import outcome_work
from turnkeep.core.model.turns import Lease
from turnkeep.core.model.usage import Charge

HORIZON = 5
"""How many entries of a list that grows are shown."""


class Summary(NamedTuple):
    agent: str
    now: float
    head: Head
    revision: Revision
    outcomes: dict[str, OutcomeState]
    leases: list[Lease]
    blockers: dict[str, Blocker]
    ready: list[str]
    """The best ready todos: enough to get past all that are taken or held."""
    charges: list[Charge]
    """Those within the window."""
    agent_state: AgentState | None
    tree: str | None
    """The fingerprint, when it has been taken."""
    worker: Worker | None = None
    unmerged: bool = False
    """Whether the caller's tree lacks work on the goal's branch. `tree` is then the branch's."""
    review: Review | None = None
    """Of the tree that was last verified, at this revision."""
    wants_review: bool = False

    @property
    def terms(self) -> Terms:
        return self.revision.terms

    @property
    def open_todos(self) -> int:
        return self.head.todos.get("open", 0)

    @property
    def open_turns(self) -> list[Lease]:
        return [lease for lease in self.leases if not lease.written_back]

    @property
    def live_turns(self) -> list[Lease]:
        return [lease for lease in self.open_turns if lease.expires_at > self.now]

    @property
    def own_turn(self) -> Lease | None:
        return next((lease for lease in self.open_turns if lease.agent == self.agent), None)

    @property
    def failing(self) -> list[str]:
        """The work on outcomes that failed their last check, or have unseen requirements."""
        failed = {each.outcome for each in self.outcomes.values() if not each.passing}
        due = failed.union(self.head.unseen or ())
        return [outcome_work(outcome.id) for outcome in self.terms.outcomes if outcome.id in due]

    @property
    def active_blockers(self) -> dict[str, Blocker]:
        return {work: hold for work, hold in self.blockers.items() if not hold.is_over(self.now)}
