"""Sending a turn: whole or as a delta, with a record of what was sent."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from attrs import evolve

from turnkeep.core.base.documents import Document, digest, encode
from turnkeep.core.base.program import Steps
from turnkeep.core.delivery.brief import brief_of
from turnkeep.core.delivery.prose import brief_text
from turnkeep.core.ledger.captures import OpenTurn, capture_file, values_if_signed
from turnkeep.core.model.deliveries import Baseline, Delivery, Form, Recipient
from turnkeep.core.model.ids import turn_key
from turnkeep.core.model.record import Record
from turnkeep.core.model.turns import Turn
from turnkeep.core.ports.ledger import Read, ReadPage
from turnkeep.core.rules import baselines
from turnkeep.core.rules.switches import Switches


class TurnDocument(NamedTuple):
    value: Document
    """The brief, or the capture itself."""
    content: bytes
    digest: str
    is_prose: bool


def turn_document(capture: Document, progressive: bool, form: Form) -> TurnDocument:
    value = brief_of(capture) if progressive else capture
    is_prose = progressive and form != "json"
    content = f"{brief_text(value)}\n".encode() if is_prose else encode(value)
    return TurnDocument(value, content, digest(content), is_prose)


def document_named(capture: Document, name: str) -> TurnDocument | None:
    kinds: tuple[tuple[bool, Form], ...] = ((True, "json"), (True, "text"), (False, "json"))
    editions = (turn_document(capture, *kind) for kind in kinds)
    return next((each for each in editions if each.digest == name), None)


class Destination(NamedTuple):
    """Whom a turn is delivered to, and how."""

    form: Form
    switches: Switches
    reader: str | None = None
    have: str | None = None
    """The digest of a document that the caller says it holds."""


class Held(NamedTuple):
    turn: str
    edition: TurnDocument


class Composed(NamedTuple):
    output: bytes
    is_delta: bool = False
    is_paged: bool = False


Compose: TypeAlias = Callable[[TurnDocument, Held | None], Composed]
"""Writes the answer, given the document and what its reader holds."""


class Outgoing(NamedTuple):
    """What an agent is sent of a turn, and the records that say so."""

    output: bytes
    records: Sequence[Record]


def deliver(
    opened: OpenTurn, address: Destination, now: float, compose: Compose
) -> Steps[Outgoing]:
    """Only reads. The parcel's records belong in the transaction that hands the turn over."""
    turn, form, switches = opened.turn, address.form, address.switches
    stored = yield from Read(Recipient, turn.agent)
    recipient = baselines.in_mode(stored or Recipient(turn.agent), switches.mode)
    last = baselines.baseline_of(recipient, address.reader)
    known = last if last and baselines.is_held(last, form, now) else None
    new = turn_document(opened.capture.document, switches.sends_brief, form)
    held = (yield from _held(opened, address, recipient, known)) if switches.sends_deltas else None
    output, is_delta, is_paged = compose(new, held)

    number = recipient.deliveries + 1
    others = [each for each in recipient.documents if each[0] != new.digest]
    documents = (*others, (new.digest, turn.turn))[-baselines.REMEMBERED :]
    recipient = evolve(recipient, deliveries=number, documents=documents)
    if address.reader is not None:
        # A delta against what a harness keeps says nothing of what the model holds.
        on_trust = is_delta and address.have is not None
        baseline = Baseline(
            reader=address.reader,
            turn=turn.turn,
            form=form,
            digest=new.digest,
            held=False,
            awaited=None if on_trust else number,
            seen=[],
            whole_at=known["whole_at"] if is_delta and known else now,
            subagents=last["subagents"] if last else [],
        )
        recipient = baselines.keeping(recipient, baseline)
    delivery = Delivery(
        turn.turn,
        number,
        now,
        form,
        switches.sends_brief,
        "delta" if is_delta else "full",
        new.digest,
        is_paged,
        len(output),
        output.decode(),
    )
    return Outgoing(output, (delivery, recipient))


def _held(
    opened: OpenTurn, address: Destination, recipient: Recipient, known: Baseline | None
) -> Steps[Held | None]:
    if address.have is not None:
        digest, name = address.have, dict(recipient.documents).get(address.have)
    elif known is not None:
        digest, name = known["digest"], known["turn"]
    else:
        return None
    if name is None:
        return None
    same_turn = name == opened.turn.turn
    if not (capture := opened.capture.document if same_turn else (yield from capture_of(name))):
        return None
    old = turn_document(capture, address.switches.sends_brief, address.form)
    return Held(name, old) if old.digest == digest else None


def capture_of(name: str) -> Steps[Document | None]:
    """None where it is missing or altered, which only costs a baseline."""
    turn = yield from Read(Turn, turn_key(name))
    content = yield from ReadPage(capture_file(name))
    return values_if_signed(content, turn.signature) if turn and content else None
