"""Admission: the reservation and the capture that open a turn, in one transaction."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeAlias

from attrs import evolve

from turnkeep.core.base.documents import digest, encode
from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.program import Steps
from turnkeep.core.base.text import one_line
from turnkeep.core.delivery.decision import build_decision
from turnkeep.core.ledger.captures import Capture, OpenTurn, capture_file, reopen
from turnkeep.core.ledger.leases import renew
from turnkeep.core.ledger.lookups import require
from turnkeep.core.ledger.summary import summarise
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.model.agents import AgentState
from turnkeep.core.model.blockers import WHOLE_GOAL, Effort
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.ids import turn_id
from turnkeep.core.model.repository import RepositoryStart
from turnkeep.core.model.roles import role_of
from turnkeep.core.model.summary import Summary
from turnkeep.core.model.turns import Claim, Lease, Turn
from turnkeep.core.ports.ledger import Read, Write, WriteCapture
from turnkeep.core.ports.machine import IsFolder
from turnkeep.core.ports.tree import Fingerprint
from turnkeep.core.rules.guard import Verdict, decide, next_work, without_host
from turnkeep.core.rules.leases import merging_holder
from turnkeep.core.turn.changes.checkpoints import take_checkpoint

Deliver: TypeAlias = Callable[[Summary, Verdict, OpenTurn], Steps[bytes]]
"""Runs before a capture is published, so that a turn which cannot be delivered leaves nothing."""


class Admission(NamedTuple):
    summary: Summary
    verdict: Verdict
    opened: OpenTurn | None = None
    output: bytes | None = None


class Start(NamedTuple):
    """The working tree as a turn finds it."""

    tree: str
    checkpoint: str | None
    spared: tuple[str, ...]
    repository: RepositoryStart | None


class Reservation(NamedTuple):
    summary: Summary
    verdict: Verdict
    start: Start
    number: int


def start_turn(
    caller: Caller, seen: Summary, at_once: Callable[[Start, Transaction], Steps[Admission]]
) -> Steps[Admission]:
    """The tree is read before the transaction, and gets any work that was set aside after it."""
    start = yield from _read_start(caller, seen)
    admission = yield from transact(partial(at_once, start))
    opened, set_aside = admission.opened, admission.summary.head.set_aside or {}
    if opened and seen.worker and (ref := set_aside.get(opened.lease.todo)):
        from turnkeep.core.turn.changes.set_aside import take_up_work

        yield from take_up_work(opened, caller.root, ref)
    return admission


def _read_start(caller: Caller, seen: Summary) -> Steps[Start]:
    repository = None
    if seen.terms.turn.commit:
        from turnkeep.core.turn.changes.leftovers import open_repository

        repository = yield from open_repository(seen, caller.root)
    tree = seen.tree or (yield from Fingerprint(caller.root))
    # The turn has no id yet, but it is likely to get this number.
    checkpoint = (
        None
        if seen.own_turn
        else (yield from take_checkpoint(caller.root, f"t{seen.head.turns + 1}"))
    )
    return Start(
        tree, checkpoint, tuple(sorted(repository["persons"] if repository else ())), repository
    )


def reserve(
    txn: Transaction,
    caller: Caller,
    seen: Summary,
    start: Start,
    deliver: Deliver | None,
    *,
    has_host: bool,
) -> Steps[Reservation | Admission]:
    """Ask the guard again, under the lock. An admission means that no new turn is needed."""

    def ask() -> Steps[tuple[Summary, Verdict]]:
        summary = yield from summarise(txn.head, caller.agent, txn.now, start.tree)
        verdict = decide(summary._replace(wants_review=caller.wants_review))
        return summary, verdict if has_host else without_host(verdict)

    summary, verdict = yield from ask()
    if verdict.decision != "run":
        return Admission(summary, verdict)
    yield from _follow_move(caller, txn)
    if lease := summary.own_turn:
        opened = yield from _resume(txn, caller, lease, summary.terms.turn.timeout)
        return (yield from _delivered(Admission(summary, verdict, opened), deliver))
    if seen.own_turn:  # So the tree was not read, or made ready, for a new one.
        return Admission(summary, Verdict("ready", "The turn that was open has ended."))
    if merging_holder(summary, verdict.work):
        return Admission(summary, Verdict("ready", "The last holder may still move the branch."))
    if (yield from _take_over(txn, summary, verdict)):
        summary, verdict = yield from ask()
        if verdict.decision != "run":
            return Admission(summary, verdict)
    known = (*seen.ready, *seen.failing, next_work(seen))
    if summary.worker is not None and verdict.work not in known:
        return Admission(summary, Verdict("ready", "The worktree may lack what this work needs."))
    if start.checkpoint is None and (role := role_of(verdict.work)) != "work":
        raise BadInput(
            "no_checkpoint",
            f"The {role} is made in a copy of the tree, and no checkpoint could be taken for it.",
            "Install git if it is missing, or see the log's last warning. Then try again.",
        )
    return Reservation(summary, verdict, start, txn.count("turns"))


def capture(
    txn: Transaction, caller: Caller, reservation: Reservation, deliver: Deliver | None
) -> Steps[Admission]:
    """Publish the decision, and store the turn and its lease, which commit only after that."""
    summary, verdict, start, number = reservation
    assert verdict.work is not None
    document = yield from build_decision(caller.goal, summary, verdict)
    document["turn"] = name = turn_id(number, encode(document))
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
        start.tree,
        txn.now,
        start.spared,
        start.repository,
    )
    works = role_of(work) == "work"
    whole_goal = ((yield from Read(Effort, WHOLE_GOAL)) if works else None) or Effort(WHOLE_GOAL)
    lease = Lease(
        name,
        work,
        agent,
        txn.now + timeout,
        timeout,
        txn.instant.awake,
        conversation=caller.conversation if works else None,
        notes_before=txn.head.notes_delivered,
        answers=whole_goal.answers,
        checkpoint=start.checkpoint,
        by_run=caller.is_run,
    )
    holder = summary.agent_state or AgentState(agent, caller.root, name)
    holder = evolve(holder, root=caller.root, last_turn=name)
    opened = OpenTurn(turn, lease, Capture(document, content), resumed=False)
    admission = yield from _delivered(Admission(summary, verdict, opened), deliver)
    # An answer about the whole goal is for this turn alone. A wait on this work is over.
    used_up = filter(None, [whole_goal if works else None, summary.blockers.get(work)])
    yield from WriteCapture(capture_file(name), content)
    yield from Write(put=[turn, lease, holder], delete=list(used_up))
    txn.update(notes_delivered=document["notes"]["delivered"])
    title = one_line(todo["title"]) if (todo := document["work"]["todo"]) else work
    text = f"{'Replanning' if turn.replan else 'Started'}: {title}"
    txn.log("turn", text, turn=name, todo=work, agent=agent)
    return admission


def _resume(txn: Transaction, caller: Caller, lease: Lease, timeout: float) -> Steps[OpenTurn]:
    if role_of(lease.todo) == "work":
        lease = evolve(lease, conversation=caller.conversation or lease.conversation)
    lease = evolve(lease, by_run=caller.is_run)
    return (yield from reopen(caller, (yield from renew(txn, lease, timeout))))


def _delivered(admission: Admission, deliver: Deliver | None) -> Steps[Admission]:
    if deliver is None or admission.opened is None:
        return admission
    output = yield from deliver(admission.summary, admission.verdict, admission.opened)
    return admission._replace(output=output)


def _follow_move(caller: Caller, txn: Transaction) -> Steps[None]:
    head = txn.head
    elsewhere = caller.agent == head.home_agent and caller.root != head.root
    if elsewhere and caller.machine == head.machine and not (yield from IsFolder(head.root)):
        txn.update(root=caller.root)


def _take_over(txn: Transaction, summary: Summary, verdict: Verdict) -> Steps[bool]:
    """Fence the expired holder of this work, and settle all that is written back."""
    in_the_way = [each for each in summary.leases if each.written_back or each.todo == verdict.work]
    if not in_the_way:
        return False
    from turnkeep.core.turn.settlement import finish_settling
    from turnkeep.core.turn.writeback import TurnEnd, close

    for lease in in_the_way:
        if not lease.written_back:
            turn = yield from require(Turn, lease.key)
            claim = Claim("taken_over", f"Its lease expired, and {summary.agent} took the work.")
            yield from close(txn, summary.terms, turn, lease, TurnEnd("taken_over", claim))
        yield from finish_settling(lease.turn, txn)
    return True
