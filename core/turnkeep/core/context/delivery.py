"""Choosing between a whole document and a delta, and keeping the record of what was sent."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from attrs import evolve

from turnkeep.core.context import baselines
from turnkeep.core.context.document import Document
from turnkeep.core.context.editions import Edition, edition
from turnkeep.core.context.records import Baseline, Delivery, Form, Recipient
from turnkeep.core.context.switches import Switches
from turnkeep.core.ledger.effects import Read, ReadPage
from turnkeep.core.program import Steps
from turnkeep.core.turn.admission import OpenTurn, Parcel
from turnkeep.core.turn.capture import capture_file, values_if_signed
from turnkeep.core.turn.identity import turn_key
from turnkeep.core.turn.records import Turn


class Address(NamedTuple):
    """Whom a turn is delivered to, and how."""

    form: Form
    switches: Switches
    reader: str | None = None
    have: str | None = None
    """The digest of a document that the caller says it holds."""


class Held(NamedTuple):
    turn: str
    edition: Edition


class Composed(NamedTuple):
    output: bytes
    is_delta: bool = False
    is_paged: bool = False


Compose: TypeAlias = Callable[[Edition, Held | None], Composed]
"""Writes the answer, given the document and what its reader holds."""


def deliver(opened: OpenTurn, address: Address, now: float, compose: Compose) -> Steps[Parcel]:
    """Only reads. The parcel's records belong in the transaction that hands the turn over."""
    turn, form, switches = opened.turn, address.form, address.switches
    stored = yield from Read(Recipient, turn.agent)
    recipient = baselines.in_mode(stored or Recipient(turn.agent), switches.mode)
    last = baselines.baseline_of(recipient, address.reader)
    known = last if last and baselines.is_held(last, form, now) else None
    new = edition(opened.capture.document, switches.sends_brief, form)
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
    return Parcel(output, (delivery, recipient))


def _held(
    opened: OpenTurn, address: Address, recipient: Recipient, known: Baseline | None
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
    old = edition(capture, address.switches.sends_brief, address.form)
    return Held(name, old) if old.digest == digest else None


def capture_of(name: str) -> Steps[Document | None]:
    """None where it is missing or altered, which only costs a baseline."""
    turn = yield from Read(Turn, turn_key(name))
    content = yield from ReadPage(capture_file(name))
    return values_if_signed(content, turn.signature) if turn and content else None
