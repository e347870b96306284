"""An audit that changes nothing: every total and index is worked out again from the records."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import NamedTuple, TypedDict

from turnkeep.core.base.commands import Command
from turnkeep.core.base.problem import Damaged
from turnkeep.core.base.program import Steps, program
from turnkeep.core.ledger.captures import read_capture
from turnkeep.core.ledger.lookups import current_revision, read_head, visit
from turnkeep.core.ledger.seals import read_seal
from turnkeep.core.model.blockers import Blocker, Gate
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.changes import ONLY, TotalChange, TreeChange, Undo
from turnkeep.core.model.head import Event, Head, Note, Revision
from turnkeep.core.model.outcomes import Measurement
from turnkeep.core.model.record import Record
from turnkeep.core.model.tables import KINDS
from turnkeep.core.model.todos import Dependency, Ready, SetAsideTodo, Todo
from turnkeep.core.model.turns import Lease, Turn, TurnDebit, Writeback
from turnkeep.core.model.usage import Charge, TurnUsage
from turnkeep.core.ports.ledger import Consistently, InspectStore, Read, Scan
from turnkeep.core.ports.store import Span
from turnkeep.core.rules import todos as index
from turnkeep.core.rules.budget import with_shares
from turnkeep.core.rules.settlement import TABLE, settlement_state
from turnkeep.core.turn.settlement import precheck

_COUNTERS: Mapping[str, type[Record]] = {
    "revision": Revision,
    "turns": Turn,
    "events": Event,
    "gates": Gate,
    "notes": Note,
    "measurements": Measurement,
}


class UnsettledTurn(TypedDict):
    turn: str
    todo: str
    agent: str
    state: str
    finish: Command


class Diagnosis(NamedTuple):
    damage: list[str]
    unsettled: list[UnsettledTurn]
    turns: int


@program
def doctor(caller: Caller) -> Steps[Diagnosis]:
    faults = yield from InspectStore()
    if faults:
        return Diagnosis(faults, [], 0)
    return (yield from Consistently(audit_records(caller)))


def audit_records(caller: Caller) -> Steps[Diagnosis]:
    head = yield from read_head()
    found = Diagnosis([], [], head.turns)
    rows = yield from _count_rows()
    for counter, kind in _COUNTERS.items():
        _compare(found, f"count of {kind.table}", getattr(head, counter), rows[kind])
    for kind, _, _ in TABLE[1:]:
        if rows[kind] > rows[Turn]:
            found.damage.append(f"There are more {kind.table} than turns.")
    for audit in (_audit_spend, _audit_todos, _audit_gates, _audit_seals, _audit_changes):
        try:
            yield from audit(head, found)
        except Damaged as damage:
            found.damage.append(damage.message)
    yield from _audit_turns(caller, head, found)
    return found


def _count_rows() -> Steps[Counter[type[Record]]]:
    """Reading each record also shows that it can be read."""
    rows: Counter[type[Record]] = Counter()
    for kind in KINDS:
        yield from visit(kind, lambda record: rows.update([type(record)]))
    return rows


def _compare(found: Diagnosis, what: str, kept: object, recomputed: object) -> None:
    if kept != recomputed:
        found.damage.append(f"The running {what} is {kept}, but the records give {recomputed}.")


def _audit_spend(head: Head, found: Diagnosis) -> Steps[None]:
    by_turn: Counter[str] = Counter()
    by_time: Counter[str] = Counter()
    yield from visit(TurnDebit, lambda debit: by_turn.update(turns=debit.turns))
    yield from visit(TurnUsage, _adding_to(by_turn))
    yield from visit(Charge, lambda charge: by_time.update(charge.usage))
    for unit in sorted({*head.spent, *by_turn, *by_time}):
        _compare(found, f"total of {unit}", head.spent.get(unit, 0), by_turn[unit])
        _compare(found, f"total of {unit} by time", by_time[unit], by_turn[unit])
    by_host: dict[str, dict[str, int]] = {}
    yield from visit(TurnUsage, lambda tab: by_host.update(with_shares(by_host, tab.hosts or {})))
    _compare(found, "total by host", head.hosts or {}, by_host)


def _adding_to(total: Counter[str]) -> Callable[[TurnUsage], None]:
    def add(tab: TurnUsage) -> None:
        for usage in tab.sources.values():
            total.update(usage)

    return add


def _audit_todos(head: Head, found: Diagnosis) -> Steps[None]:
    todos = {todo.id: todo for todo in (yield from Scan(Todo))}
    _compare(found, "tally of todos", head.todos, dict(index.tally(todos.values())))
    if missing := {first for todo in todos.values() for first in todo.plan.after} - set(todos):
        found.damage.append(f"Todos depend on {sorted(missing)[:5]}, which are missing.")
    elif (
        index.with_waiting_counts(todos) != list(todos.values())
        or index.ready(todos.values()) != set((yield from Scan(Ready)))
        or not index.set_aside(todos.values()).issuperset((yield from Scan(SetAsideTodo)))
        or index.dependencies(todos.values()) != set((yield from Scan(Dependency)))
    ):
        found.damage.append("The indexes of ready todos do not follow from the todos.")


def _audit_gates(head: Head, found: Diagnosis) -> Steps[None]:
    held = sorted(hold.gate for hold in (yield from Scan(Blocker)) if hold.gate)
    opened = sorted(gate.id for gate in (yield from Scan(Gate)) if gate.closed_at is None)
    _compare(found, "list of open gates", held, opened)


def _audit_seals(head: Head, found: Diagnosis) -> Steps[None]:
    revision = yield from current_revision(head)
    for seal in filter(None, (revision.seal, revision.exam_seal)):
        yield from read_seal(seal)


def _audit_changes(head: Head, found: Diagnosis) -> Steps[None]:
    """What the total holds takes git to work out, and its checkpoints may be on another machine."""
    changed = bool((yield from Scan(TreeChange, Span(limit=1))))
    if changed != ((yield from Read(TotalChange, ONLY)) is not None):
        found.damage.append("The total of the agents' changes does not follow from the changes.")
    for undo in (yield from Scan(Undo)):
        if (yield from Read(Writeback, undo.key)) is None:
            found.damage.append(f"Turn {undo.turn} is undone, but has no writeback.")
        if undo.turn == head.best_turn:
            found.damage.append(f"Turn {undo.turn} is undone, but is still the best result.")


def _audit_turns(caller: Caller, head: Head, found: Diagnosis) -> Steps[None]:
    leases = {lease.turn: lease for lease in (yield from Scan(Lease))}
    after = None
    while turns := (yield from Scan(Turn, Span(after=after, limit=1000))):
        for turn in turns:
            yield from _audit_turn(caller, head, turn, leases.pop(turn.turn, None), found)
        after = turns[-1].key
    found.damage.extend(f"There is a reservation for {turn}, but no such turn." for turn in leases)


def _audit_turn(
    caller: Caller, head: Head, turn: Turn, lease: Lease | None, found: Diagnosis
) -> Steps[None]:
    records = yield from precheck(turn.turn)
    state, written = settlement_state(records), records.get(Writeback.table)
    if TurnDebit.table in records and written is None:
        found.damage.append(f"Turn {turn.turn} has a debit but no writeback.")
    if (lease is None) != (TurnDebit.table in records):
        found.damage.append(f"Turn {turn.turn} should have a reservation or a debit, and just one.")

    fault = (yield from read_capture(turn)).swap().value_or(None)
    collected = fault == "missing" and state == "settled" and turn.key <= head.collected_through
    # To abandon a turn is how a person accepts that its capture is lost.
    if fault and not collected and not (written and written["result"] == "abandoned"):
        found.damage.append(f"The capture of turn {turn.turn} is {fault}.")

    if state != "settled":
        holder = caller._replace(agent=turn.agent)
        result = None if written or not fault else "abandoned"
        name = "quota spend-slot" if written else "done"
        finish = holder.agent_command(name, result=result, turn=turn.turn)
        found.unsettled.append(
            UnsettledTurn(
                turn=turn.turn, todo=turn.todo, agent=turn.agent, state=state, finish=finish
            )
        )
