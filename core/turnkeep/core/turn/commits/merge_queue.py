"""One turn's place in the merge queue: taking it, keeping it alive, and waiting in it."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

from attrs import evolve

from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.leases import open_lease, renew
from turnkeep.core.ledger.lookups import read_head
from turnkeep.core.ledger.transaction import Transaction, record_clock_change, transact
from turnkeep.core.model.turns import Lease, Place, QueuedWork
from turnkeep.core.ports.branches import Project, ReadTip, TreeOf
from turnkeep.core.ports.clock import Now, Sleep
from turnkeep.core.ports.ledger import Scan, Write
from turnkeep.core.rules.commits import merge_queue as rules
from turnkeep.core.rules.commits.merge_queue import Queued


class QueuedTurn:
    def __init__(self, turn: str, project: Project, machine: str) -> None:
        self._turn, self._project = turn, project
        self.place = Place(
            number=0,
            machine=machine,
            closes=None,
            state="checking",
            base=None,
            tree=None,
            alive_until=0,
        )
        self.ahead: list[Queued] = []
        self.is_outdated = False
        """Whether the turn is closed, or will not join on top of its present base."""
        self._todos: dict[str, int] = {}
        """The goal's counts when `ahead` was read, so that no turn is in both."""
        self._on_tip = False
        self._signed_at = 0.0

    @property
    def joining(self) -> list[Queued]:
        return rules.expected_to_join(self.ahead)

    def foreseen(self, lease: Lease) -> frozenset[str]:
        return rules.foreseen_outcomes([*self.joining, Queued(lease, self.place)], self._todos)

    def line_up(self) -> Steps[None]:
        """Take a place, or begin again in it, and wait until the turns ahead are merged."""
        self.is_outdated = False
        yield from self.update_place(state="checking", base=None, tree=None)
        yield from self.wait(lambda: rules.is_settled(self.joining))
        self._on_tip = not self.joining

    def update_place(
        self, silence: float = rules.SILENCE_SECONDS, work: QueuedWork | None = None, **news: Any
    ) -> Steps[None]:
        """Each time is a sign of life, and renews the lease."""
        self.place = cast(Place, self.place | news)
        if place := (yield from transact(partial(self._store, silence, work))):
            self.place, self._signed_at = place, place["alive_until"] - silence
        else:
            self.is_outdated = True

    def wait(self, until: Callable[[], bool]) -> Steps[float]:
        """Until `until` holds, or the turn is outdated. Returns the seconds that this took."""
        began, waited = (yield from Now()).awake, 0.0
        while (yield from self.refresh()) and not until():
            yield from Sleep(rules.poll_after(waited))
            waited = (yield from Now()).awake - began
        return waited

    def refresh(self) -> Steps[bool]:
        """See who is ahead now. False once it is outdated."""
        if self.is_outdated:
            return False
        head, wall = (yield from read_head()), (yield from Now()).wall
        yield from record_clock_change(head, wall)
        now, self._todos = head.time(wall), head.todos
        self.ahead = rules.ahead_of(self.place["number"], (yield from Scan(Lease)), now)
        if now >= self._signed_at + rules.SIGN_OF_LIFE_SECONDS:
            yield from self.update_place()
        if (base := self.place["base"]) and (expected := (yield from self._expected_base())):
            self.is_outdated |= expected != base
        return not self.is_outdated

    def _expected_base(self) -> Steps[str | None]:
        """The tree that this turn would now join on top of. None where that cannot have changed."""
        was_on_tip, self._on_tip = self._on_tip, not self.joining
        if self.joining:
            return self.joining[-1].place["tree"]
        if was_on_tip or not (self.ahead or self.place["state"] == "checking"):
            return None  # At the head, the tip is read anyway.
        return (yield from TreeOf(self._project.root, (yield from ReadTip(self._project))))

    def _store(
        self, silence: float, work: QueuedWork | None, txn: Transaction
    ) -> Steps[Place | None]:
        if (lease := (yield from open_lease(self._turn))) is None:
            return None
        number = self.place["number"] or rules.number_for(lease, (yield from Scan(Lease)), txn.now)
        place = self.place | {"number": number, "alive_until": txn.now + silence}
        yield from renew(txn, evolve(lease, place=place), lease.granted)
        if work is not None:
            yield from Write(put=[work])
        return place
