"""What the agents changed in the tree, as pairs of checkpoints."""

from typing import Literal, NotRequired, TypedDict

from attrs import frozen

from turnkeep.core.model.ids import turn_key
from turnkeep.core.model.record import Record, ordinal


class FileChange(TypedDict):
    path: str
    change: Literal["added", "changed", "deleted", "renamed"]
    old_path: NotRequired[str]


@frozen
class TreeChange(Record):
    """One stretch of an agent's work. What people, checks and merges change lies between these."""

    table = "changes"

    turn: str
    number: int
    before: str
    after: str
    counts: dict[str, int]
    """Of files, by how they changed."""

    @property
    def key(self) -> str:
        return f"{turn_key(self.turn)}.{ordinal(self.number)}"
