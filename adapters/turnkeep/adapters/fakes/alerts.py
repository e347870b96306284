"""Routes that keep what they are sent."""

from collections.abc import Sequence

from turnkeep.core.ports.alerts import Route, SendAlert
from turnkeep.core.rules.alerts import route_name


class FakeAlerts:
    def __init__(self) -> None:
        self.faults: dict[str, str | None] = {}
        """Each route, and why it fails."""
        self.sent: list[SendAlert] = []
        """Those that failed too."""

    def routes(self) -> list[Route]:
        return [Route(name, stored=True) for name in self.faults]

    def fault(self, route: str) -> str | None:
        return None

    def store(self, urls: Sequence[str]) -> None:
        self.faults |= dict.fromkeys(map(route_name, urls))

    def forget(self, route: str) -> None:
        del self.faults[route]

    def send(self, alert: SendAlert) -> str | None:
        self.sent.append(alert)
        return self.faults[alert.route]
