"""All that the guard needs to know. Reading it costs the same whatever the goal's history."""

from typing import NamedTuple

from turnkeep.core.budget.charging import charges_within
from turnkeep.core.budget.records import Charge
from turnkeep.core.caller import Caller
from turnkeep.core.goal.records import Revision, Standing, current_revision
from turnkeep.core.goal.spec import Terms
from turnkeep.core.hold.records import Hold
from turnkeep.core.ledger.books import read_head, retaking
from turnkeep.core.ledger.effects import Consistently, Read, Scan
from turnkeep.core.ledger.head import Head
from turnkeep.core.ledger.port import Span
from turnkeep.core.program import Steps
from turnkeep.core.todo.records import Ready, outcome_work
from turnkeep.core.turn.records import Lease, Seat
from turnkeep.core.work.clock import Now
from turnkeep.core.work.machine import IsFolder
from turnkeep.core.work.tree import Fingerprint
from turnkeep.core.workers.records import Worker

HORIZON = 5
"""How many entries of a list that grows are shown."""


class Summary(NamedTuple):
    agent: str
    now: float
    head: Head
    revision: Revision
    standings: dict[str, Standing]
    leases: list[Lease]
    holds: dict[str, Hold]
    ready: list[str]
    """The best ready todos: enough to get past all that are taken or held."""
    charges: list[Charge]
    """Those within the window."""
    seat: Seat | None
    tree: str | None
    """The fingerprint, when it has been taken."""
    worker: Worker | None = None
    unmerged: bool = False
    """Whether the caller's tree lacks work on the goal's branch. `tree` is then the branch's."""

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
        """The outcomes that failed their last check, as names of work."""
        standings = (self.standings.get(outcome.id) for outcome in self.terms.outcomes)
        return [outcome_work(each.outcome) for each in standings if each and not each.passing]

    @property
    def active_holds(self) -> dict[str, Hold]:
        return {work: hold for work, hold in self.holds.items() if not hold.is_over(self.now)}


def summarise(head: Head, agent: str, now: float, tree: str | None) -> Steps[Summary]:
    revision = yield from current_revision(head)
    leases = yield from Scan(Lease)
    holds = yield from Scan(Hold)
    ready = yield from Scan(Ready, Span(limit=len(leases) + len(holds) + HORIZON + 1))
    return Summary(
        agent,
        now,
        head,
        revision,
        {standing.outcome: standing for standing in (yield from Scan(Standing))},
        leases,
        {hold.work: hold for hold in holds},
        [entry.todo for entry in ready],
        (yield from charges_within(revision.terms.budget.window, now)),
        (yield from Read(Seat, agent)),
        tree,
        (yield from Read(Worker, agent)) if head.branch else None,
    )


def read_summary(agent: str, tree: str | None = None) -> Steps[Summary]:
    head = yield from read_head()
    return (yield from summarise(head, agent, head.time((yield from Now()).wall), tree))


def glance(caller: Caller, tree: str | None = None) -> Steps[Summary]:
    return retaking(lambda: Consistently(read_summary(caller.agent, tree)))


def look(caller: Caller, tree: str | None = None) -> Steps[Summary]:
    """The summary, with the tree's fingerprint where the guard will ask for it."""
    summary = yield from glance(caller, tree)
    if (branch := summary.head.branch) and not summary.worker:
        from turnkeep.core.workers.unmerged import is_unmerged

        if not (yield from IsFolder(caller.root)) or (yield from is_unmerged(caller, branch)):
            return summary._replace(
                tree=None if summary.open_todos else branch["tree"], unmerged=True
            )
    if tree is None and not summary.open_todos and (yield from IsFolder(caller.root)):
        return summary._replace(tree=(yield from Fingerprint(caller.root)))
    return summary
