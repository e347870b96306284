"""The clock's port."""

from datetime import tzinfo
from typing import NamedTuple, Protocol

from turnkeep.core.base.program import Action, Query
from turnkeep.core.base.value import frozen


class Instant(NamedTuple):
    wall: float
    """Seconds since the epoch. It may jump either way."""
    awake: float
    """Seconds that the machine has been awake. Only differences within one boot mean anything."""


class Clock(Protocol):
    def now(self) -> Instant: ...

    def zone(self) -> tzinfo: ...

    def sleep(self, seconds: float) -> None: ...


@frozen
class Now(Query[Instant]):
    quick = True


@frozen
class LocalZone(Query[tzinfo]):
    quick = True


@frozen
class Sleep(Action[None]):
    seconds: float
