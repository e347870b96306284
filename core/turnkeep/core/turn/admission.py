"""From the guard's verdict to an open turn: decide, reserve, capture."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeAlias

from attrs import evolve

from turnkeep.core.base.documents import Document, digest, encode
from turnkeep.core.base.program import Steps, program
from turnkeep.core.delivery.decision import build_decision
from turnkeep.core.delivery.sending import Outgoing
from turnkeep.core.ledger.captures import Capture, OpenTurn, capture_file, reopen
from turnkeep.core.ledger.engagements import engage
from turnkeep.core.ledger.leases import renew
from turnkeep.core.ledger.lookups import require
from turnkeep.core.ledger.summary import read_summary_and_tree, summarise, summarise_now
from turnkeep.core.ledger.transaction import Transaction, amend, record_clock_change, transact
from turnkeep.core.model.agents import AgentState
from turnkeep.core.model.blockers import WHOLE_GOAL, Effort
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.ids import turn_id
from turnkeep.core.model.summary import Summary
from turnkeep.core.model.turns import Claim, Lease, Turn
from turnkeep.core.ports.clock import Now
from turnkeep.core.ports.ledger import Consistently, Read, Write, WriteCapture
from turnkeep.core.ports.machine import IsFolder
from turnkeep.core.ports.tree import Fingerprint
from turnkeep.core.rules.guard import Verdict, decide
from turnkeep.core.turn import waits
from turnkeep.core.turn.commits import persons_changes
from turnkeep.core.turn.notifying import send_notices
from turnkeep.core.turn.settlement import settle, settle_within
from turnkeep.core.turn.verification import verify
from turnkeep.core.turn.writeback import TurnEnd, close

Deliver: TypeAlias = Callable[[Summary, Verdict, OpenTurn], Steps[Outgoing]]
"""Runs before a capture is published, so that a turn which cannot be delivered leaves nothing."""


class Admission(NamedTuple):
    summary: Summary
    verdict: Verdict
    opened: OpenTurn | None = None
    output: bytes | None = None


@program
def next_turn(caller: Caller, pack: Deliver | None = None) -> Steps[Admission]:
    """The agent's open turn, a new one, or the reason why there is none."""
    while True:
        admission = yield from prepare(caller)
        if admission.verdict.decision == "run":
            admission = yield from admit(caller, admission.summary, pack)
        if admission.opened:
            yield from engage(caller, admission.opened.turn.turn)
        if admission.verdict.decision != "ready":
            return admission


@program
def should_run(caller: Caller, *, admitting: bool = False) -> Steps[tuple[Admission, Document]]:
    """The guard alone, with the complete decision. It neither verifies nor probes."""
    summary = yield from read_summary_and_tree(caller)
    if admitting and decide(summary).decision == "run":
        admission = yield from admit(caller, summary)
        if admission.opened:
            return admission, admission.opened.capture.document
    return (yield from Consistently(_preview(caller, summary.tree)))


def _preview(caller: Caller, tree: str | None) -> Steps[tuple[Admission, Document]]:
    summary = yield from summarise_now(caller.agent, tree)
    verdict = decide(summary)
    if verdict.decision == "run" and (lease := summary.own_turn):
        opened = yield from reopen(caller, lease)
        return Admission(summary, verdict, opened), opened.capture.document
    return Admission(summary, verdict), (yield from build_decision(caller.goal, summary, verdict))


def prepare(caller: Caller) -> Steps[Admission]:
    """Do all that needs no host, until the guard has nothing more to ask for."""
    summary = yield from read_summary_and_tree(caller)
    if (yield from _catch_up(caller, summary)):
        summary = yield from read_summary_and_tree(caller)
    if summary.worker is not None:
        from turnkeep.core.turn.merging import move_to_tip

        summary = yield from move_to_tip(summary)
    while (verdict := decide(summary)).decision == "ready":
        summary = yield from _verify(caller, summary)
    yield from announce(caller, summary, verdict)
    return Admission(summary, verdict)


def announce(caller: Caller, summary: Summary, verdict: Verdict) -> Steps[None]:
    """Log the budget's end, once for each revision, and send what notices are due."""
    unannounced = summary.head.exhausted_at_revision != summary.head.revision
    if exhausted := verdict.decision == "out_of_budget" and unannounced:
        yield from amend(partial(_log_exhaustion, verdict.reason))
    if exhausted or summary.head.outbox:
        yield from send_notices(caller)


def _verify(caller: Caller, summary: Summary) -> Steps[Summary]:
    if summary.worker is not None:
        from turnkeep.core.turn.merging import verify_tip

        return (yield from verify_tip(caller))
    # The tree that the checks left is taken as it is, or one that never rests is never proved.
    return (yield from read_summary_and_tree(caller, (yield from verify(summary, caller.root))))


def _catch_up(caller: Caller, summary: Summary) -> Steps[bool]:
    """Finish others' settlements and tend the waits. Returns whether the ledger was touched."""
    set_back = yield from record_clock_change(summary.head, (yield from Now()).wall)
    unsettled = [lease for lease in summary.leases if lease.written_back]
    for lease in unsettled:
        yield from settle(lease.turn)
    due = [] if summary.head.paused else waits.due_waits(summary.holds.values(), summary.now)
    for wait in due:
        yield from waits.check_wait(wait, summary.terms.turn, caller.root)
    return bool(set_back or unsettled or due)


