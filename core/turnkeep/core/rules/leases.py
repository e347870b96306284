"""Leases: how long one lasts, what its time costs, and when its holder loses it.

A lease is renewed by `run`, and by its holder's `next` and `done`. Expiry alone loses nothing,
since a laptop may only be asleep. The holder is fenced when another agent takes the work over.
"""

from collections.abc import Iterable

from attrs import evolve

from turnkeep.core.model.summary import Summary
from turnkeep.core.model.turns import Lease


def renewed(lease: Lease, now: float, awake: float, seconds: float, *, working: bool) -> Lease:
    """A holder that went away is charged up to its expiry, and a wait is not charged."""
    elapsed = 0.0 if lease.awake is None else min(max(0.0, awake - lease.awake), lease.granted)
    return evolve(
        lease,
        expires_at=now + seconds,
        granted=seconds,
        awake=awake if working else None,
        milliseconds=lease.milliseconds + round(elapsed * 1000),
    )


def first_to_take(summary: Summary, work: Iterable[str]) -> str | None:
    """None that a live lease holds. Work whose lease has expired comes last."""
    live = {lease.todo for lease in summary.live_turns}
    held = {lease.todo for lease in summary.open_turns}
    return min((each for each in work if each not in live), key=held.__contains__, default=None)


def merging_holder(summary: Summary, work: str | None) -> Lease | None:
    """Another's lease on this work, if its holder may yet move the branch. It is fenced first."""
    others = (lease for lease in summary.open_turns if lease.agent != summary.agent)
    return next((lease for lease in others if lease.todo == work and lease.merging), None)
