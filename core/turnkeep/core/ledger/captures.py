"""Captures: each turn's decision, as it was saved before any host started."""

from contextlib import suppress
from typing import Literal, NamedTuple, TypeAlias

import orjson
from returns.result import Failure, Result, Success

from turnkeep.core.base.commands import phrase
from turnkeep.core.base.documents import decode, digest, signature
from turnkeep.core.base.problem import BadInput, Damaged
from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.lookups import require
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.decision import Decision
from turnkeep.core.model.turns import Lease, Turn
from turnkeep.core.ports.ledger import ReadPage
from turnkeep.core.ports.store import FileId

CaptureFault: TypeAlias = Literal["missing", "altered"]


class Capture(NamedTuple):
    document: Decision
    content: bytes
    """As stored, which may be in another layout than the one that was written."""


def capture_file(turn: str) -> FileId:
    return FileId("captures", f"{turn}.json")


def load_capture(caller: Caller, turn: Turn) -> Steps[Capture]:
    """The original. There is never a substitute for one that is missing or altered."""
    read = yield from read_capture(turn)
    if capture := read.value_or(None):
        return capture
    fault = read.failure()
    abandon = caller._replace(agent=turn.agent).agent_command(
        "done", turn=turn.turn, result="abandoned"
    )
    raise Damaged(
        f"capture_{fault}",
        f"The capture of turn {turn.turn} is {fault}.",
        phrase("Put the original back, or close the turn if it is open: {}", abandon),
    )


def read_capture(turn: Turn) -> Steps[Result[Capture, CaptureFault]]:
    content = yield from ReadPage(capture_file(turn.turn))
    if content is None:
        return Failure("missing")
    if digest(content) == turn.signature:
        return Success(Capture(orjson.loads(content), content))
    with suppress(BadInput):  # It may only be laid out in another way.
        if signature(document := decode(content)) == turn.signature:
            return Success(Capture(document, content))
    return Failure("altered")


def decision_of(turn: Turn) -> Steps[Decision | None]:
    """None where its capture is missing, altered or collected."""
    return (yield from read_capture(turn)).map(lambda capture: capture.document).value_or(None)


class OpenTurn(NamedTuple):
    turn: Turn
    lease: Lease
    capture: Capture
    resumed: bool


def reopen(caller: Caller, lease: Lease) -> Steps[OpenTurn]:
    turn = yield from require(Turn, lease.key)
    return OpenTurn(turn, lease, (yield from load_capture(caller, turn)), resumed=True)
