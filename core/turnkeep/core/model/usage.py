"""Usage in the ledger: what was spent, by turn and by time."""

from attrs import Factory

from turnkeep.core.base.value import frozen
from turnkeep.core.model.ids import turn_key
from turnkeep.core.model.record import Record, ordinal


@frozen
class TurnUsage(Record):
    """A turn's usage. Each source gives a running total, so to record one twice changes nothing."""

    table = "usage"

    turn: str
    sources: dict[str, dict[str, int]] = Factory(dict)
    hosts: dict[str, dict[str, int]] | None = None
    """Each host's share under `run`, with the turn itself if the host worked in it."""

    @property
    def key(self) -> str:
        return turn_key(self.turn)


@frozen
class Charge(Record):
    """All that was spent within one minute, as of the last time `at` which something was."""

    table = "charges"

    at: float
    usage: dict[str, int]

    @property
    def key(self) -> str:
        return minute_key(self.at)


def minute_key(at: float) -> str:
    return ordinal(max(0, int(at // 60)))
