"""The goal's log, and all that is known of one turn."""

from typing import TypedDict, cast

from turnkeep.core.base.commands import command, phrase
from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.program import Steps, program
from turnkeep.core.delivery.sending import document_named
from turnkeep.core.ledger.captures import decision_of
from turnkeep.core.ledger.lookups import latest, read_head
from turnkeep.core.ledger.usage import read_usage
from turnkeep.core.model import turns
from turnkeep.core.model.decision import Brief, Decision
from turnkeep.core.model.deliveries import Delivery
from turnkeep.core.model.head import Event
from turnkeep.core.model.ids import turn_key
from turnkeep.core.model.outcomes import Finding
from turnkeep.core.model.record import Row, ordinal, to_row
from turnkeep.core.ports.ledger import Consistently, Read, Scan
from turnkeep.core.ports.store import Span
from turnkeep.core.rules import budget
from turnkeep.core.rules.settlement import State, settlement_state
from turnkeep.core.turn.settlement import precheck

LOGGED = 40
_DELIVERIES = 20


class SentDocument(TypedDict):
    """With the other fields of its `Delivery`."""

    at: float
    delivery: str
    size: int
    output: str
    document: Brief | Decision | None
    """The whole that `output` stood for, while that is kept."""


class ShownAttempt(TypedDict):
    number: int
    findings: list[Finding]


class TurnHistory(TypedDict):
    """With the other fields of its `Turn`. A row is None until that record is written."""

    turn: str
    todo: str
    agent: str
    root: str
    reason: str
    at: float
    state: State
    capture: Decision | None
    """None when it is missing, altered or collected."""
    deliveries: list[SentDocument]
    attempts: list[ShownAttempt]
    usage: dict[str, float]
    hosts: dict[str, dict[str, float]]
    writeback: Row | None
    writeback_receipt: Row | None
    debit: Row | None
    spend_receipt: Row | None


@program
def latest_events(count: int = LOGGED) -> Steps[list[Event]]:
    yield from read_head()
    return (yield from latest(Event, count))


@program
def events_after(number: int, count: int = 1000) -> Steps[list[Event]]:
    yield from read_head()
    return (yield from Scan(Event, Span(after=ordinal(number), limit=count)))


@program
def turn_history(turn: str) -> Steps[TurnHistory]:
    return (yield from Consistently(_turn_history(turn)))


def _turn_history(name: str) -> Steps[TurnHistory]:
    yield from read_head()
    key = turn_key(name)
    turn = yield from Read(turns.Turn, key)
    if turn is None or turn.turn != name:
        raise BadInput(
            "unknown_turn",
            f"There is no turn {name[:80]!r}.",
            phrase("See the ids with `{}`.", command("log")),
        )
    capture = yield from decision_of(turn)
    deliveries = yield from latest(Delivery, _DELIVERIES, f"{key}.")
    tab = yield from read_usage(name)
    history = to_row(turn) | {
        "state": settlement_state((yield from precheck(name))),
        "capture": capture,
        "deliveries": [_delivered(each, capture) for each in deliveries],
        "attempts": [to_row(each) for each in (yield from Scan(turns.Attempt, Span(f"{key}.")))],
        "usage": budget.amounts(budget.added(tab.sources.values())),
        "hosts": {host: budget.amounts(share) for host, share in (tab.hosts or {}).items()},
    }
    later: dict[str, type[turns.OfTurn]] = {
        "writeback": turns.Writeback,
        "writeback_receipt": turns.WritebackReceipt,
        "debit": turns.TurnDebit,
        "spend_receipt": turns.SpendReceipt,
    }
    for label, kind in later.items():
        record = yield from Read(kind, key)
        history[label] = record and to_row(record)
    return cast(TurnHistory, history)


def _delivered(delivery: Delivery, capture: Decision | None) -> Row:
    whole = document_named(capture, delivery.digest) if capture else None
    return to_row(delivery) | {"document": whole and whole.value}
