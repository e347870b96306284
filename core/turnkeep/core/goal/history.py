"""The goal's log, and all that is known of one turn, for people."""

from turnkeep.core.budget import meters
from turnkeep.core.budget.charging import read_tab
from turnkeep.core.context.document import Document
from turnkeep.core.context.editions import edition_named
from turnkeep.core.context.records import Delivery
from turnkeep.core.ledger.books import read_head
from turnkeep.core.ledger.effects import Consistently, Read, ReadPage, Scan, latest
from turnkeep.core.ledger.head import Event
from turnkeep.core.ledger.port import Span
from turnkeep.core.ledger.record import ordinal, to_row
from turnkeep.core.problem import BadInput
from turnkeep.core.program import Steps, program
from turnkeep.core.turn import records
from turnkeep.core.turn.capture import capture_file, values_if_signed
from turnkeep.core.turn.identity import turn_key
from turnkeep.core.turn.settlement import precheck, state_of

LOGGED = 40
_DELIVERIES = 20


@program
def latest_events(count: int = LOGGED) -> Steps[list[Event]]:
    yield from read_head()
    return (yield from latest(Event, count))


@program
def events_after(number: int, count: int = 1000) -> Steps[list[Event]]:
    yield from read_head()
    return (yield from Scan(Event, Span(after=ordinal(number), limit=count)))


@program
def turn_story(turn: str) -> Steps[Document]:
    """`capture` is None when it is missing, altered or collected."""
    return (yield from Consistently(_story(turn)))


def _story(name: str) -> Steps[Document]:
    yield from read_head()
    key = turn_key(name)
    turn = yield from Read(records.Turn, key)
    if turn is None or turn.turn != name:
        raise BadInput(
            "unknown_turn", f"There is no turn {name[:80]!r}.", "See the ids with `turnkeep log`."
        )
    content = yield from ReadPage(capture_file(name))
    capture = values_if_signed(content, turn.signature) if content else None
    deliveries = yield from latest(Delivery, _DELIVERIES, f"{key}.")
    story = to_row(turn) | {
        "state": state_of((yield from precheck(name))),
        "capture": capture,
        "deliveries": [_delivered(each, capture) for each in deliveries],
        "attempts": [to_row(each) for each in (yield from Scan(records.Attempt, Span(f"{key}.")))],
        "usage": meters.amounts(meters.added((yield from read_tab(name)).sources.values())),
    }
    later: dict[str, type[records.OfTurn]] = {
        "writeback": records.Writeback,
        "writeback_receipt": records.WritebackReceipt,
        "debit": records.TurnDebit,
        "spend_receipt": records.SpendReceipt,
    }
    for label, kind in later.items():
        record = yield from Read(kind, key)
        story[label] = record and to_row(record)
    return story


def _delivered(delivery: Delivery, capture: Document | None) -> Document:
    """`output` is what was sent. `document` is the whole that it stood for, while that is kept."""
    whole = edition_named(capture, delivery.digest) if capture else None
    return to_row(delivery) | {"document": whole and whole.value}
