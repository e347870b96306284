"""The writeback: a turn's validated result, stored with all that follows from it."""

from collections.abc import Sequence
from typing import NamedTuple

from attrs import evolve

from turnkeep.core.base.program import Steps
from turnkeep.core.base.text import excerpt
from turnkeep.core.ledger import todos
from turnkeep.core.ledger.blockers import begin_wait, forget_work, open_gate
from turnkeep.core.ledger.lookups import latest
from turnkeep.core.ledger.outcomes import record_outcomes
from turnkeep.core.ledger.transaction import Transaction
from turnkeep.core.model.blockers import WHOLE_GOAL, Blocker, Effort, TurnFailure
from turnkeep.core.model.changes import TreeChange
from turnkeep.core.model.exam import Amendment
from turnkeep.core.model.goal import Terms
from turnkeep.core.model.ids import receipt_id
from turnkeep.core.model.outcomes import Finding
from turnkeep.core.model.roles import role_of
from turnkeep.core.model.todos import Todo, outcome_of
from turnkeep.core.model.turns import (
    CLOSED_BY_TURNKEEP,
    PASSING_RESULTS,
    Claim,
    Lease,
    Turn,
    TurnResult,
    Writeback,
    WritebackReceipt,
)
from turnkeep.core.ports.ledger import Read, Write, WriteReceipt
from turnkeep.core.rules import stalls
from turnkeep.core.rules.proof.checks import passed
from turnkeep.core.rules.todos import served_outcome

_FAILURES_KEPT = 3


class TurnEnd(NamedTuple):
    result: TurnResult
    claim: Claim
    tree: str | None = None
    findings: Sequence[Finding] = ()
    failure: Finding | None = None
    commit: str | None = None
    amendment: Amendment | None = None
    """For a gate that the turn may lead to."""


def close(txn: Transaction, terms: Terms, turn: Turn, lease: Lease, end: TurnEnd) -> Steps[None]:
    result, claim = end.result, end.claim
    # What a check writes changes the tree too, but is no part of the agent's recorded work.
    changed = end.tree not in (None, turn.tree) and (
        lease.checkpoint is None or bool((yield from latest(TreeChange, 1, f"{turn.key}.")))
    )
    free = result == "released" or (result in ("blocked", "wait") and not changed)
    writeback = Writeback(
        turn.turn,
        turn.todo,
        claim.result,
        result,
        free,
        txn.now,
        claim.note,
        end.failure,
        end.tree,
        end.commit,
        claim.summary or None,
        txn.head.events + 1,
    )
    yield from Write(put=[writeback, evolve(lease, written_back=True, report=None)])
    yield from write_receipt(txn, turn.turn)
    said = f": {excerpt(claim.note, 300)}" if claim.note else "."
    text = f"The turn's result is {result.replace('_', ' ')}{said}"
    txn.log("writeback", text, turn=turn.turn, todo=turn.todo, agent=turn.agent)

    if result == "released":
        yield from _restore_unread(txn, lease)
    if role_of(turn.todo) != "work":
        return
    if result in PASSING_RESULTS:
        txn.update(best_turn=turn.turn, setbacks=0)
    elif not free:
        txn.update(setbacks=txn.head.setbacks + 1)
    if result not in CLOSED_BY_TURNKEEP:  # Those say nothing of the work.
        evidence = yield from _record_progress(txn, terms, turn, lease, end, changed)
        yield from _decide_on_work(txn, terms, writeback, end, evidence)


def _restore_unread(txn: Transaction, lease: Lease) -> Steps[None]:
    """No agent read this turn's brief, so the person's notes and answers are still new."""
    txn.update(notes_delivered=min(txn.head.notes_delivered, lease.notes_before))
    if lease.answers:
        since = (yield from Read(Effort, WHOLE_GOAL)) or Effort(WHOLE_GOAL)
        yield from Write(put=[evolve(since, answers=lease.answers + since.answers)])


def write_receipt(txn: Transaction, turn: str) -> Steps[str]:
    receipt = WritebackReceipt(turn, receipt_id("writeback", turn), txn.now)
    yield from WriteReceipt(put=[receipt])
    return receipt.id