def _log_exhaustion(reason: str, txn: Transaction) -> None:
    if txn.head.exhausted_at_revision != txn.head.revision:
        txn.update(exhausted_at_revision=txn.head.revision)
        txn.log("out_of_budget", reason)


def admit(caller: Caller, seen: Summary, pack: Deliver | None = None) -> Steps[Admission]:
    """Ask the guard again under the lock, and act on its verdict in the same transaction."""
    tree = seen.tree or (yield from Fingerprint(caller.root))
    commits = seen.terms.turn.commit and seen.worker is None
    spared = (yield from persons_changes(seen.seat, caller.root)) if commits else ()
    return (yield from transact(partial(_admit, caller, seen, tree, spared, pack)))


def _admit(
    caller: Caller,
    seen: Summary,
    tree: str,
    spared: tuple[str, ...],
    pack: Deliver | None,
    txn: Transaction,
) -> Steps[Admission]:
    summary = yield from summarise(txn.head, caller.agent, txn.now, tree)
    verdict = decide(summary)
    if verdict.decision != "run":
        return Admission(summary, verdict)
    yield from _follow_move(caller, txn)
    if lease := summary.own_turn:
        lease = evolve(lease, conversation=caller.conversation or lease.conversation)
        lease = yield from renew(txn, lease, summary.terms.turn.timeout)
        opened = yield from reopen(caller, lease)
        parcel = (yield from pack(summary, verdict, opened)) if pack else None
        if parcel:
            yield from Write(put=parcel.records)
        return Admission(summary, verdict, opened, parcel and parcel.output)
    if (yield from _clear_the_way(txn, summary, verdict)):
        summary = yield from summarise(txn.head, caller.agent, txn.now, tree)
        if (verdict := decide(summary)).decision != "run":
            return Admission(summary, verdict)
    surveyed = () if seen.own_turn else (*seen.ready, *seen.failing)
    if summary.worker is not None and verdict.work not in surveyed:
        return Admission(summary, Verdict("ready", "The worktree may lack what this work needs."))
    return (yield from _reserve(caller, summary, verdict, spared, pack, txn))


def _follow_move(caller: Caller, txn: Transaction) -> Steps[None]:
    head = txn.head
    elsewhere = caller.agent == head.home_agent and caller.root != head.root
    if elsewhere and caller.machine == head.machine and not (yield from IsFolder(head.root)):
        txn.update(root=caller.root)


def _clear_the_way(txn: Transaction, summary: Summary, verdict: Verdict) -> Steps[bool]:
    """Fence the expired holder of this work, and settle all that is written back."""
    in_the_way = [each for each in summary.leases if each.written_back or each.todo == verdict.work]
    for lease in in_the_way:
        if not lease.written_back:
            turn = yield from require(Turn, lease.key)
            claim = Claim("taken_over", f"Its lease expired, and {summary.agent} took the work.")
            yield from close(txn, summary.terms, turn, lease, TurnEnd("taken_over", claim))
        yield from settle_within(txn, lease.turn)
    return bool(in_the_way)


def _reserve(
    caller: Caller,
    summary: Summary,
    verdict: Verdict,
    spared: tuple[str, ...],
    pack: Deliver | None,
    txn: Transaction,
) -> Steps[Admission]:
    assert verdict.work is not None
    assert summary.tree is not None
    document = yield from build_decision(caller.goal, summary, verdict)
    name = turn_id(txn.count("turns"), encode(document))
    document |= {"turn": name}
    content = encode(document)

    work, agent, timeout = verdict.work, caller.agent, summary.terms.turn.timeout
    turn = Turn(
        name,
        work,
        agent,
        summary.head.revision,
        verdict.reason,
        "replan" in document,
        digest(content),
        caller.root,
        summary.tree,
        txn.now,
        spared,
    )
    awake, conversation = txn.instant.awake, caller.conversation
    lease = Lease(name, work, agent, txn.now + timeout, timeout, awake, conversation=conversation)
    seat = evolve(
        summary.seat or AgentState(agent, caller.root, name), root=caller.root, last_turn=name
    )
    whole_goal = (yield from Read(Effort, WHOLE_GOAL)) or Effort(WHOLE_GOAL)
    lease = evolve(lease, notes_before=txn.head.notes_delivered, answers=whole_goal.answers)
    # An answer about the whole goal is for this turn alone. A wait on this work is over.
    spent = [whole_goal, *([summary.holds[work]] if work in summary.holds else [])]
    opened = OpenTurn(turn, lease, Capture(document, content), resumed=False)
    parcel = (yield from pack(summary, verdict, opened)) if pack else None
    delivered = parcel.records if parcel else ()
    yield from WriteCapture(capture_file(name), content)
    yield from Write(put=[turn, lease, seat, *delivered], delete=spent)
    txn.update(notes_delivered=document["notes"]["delivered"])
    title = document["work"]["todo"]["title"]
    text = f"{'Replanning' if turn.replan else 'Started'}: {' '.join(title.split())[:200]}"
    txn.log("turn", text, turn=name, todo=work, agent=agent)
    return Admission(summary, verdict, opened, parcel and parcel.output)
