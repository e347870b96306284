"""A clock that moves only when it is told to."""

from collections.abc import Callable
from datetime import UTC, tzinfo

from turnkeep.core.ports.clock import Instant


class FakeClock:
    def __init__(self) -> None:
        self.wall = 1_800_000_000.0
        self.awake = 0.0
        self.on_sleep: Callable[[], object] = lambda: None
        """What the rest of the world does while a program sleeps."""

    def now(self) -> Instant:
        return Instant(self.wall, self.awake)

    def zone(self) -> tzinfo:
        return UTC

    def sleep(self, seconds: float) -> None:
        self.advance(seconds)
        self.on_sleep()

    def advance(self, seconds: float) -> None:
        self.wall += seconds
        self.awake += seconds
