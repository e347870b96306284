"""The export format: JSON Lines with a header, rows, files, checkpoints and a checksum.

The checksum is of the lines' values, so a changed layout or line end does not spoil an export.
"""

import re
from base64 import b64decode, b64encode
from codecs import BOM_UTF8
from hashlib import sha256
from typing import Any, NamedTuple, TypeAlias, TypedDict

import orjson

from turnkeep.core.admin.storage.files import SHELVES
from turnkeep.core.base.problem import BadInput, Damaged
from turnkeep.core.model.ids import require_goal_id
from turnkeep.core.model.record import Record, from_row, to_row
from turnkeep.core.model.tables import KINDS
from turnkeep.core.ports.storage import STANDARD_STREAM
from turnkeep.core.ports.store import FileId

FORMAT = 2
"""Goes up with the stores' own. Rows of an earlier one must still be read here."""

_KINDS = {kind.table: kind for kind in KINDS}
_FILE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,199}")


class StoredFile(NamedTuple):
    file: FileId
    content: bytes


class CheckpointsPiece(NamedTuple):
    """An empty one is the last."""

    start: int
    content: bytes


Item: TypeAlias = Record | StoredFile | CheckpointsPiece


class ExportEnd(TypedDict):
    end: str
    rows: int
    files: int


class Tally:
    """What the last line says of all those before it."""

    def __init__(self) -> None:
        self.rows = self.files = 0
        self._hash = sha256()

    def add(self, entry: dict[str, Any]) -> None:
        self.rows += "row" in entry
        self.files += "shelf" in entry
        self._hash.update(
            orjson.dumps(entry, option=orjson.OPT_SORT_KEYS | orjson.OPT_APPEND_NEWLINE)
        )

    def end(self) -> ExportEnd:
        return {"end": f"sha256:{self._hash.hexdigest()}", "rows": self.rows, "files": self.files}


class Encoder:
    def __init__(self, goal: str) -> None:
        self.tally = Tally()
        self.pending = bytearray()
        self._add({"turnkeep_export": FORMAT, "goal": goal})

    def add_record(self, record: Record) -> None:
        self._add({"table": record.table, "row": to_row(record)})

    def add_file(self, file: FileId, content: bytes) -> None:
        try:
            body = {"text": content.decode()}
        except UnicodeDecodeError:
            body = {"base64": b64encode(content).decode()}
        self._add(file._asdict() | body)

    def add_checkpoints(self, start: int, piece: bytes) -> None:
        self._add({"checkpoints": b64encode(piece).decode(), "start": start})

    def end(self) -> None:
        self.pending += orjson.dumps(self.tally.end(), option=orjson.OPT_APPEND_NEWLINE)

    def take(self) -> bytes:
        content, self.pending = bytes(self.pending), bytearray()
        return content

    def _add(self, entry: dict[str, Any]) -> None:
        self.tally.add(entry)
        self.pending += orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE)


class Decoder:
    def __init__(self, path: str) -> None:
        self.goal = ""
        self.tally = Tally()
        self._path = path
        self._number = 0
        self._ended = False

    def read(self, line: bytes) -> Item | None:
        self._number += 1
        if not (line := line.removeprefix(BOM_UTF8).strip()):
            return None
        try:
            return self._entry(orjson.loads(line))
        except orjson.JSONDecodeError:
            raise self._bad(f"line {self._number} is cut short, or is not JSON in UTF-8") from None
        except orjson.JSONEncodeError:
            raise self._bad(f"line {self._number} is nested too deeply") from None

    def require_end(self) -> None:
        if not self._ended:
            raise self._bad(
                f"it is cut short after line {self._number}" if self.goal else "it is empty"
            )

    def _entry(self, entry: Any) -> Item | None:
        if self._ended:
            raise self._bad(f"line {self._number} comes after its end")
        if not self.goal:
            self._header(entry)
            self.tally.add(entry)
            return None
        if isinstance(entry, dict) and "end" in entry:
            if entry != self.tally.end():
                raise self._bad(f"the lines before line {self._number} do not match its checksum")
            self._ended = True
            return None
        try:
            self.tally.add(entry)
            return _item(entry)
        except (Damaged, KeyError, TypeError, ValueError):
            raise self._bad(f"line {self._number} is no valid record or file") from None

    def _header(self, entry: Any) -> None:
        match entry:
            case {"turnkeep_export": int(found)} if found > FORMAT:
                raise BadInput(
                    "newer_format",
                    f"{self._path} has format {found}, and this turnkeep reads up to {FORMAT}.",
                    "Upgrade turnkeep.",
                )
            case {"turnkeep_export": int(found), "goal": str(goal)} if found > 0:
                self.goal = require_goal_id(goal)
            case _:
                raise self._bad(f"line {self._number} is not an export's header")

    def _bad(self, cause: str) -> BadInput:
        source = "Standard input" if self._path == STANDARD_STREAM else self._path
        return BadInput(
            "bad_export",
            f"{source} is not a whole export: {cause}.",
            "Nothing was imported. Use a file just as it was exported.",
        )


def _item(entry: Any) -> Item:
    match entry:
        case {"table": str(table), "row": dict(row)}:
            return from_row(_KINDS[table], row)
        case {"shelf": shelf, "name": str(name)} if shelf in SHELVES and _FILE_NAME.fullmatch(name):
            text = entry.get("text")
            content = text.encode() if isinstance(text, str) else b64decode(entry["base64"])
            return StoredFile(FileId(shelf, name), content)
        case {"checkpoints": str(piece), "start": int(start)} if 0 <= start < 2**50:
            return CheckpointsPiece(start, b64decode(piece))
    raise ValueError(entry)
