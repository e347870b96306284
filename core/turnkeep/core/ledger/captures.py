"""Captures: each turn's decision, as it was saved before any host started."""

from typing import NamedTuple

import orjson

from turnkeep.core.base.documents import Document, decode, digest, signature
from turnkeep.core.base.problem import BadInput, Damaged
from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.lookups import require
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.turns import Lease, Turn
from turnkeep.core.ports.ledger import ReadPage
from turnkeep.core.ports.store import FileId


class Capture(NamedTuple):
    document: Document
    content: bytes
    """As stored, which may be in another layout than the one that was written."""


def capture_file(turn: str) -> FileId:
    return FileId("captures", f"{turn}.json")


def load_capture(caller: Caller, turn: Turn) -> Steps[Capture]:
    """The original. There is never a substitute for one that is missing or altered."""
    content = yield from ReadPage(capture_file(turn.turn))
    if content is not None and (document := values_if_signed(content, turn.signature)):
        return Capture(document, content)
    fault = "missing" if content is None else "altered"
    abandon = caller._replace(agent=turn.agent).agent_command(
        "done", "--turn", turn.turn, "--result", "abandoned"
    )
    raise Damaged(
        f"capture_{fault}",
        f"The capture of turn {turn.turn} is {fault}.",
        f"Put the original back, or close the turn if it is open: {abandon}",
    )


def values_if_signed(content: bytes, signed: str) -> Document | None:
    try:
        untouched = digest(content) == signed
        document: Document = orjson.loads(content) if untouched else decode(content)
    except BadInput:
        return None
    return document if untouched or signature(document) == signed else None


class OpenTurn(NamedTuple):
    turn: Turn
    lease: Lease
    capture: Capture
    resumed: bool


def reopen(caller: Caller, lease: Lease) -> Steps[OpenTurn]:
    turn = yield from require(Turn, lease.key)
    return OpenTurn(turn, lease, (yield from load_capture(caller, turn)), resumed=True)