def _record_progress(
    txn: Transaction, terms: Terms, turn: Turn, lease: Lease, end: TurnEnd, changed: bool
) -> Steps[stalls.Evidence]:
    """Record what the turn achieved, and say what that is evidence of."""
    accepted = end.result in PASSING_RESULTS
    counted = [finding for finding in end.findings if accepted or not passed(finding)]
    advanced = yield from record_outcomes(txn, terms, counted, end.tree or "", turn.turn)
    own_check_passed = any(passed(each) and each["of"] == turn.todo for each in counted)
    if (outcome := outcome_of(turn.todo)) is not None:
        advanced |= _note_seen(txn, turn, end, outcome)
        unseen = outcome in (txn.head.unseen or ())
        closed = (own_check_passed and not unseen) or terms.outcome(outcome) is None
    else:
        todo = yield from Read(Todo, turn.todo)
        closed = todo is None or todo.state != "open"
        if todo and not closed and end.result == "done":
            yield from todos.change_todo(
                txn, todo, evolve(todo, state="done", proved=own_check_passed)
            )
            _note_seen(txn, turn, end, served_outcome(terms, todo.plan))
            closed, advanced = True, advanced or todo.origin != "agent"
    failed = end.result in ("failed", "abandoned")
    return stalls.Evidence(changed, advanced or lease.improved, closed, lease.planned, failed)


def _note_seen(txn: Transaction, turn: Turn, end: TurnEnd, outcome: str | None) -> bool:
    """Returns whether this turn has finished work to requirements that no agent had seen."""
    unseen = dict(txn.head.unseen or {})
    if end.result != "done" or outcome not in unseen or turn.revision < unseen[outcome]["revision"]:
        return False
    del unseen[outcome]
    txn.update(unseen=unseen or None)
    return True


def _decide_on_work(
    txn: Transaction, terms: Terms, writeback: Writeback, end: TurnEnd, evidence: stalls.Evidence
) -> Steps[None]:
    """Decide what becomes of the work: go on, wait, replan or ask."""
    if evidence.closed:
        yield from forget_work(txn, writeback.todo)
        denied = {
            work: it for work, it in (txn.head.denied or {}).items() if work != writeback.todo
        }
        txn.update(denied=denied or None)
    else:
        yield from _decide_on_open_work(txn, terms, writeback, end, evidence)
    if writeback.free and not evidence.planned:
        return
    head = txn.head
    goal = stalls.judge_goal(head.idle_turns, head.planning_turns, evidence, terms.turn.patience)
    txn.update(idle_turns=goal.idle_turns, planning_turns=goal.planning_turns)
    if goal.why and (yield from Read(Blocker, WHOLE_GOAL)) is None:
        txn.log("stall", f"The goal has stalled: {goal.why}.", turn=writeback.turn)
        question = f"The goal has stalled: {goal.why}. What should the agent do differently?"
        question += _denied(txn, writeback.todo)
        yield from open_gate(txn, WHOLE_GOAL, question, writeback.turn, end.amendment)


def _decide_on_open_work(
    txn: Transaction, terms: Terms, writeback: Writeback, end: TurnEnd, evidence: stalls.Evidence
) -> Steps[None]:
    work, turn, claim = writeback.todo, writeback.turn, end.claim
    effort = (yield from Read(Effort, work)) or Effort(work)
    if evidence.failed:
        entry = TurnFailure(turn=turn, note=excerpt(claim.note, 500), failure=writeback.failure)
        effort = evolve(effort, failures=(*effort.failures, entry)[-_FAILURES_KEPT:])
    if writeback.free:
        judgement = stalls.judge_free_turn(effort)
    else:
        judgement = stalls.judge_work(effort, evidence, terms.turn.patience)
    checked_in = turn if end.findings else effort.checked_in
    yield from Write(put=[evolve(judgement.effort, checked_in=checked_in)])

    if judgement.step != "go_on":
        txn.log("stall", f"{work} has stalled: {judgement.why}.", turn=turn, todo=work)
    if claim.question is not None:
        yield from open_gate(txn, work, claim.question + _denied(txn, work), turn, end.amendment)
    elif judgement.step == "ask":
        last = f" {writeback.failure['summary']}" if writeback.failure else ""
        question = f"{work} has stalled: {judgement.why}.{last} How should the agent go on?"
        yield from open_gate(txn, work, question + _denied(txn, work), turn, end.amendment)
    elif writeback.result == "wait":
        yield from begin_wait(txn, terms.turn, work, claim.until, claim.probe)


def _denied(txn: Transaction, work: str) -> str:
    if (denial := (txn.head.denied or {}).get(work)) is None:
        return ""
    from turnkeep.core.rules.hosts.denials import denial_words

    return denial_words(denial)
