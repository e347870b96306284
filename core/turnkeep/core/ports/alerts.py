"""The alerts' port. A URL holds secrets, so beyond this port it is known only by a name."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from attrs import field

from turnkeep.core.base.commands import Text
from turnkeep.core.base.program import Action, Query
from turnkeep.core.base.value import frozen


class Route(NamedTuple):
    name: str
    stored: bool
    """Otherwise it is from the environment."""


@frozen
class ListRoutes(Query[list[Route]]):
    pass


@frozen
class RouteFault(Query[str | None]):
    """Why nothing could be sent by it, as far as can be told without sending."""

    route: str


@frozen
class StoreRoutes(Action[None]):
    """Keep all of these, or refuse all if one is unusable."""

    urls: Sequence[str] = field(repr=False)


@frozen
class ForgetRoute(Action[None]):
    route: str


@frozen
class SendAlert(Action[str | None]):
    """The answer says why it failed, in words that quote nothing of the URL."""

    route: str
    title: str
    body: Text


class Alerts(Protocol):
    def routes(self) -> list[Route]: ...

    def fault(self, route: str) -> str | None: ...

    def store(self, urls: Sequence[str]) -> None: ...

    def forget(self, route: str) -> None: ...

    def send(self, alert: SendAlert) -> str | None: ...
