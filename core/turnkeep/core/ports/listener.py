"""The listener's port: whoever watches a run."""

from typing import Protocol

from turnkeep.core.base.documents import Document
from turnkeep.core.base.program import Query
from turnkeep.core.base.value import frozen


@frozen
class Announce(Query[None]):
    """An entry with an `event`. That of `progress` is fleeting: only a terminal shows it."""

    entry: Document


class Listener(Protocol):
    def hear(self, entry: Document) -> None: ...
