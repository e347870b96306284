"""`ledger.json`: the one file of a goal that changes."""

from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import orjson

from turnkeep.adapters import durable
from turnkeep.adapters.stores.failures import damaged, refuse_unknown_format
from turnkeep.adapters.stores.file.pages import Link, read_required
from turnkeep.core.model.record import Row

NAME = "ledger.json"


class Head(NamedTuple):
    format: int
    goal: str
    next_page: int
    retired: list[int]
    """Pages that only readers of an earlier head may need."""
    roots: dict[str, Link]
    recent: dict[str, dict[str, Row | None]]
    """The changes that the trees lack, by table and key. None is a deletion."""


def read(folder: Path, newest_format: int) -> Head:
    content = read_required(folder / NAME)
    try:
        fields = orjson.loads(content)
    except orjson.JSONDecodeError:
        fields = None
    if not isinstance(fields, dict):
        raise damaged(folder, f"{NAME} is not a JSON object")
    refuse_unknown_format(folder, fields.get("format"), newest_format)
    if content != _sealed(content.partition(b",")[2]):
        raise damaged(folder, f"{NAME} does not match its checksum")
    head = Head(*(fields[name] for name in Head._fields))
    if head.goal != folder.name:  # A copied folder, or a file system that ignores letter case.
        raise damaged(folder, f"it holds the goal {head.goal}")
    return head


def prepare(folder: Path, head: Head) -> Path:
    """Write the head durably under another name, for the holder of the write lock to rename."""
    draft = folder / f"{NAME}.partial"
    draft.unlink(missing_ok=True)
    content = orjson.dumps(head._asdict(), option=orjson.OPT_APPEND_NEWLINE)
    durable.write_new(draft, _sealed(content[1:]))
    return draft


def _sealed(members: bytes) -> bytes:
    return b'{"checksum":%d,%b' % (crc32(members), members)
