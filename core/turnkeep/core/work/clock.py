"""Time, as programs ask for it."""

from datetime import tzinfo
from typing import NamedTuple, Protocol

from turnkeep.core.program import Effect
from turnkeep.core.value import frozen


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
class Now(Effect[Instant]):
    pass


@frozen
class LocalZone(Effect[tzinfo]):
    pass


@frozen
class Sleep(Effect[None]):
    changes = True
    seconds: float
