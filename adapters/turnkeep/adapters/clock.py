"""The machine's own clocks."""

import time
from datetime import tzinfo

from turnkeep.core.ports.clock import Instant


class SystemClock:
    def now(self) -> Instant:
        # On both Linux and macOS, the monotonic clock stands still while the machine sleeps.
        return Instant(wall=time.time(), awake=time.monotonic())

    def zone(self) -> tzinfo:
        """The zone with its rules: `datetime.astimezone()` would give only today's offset."""
        from dateutil.tz import tzlocal

        return tzlocal()

    def sleep(self, seconds: float) -> None:
        time.sleep(max(seconds, 0))
