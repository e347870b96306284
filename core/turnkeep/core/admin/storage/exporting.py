"""`store export`: the whole goal as it was at one moment, written out as it is read."""

from functools import partial
from typing import NamedTuple

from turnkeep.core.admin.doctor import Diagnosis, audit_records
from turnkeep.core.admin.storage.export_format import Encoder
from turnkeep.core.admin.storage.files import SHELVES, owner_of, visit_files
from turnkeep.core.base.commands import phrase
from turnkeep.core.base.problem import Damaged, Refused
from turnkeep.core.base.program import Steps, program
from turnkeep.core.ledger.lookups import read_head
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.head import Head
from turnkeep.core.model.tables import KINDS
from turnkeep.core.ports.ledger import Consistently, ReadPage, Scan
from turnkeep.core.ports.storage import AppendToStream, FinishStream, PackCheckpoints, StartStream
from turnkeep.core.ports.store import FileId, Span

_ROWS_AT_ONCE = 250
_BYTES_AT_ONCE = 256 * 1024


class Exported(NamedTuple):
    goal: str
    turns: int
    rows: int
    files: int


@program
def export_goal(caller: Caller, path: str, replace: bool = False) -> Steps[Exported]:
    """Only a sound goal gets the last line, so a bad backup shows when it is made."""
    encoder = Encoder(caller.goal)
    yield from StartStream(path, replace)
    head, found = yield from Consistently(_write(caller, encoder))
    if found.damage and (yield from read_head()).collected_through != head.collected_through:
        raise Refused(
            "collected_meanwhile",
            "`store gc` removed files while they were being exported.",
            "Run the same command again.",
        )
    if found.damage:
        raise Damaged(
            "ledger_damaged",
            f"The goal is damaged, and was not exported. {found.damage[0]}",
            phrase(
                "See `{}`. `store gc` writes off settled turns' captures.", caller.command("doctor")
            ),
        )
    yield from _write_checkpoints(encoder)
    encoder.end()
    yield from AppendToStream(encoder.take())
    yield from FinishStream()
    return Exported(caller.goal, head.turns, encoder.tally.rows, encoder.tally.files)


def _write(caller: Caller, encoder: Encoder) -> Steps[tuple[Head, Diagnosis]]:
    head = yield from read_head()
    for kind in KINDS:
        after = None
        while records := (yield from Scan(kind, Span(after=after, limit=_ROWS_AT_ONCE))):
            for record in records:
                encoder.add_record(record)
            after = records[-1].key
            yield from _flush_if_full(encoder)
    for shelf in SHELVES:
        yield from visit_files(shelf, partial(_write_files, encoder))
    return head, (yield from audit_records(caller))


def _write_files(encoder: Encoder, files: list[FileId]) -> Steps[None]:
    """Files are outside the snapshot, so those of later turns are passed over."""
    for file in files:
        unowned = file.shelf == "captures" and not (yield from owner_of(file.name))
        if unowned or file.name.endswith(".partial"):
            continue
        if (content := (yield from ReadPage(file))) is not None:
            encoder.add_file(file, content)
            yield from _flush_if_full(encoder)


def _write_checkpoints(encoder: Encoder) -> Steps[None]:
    """They come after the rows, so they include all that the rows name."""
    start = 0
    while piece := (yield from PackCheckpoints(start)):
        encoder.add_checkpoints(start, piece)
        start += len(piece)
        yield from _flush_if_full(encoder)
    if start:
        encoder.add_checkpoints(start, b"")


def _flush_if_full(encoder: Encoder) -> Steps[None]:
    if len(encoder.pending) >= _BYTES_AT_ONCE:
        yield from AppendToStream(encoder.take())
