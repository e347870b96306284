"""The effects that show and combine changes. The checkpoints' port performs them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

from turnkeep.core.base.program import Query
from turnkeep.core.base.value import frozen

Entry: TypeAlias = str | None
"""Names a file's content and mode. None where there is no file."""


class Patch(NamedTuple):
    text: str
    cut: bool


@frozen
class ListCheckpoints(Query[dict[str, dict[str, float]]]):
    """Each owner's checkpoints, with the time at which each was last kept."""


@frozen
class FindMissing(Query[set[str]]):
    """Those of the checkpoints that this machine does not hold."""

    checkpoints: Sequence[str]


@frozen
class ReadPatch(Query[Patch]):
    before: str
    after: str
    max_bytes: int
    paths: Sequence[str] = ()
    """Only these, if any are given."""


@frozen
class ReadDifferences(Query[dict[str, tuple[Entry, Entry]]]):
    """Each path that differs, with its entry on either side."""

    before: str
    after: str


@frozen
class MergeFile(Query[str | None]):
    """The entry with both sides' changes to `base`. None if they overlap."""

    base: str
    ours: str
    theirs: str


@frozen
class AmendCheckpoint(Query[str]):
    """A checkpoint like this one but for `entries`. A dry run's is thrown away afterwards."""

    checkpoint: str
    entries: Mapping[str, Entry]
    owner: str
