"""Sending a turn: whole or as a delta, with a record of what was sent."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from attrs import evolve

from turnkeep.core.base.documents import digest, encode
from turnkeep.core.base.program import Steps
from turnkeep.core.delivery.brief import brief_of
from turnkeep.core.delivery.prose import brief_text
from turnkeep.core.ledger.captures import OpenTurn, decision_of
from turnkeep.core.model.decision import Brief, Decision
from turnkeep.core.model.deliveries import Baseline, Delivery, Form, Recipient
from turnkeep.core.model.ids import turn_key
from turnkeep.core.model.turns import Turn
from turnkeep.core.ports.ledger import Read, Write
from turnkeep.core.rules import baselines
from turnkeep.core.rules.switches import Switches


class TurnDocument(NamedTuple):
    value: Brief | Decision
    content: bytes
    digest: str
    prose_of: Brief | None
    """The same value, where the content is prose and not JSON."""


def turn_document(capture: Decision, progressive: bool, form: Form) -> TurnDocument:
    brief = brief_of(capture) if progressive else None
    prose_of = None if form == "json" else brief
    content = f"{brief_text(prose_of)}\n".encode() if prose_of else encode(brief or capture)
    return TurnDocument(brief or capture, content, digest(content), prose_of)


def document_named(capture: Decision, name: str) -> TurnDocument | None:
    kinds: tuple[tuple[bool, Form], ...] = ((True, "json"), (True, "text"), (False, "json"))
    documents = (turn_document(capture, *kind) for kind in kinds)
    return next((each for each in documents if each.digest == name), None)


class Destination(NamedTuple):
    """Whom a turn is delivered to, and how."""

    form: Form
    switches: Switches
    reader: str | None = None
    have: str | None = None
    """The digest of a document that the caller says it holds."""


class Held(NamedTuple):
    turn: str
    document: TurnDocument


class Composed(NamedTuple):
    output: bytes
    is_delta: bool = False
    is_paged: bool = False


Compose: TypeAlias = Callable[[TurnDocument, Held | None], Composed]
"""Writes the answer, given the document and what its reader holds."""


def deliver(opened: OpenTurn, to: Destination, now: float, compose: Compose) -> Steps[bytes]:
    """Within a transaction, which records it as delivered. Returns what to send."""
    turn, form, switches = opened.turn, to.form, to.switches
    stored = yield from Read(Recipient, turn.agent)
    recipient = baselines.in_mode(stored or Recipient(turn.agent), switches.mode)
    last = baselines.baseline_of(recipient, to.reader)
    known = last if last and baselines.is_held(last, form, now) else None
    new = turn_document(opened.capture.document, switches.sends_brief, form)
    held = (yield from _held(opened, to, recipient, known)) if switches.sends_deltas else None
    output, is_delta, is_paged = compose(new, held)

    number = recipient.deliveries + 1
    others = [each for each in recipient.documents if each[0] != new.digest]
    documents = (*others, (new.digest, turn.turn))[-baselines.REMEMBERED :]
    recipient = evolve(recipient, deliveries=number, documents=documents)
    if to.reader is not None:
        # A delta against what a harness keeps says nothing of what the model holds.
        on_trust = is_delta and to.have is not None
        baseline = Baseline(
            reader=to.reader,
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
    yield from Write(put=[delivery, recipient])
    return output


def _held(
    opened: OpenTurn, to: Destination, recipient: Recipient, known: Baseline | None
) -> Steps[Held | None]:
    if to.have is not None:
        digest, name = to.have, dict(recipient.documents).get(to.have)
    elif known is not None:
        digest, name = known["digest"], known["turn"]
    else:
        return None
    if name is None:
        return None
    same_turn = name == opened.turn.turn
    if not (capture := opened.capture.document if same_turn else (yield from capture_of(name))):
        return None
    old = turn_document(capture, to.switches.sends_brief, to.form)
    return Held(name, old) if old.digest == digest else None


def capture_of(name: str) -> Steps[Decision | None]:
    """None where it is missing or altered, which only costs a baseline."""
    turn = yield from Read(Turn, turn_key(name))
    return (yield from decision_of(turn)) if turn and turn.turn == name else None
