"""What a later process needs in order to end a call of the host, and to learn what came of it.

The file is a line of JSON for each change, so that a kill can tear only the latest.
"""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from turnkeep.adapters.home import make_private_folder
from turnkeep.core.ports.host import Allowance, Ending, HostNews, Tokens


class CallRecord(NamedTuple):
    host: str
    mark: str
    scratch: str
    """A private folder for the files that pass between us and the host."""
    memo: Mapping[str, Any]
    """What the driver noted before the start."""
    leader: int | None = None
    birth: str | None = None
    news: HostNews = HostNews()


def note(path: Path, **fields: object) -> None:
    """Add fields of a `CallRecord` to its file."""
    make_private_folder(path.parent)
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "wb") as file:
        file.write(b"\n" + orjson.dumps(fields, default=_plain))


def recall(path: Path) -> CallRecord | None:
    """None when the call never got as far as its record, and so never started."""
    fields: dict[str, Any] = {}
    with suppress(FileNotFoundError, NotADirectoryError), path.open("rb") as file:
        for line in file:
            with suppress(orjson.JSONDecodeError):
                fields |= orjson.loads(line)
    if "mark" not in fields:
        return None
    if "news" in fields:
        fields["news"] = _news(**fields["news"])
    return CallRecord(**fields)


def _plain(value: Any) -> object:
    if isinstance(value, bytes):
        return value.decode("latin-1")  # Maps every byte to a character, and back.
    return value._asdict()


def _news(**plain: Any) -> HostNews:
    news = HostNews(**plain)
    return news._replace(
        tokens=plain["tokens"] and Tokens(**plain["tokens"]),
        allowances=tuple(Allowance(**each) for each in plain["allowances"]),
        denied=tuple(news.denied),
        lines=tuple(news.lines),
        ending=plain["ending"] and _ending(**plain["ending"]),
    )


def _ending(report: str | None, **plain: Any) -> Ending:
    return Ending(report=None if report is None else report.encode("latin-1"), **plain)
