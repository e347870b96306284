"""`store gc`: the files of turns that settled long ago, and those that no turn owns."""

from functools import partial
from typing import NamedTuple

from turnkeep.core.admin.storage.files import owner_of, visit_files
from turnkeep.core.admin.storage.old_checkpoints import remove_checkpoints
from turnkeep.core.base.program import Steps, program
from turnkeep.core.ledger.authority import require_person
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.model.agents import AgentState
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.deliveries import Delivery
from turnkeep.core.model.head import Head
from turnkeep.core.model.ids import turn_key
from turnkeep.core.model.record import ordinal
from turnkeep.core.model.turns import SpendReceipt, Turn
from turnkeep.core.ports.ledger import Atomically, Consistently, Read, Scan, Write
from turnkeep.core.ports.storage import (
    Amount,
    ListLogOwners,
    MeasureFiles,
    MeasureLogs,
    RemoveFiles,
    RemoveLogs,
)
from turnkeep.core.ports.store import FileId, Span

_BATCH = 1000
_DOCUMENTS_AT_ONCE = 100


class _Rule(NamedTuple):
    settled_by: float
    wall_by: float
    """The same moment on this machine's clock."""
    through: str
    """The key of the last turn that the head allows to have lost its files."""
    twin: Head | None


@program
def collect(caller: Caller, age: float, twin: Head | None = None) -> Steps[dict[str, Amount]]:
    """What was removed, by kind.

    `twin` is this goal's head in another store that shares its files. All that it may need stays.
    """
    yield from require_person(caller, "remove a goal's files")
    rule = yield from transact(partial(_mark, age, twin))
    removed = dict.fromkeys(["captures", "unowned"], Amount())

    def sweep(files: list[FileId]) -> Steps[None]:
        # An admission holds the lock from its capture to its commit, and may reuse a leftover.
        for kind, doomed in (yield from Atomically(_remove_files(rule, files))).items():
            removed[kind] = removed[kind].plus(doomed)

    yield from visit_files("captures", sweep)
    documents = yield from _remove_documents(rule)
    logs = yield from _remove_logs(rule)
    checkpoints = Amount()
    if twin is None:  # Which of them the other store's records name cannot be told from here.
        checkpoints = yield from remove_checkpoints(partial(_is_old, rule), rule.settled_by)
    return removed | {"documents": documents, "logs": logs, "checkpoints": checkpoints}


def _mark(age: float, twin: Head | None, txn: Transaction) -> Steps[_Rule]:
    """Comes first, so that no crash leaves `doctor` missing a capture."""
    settled_by, after = txn.now - age, None
    while receipts := (yield from Scan(SpendReceipt, Span("", after, _BATCH, reverse=True))):
        if last := next((each.key for each in receipts if each.at <= settled_by), None):
            txn.update(collected_through=max(last, txn.head.collected_through))
            break
        after = receipts[-1].key
    return _Rule(settled_by, txn.instant.wall - age, txn.head.collected_through, twin)


def _is_old(rule: _Rule, turn: Turn) -> Steps[bool]:
    if turn.key > rule.through or (rule.twin and turn.key <= ordinal(rule.twin.turns)):
        return False
    receipt = yield from Read(SpendReceipt, turn.key)
    return receipt is not None and receipt.at <= rule.settled_by


def _remove_files(rule: _Rule, files: list[FileId]) -> Steps[dict[str, Amount]]:
    doomed: dict[str, list[FileId]] = {}
    for file in files:
        turn = yield from owner_of(file.name)
        if turn is None and rule.twin is None:
            doomed.setdefault("unowned", []).append(file)
        elif turn is not None and (yield from _is_old(rule, turn)):
            doomed.setdefault(file.shelf, []).append(file)
    amounts = {}
    for kind, batch in doomed.items():
        amounts[kind] = Amount(len(batch), (yield from MeasureFiles(batch)))
        yield from RemoveFiles(batch)
    return amounts


def _remove_documents(rule: _Rule) -> Steps[Amount]:
    removed, after = Amount(), None
    while batch := (yield from Scan(Delivery, Span(after=after, limit=_DOCUMENTS_AT_ONCE))):
        if turn_key(batch[0].turn) > rule.through:
            break
        removed = removed.plus((yield from Atomically(_remove_old(rule, batch))))
        after = batch[-1].key
    return removed


def _remove_old(rule: _Rule, deliveries: list[Delivery]) -> Steps[Amount]:
    old = []
    for delivery in deliveries:
        if (turn := (yield from owner_of(delivery.turn))) and (yield from _is_old(rule, turn)):
            old.append(delivery)
    if old:
        yield from Write(delete=old)
    return Amount(len(old), sum(delivery.size for delivery in old))


def _remove_logs(rule: _Rule) -> Steps[Amount]:
    removed = Amount()
    of_old_turns, of_no_turn = yield from Consistently(
        _sort_logs(rule, (yield from ListLogOwners()))
    )
    for owners, before in (of_old_turns, None), (of_no_turn, rule.wall_by):
        amount = yield from MeasureLogs(owners, before)
        if amount.files:
            yield from RemoveLogs(owners, before)
        removed = removed.plus(amount)
    return removed


def _sort_logs(rule: _Rule, owners: list[str]) -> Steps[tuple[list[str], list[str]]]:
    # Beside its logs is what the next `run` needs to end a host that a crash left behind.
    hosting = {
        agent_state.host_call[0]
        for agent_state in (yield from Scan(AgentState))
        if agent_state.host_call
    }
    of_old_turns, of_no_turn = [], []
    for owner in owners:
        turn = yield from owner_of(owner)
        if turn is None and rule.twin is None:
            of_no_turn.append(owner)
        elif turn is not None and owner not in hosting and (yield from _is_old(rule, turn)):
            of_old_turns.append(owner)
    return of_old_turns, of_no_turn
