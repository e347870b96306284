"""What people see of a review, and accepting a result in spite of one."""

from attrs import evolve

from turnkeep.core.admin.steering import close_gate
from turnkeep.core.base.commands import phrase
from turnkeep.core.base.problem import Refused
from turnkeep.core.base.program import Steps
from turnkeep.core.base.text import counted
from turnkeep.core.ledger.authority import require_outsider
from turnkeep.core.ledger.lookups import require
from turnkeep.core.ledger.reviews import log_if_proved, verified_review
from turnkeep.core.ledger.summary import read_summary_and_tree
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.model.blockers import Gate
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.reviews import Review, review_key
from turnkeep.core.model.roles import REVIEW
from turnkeep.core.model.status import RequirementStatus, ReviewStatus
from turnkeep.core.model.summary import Summary
from turnkeep.core.ports.ledger import Read, Write
from turnkeep.core.ports.machine import IsFolder
from turnkeep.core.ports.tree import Fingerprint
from turnkeep.core.rules.reviews import objections
from turnkeep.core.turn.alerts.notifying import send_notices


def coverage(
    caller: Caller, summary: Summary, *, proved: bool
) -> Steps[tuple[list[RequirementStatus], ReviewStatus | None]]:
    """A requirement is met only on the tree that was reviewed. An objection stays till a proof."""
    review, current = yield from _review_to_show(caller, summary)
    counts = review is not None and (current or not proved)
    verdicts = {
        (it["outcome"], it["requirement"], it["text"]): it
        for it in (review.verdicts if review and counts else ())
        if current or not it["met"]
    }
    requirements = []
    for outcome in summary.terms.outcomes:
        for number, text in enumerate(outcome.requirements, 1):
            shown = RequirementStatus(
                outcome=outcome.id,
                requirement=number,
                text=text,
                standing="not_examined",
                evidence=None,
            )
            if verdict := verdicts.get((outcome.id, number, text)):
                shown["standing"] = "met" if verdict["met"] else "unmet"
                shown["evidence"] = verdict["evidence"]
            requirements.append(shown)
    required = summary.terms.review is not None
    status = ReviewStatus(
        required=required,
        state="none",
        reason="None yet. It comes once every check passes.",
        turn=None,
        findings=[],
        gate=None,
        approve=None,
    )
    if review is None:
        return requirements, status if required else None
    hold = summary.blockers.get(REVIEW)
    if current and hold and hold.gate and hold.gate == review.gate:
        status["approve"] = caller.command("approve", hold.gate)
    status["turn"], status["gate"] = review.turn, review.gate if current else None
    status["findings"] = list(review.findings) if counts else []
    held = review.failure or f"It has {counted(len(objections(review)), 'objection')}."
    if not current:
        status["state"], status["reason"] = "stale", "It was of an earlier tree or revision."
    elif review.passed:
        status["state"], status["reason"] = "passed", "It has no objection."
    elif review.approved:
        status["state"] = "approved"
        status["reason"] = f"A person accepted the result at {review.gate} all the same. {held}"
    else:
        status["state"], status["reason"] = "failed" if review.failure else "vetoed", held
    return requirements, status


def _review_to_show(caller: Caller, summary: Summary) -> Steps[tuple[Review | None, bool]]:
    """That of this tree and revision, with True, or else the last."""
    head, tree = summary.head, summary.tree
    if head.last_review is None:
        return None, False
    if tree is None and not summary.unmerged and (yield from IsFolder(caller.root)):
        tree = yield from Fingerprint(caller.root)
    tree = tree or (head.verification["tree"] if head.verification else "")
    if current := (yield from Read(Review, review_key(head.revision, tree))):
        return current, True
    return (yield from Read(Review, head.last_review)), False


def approve_review(caller: Caller, gate: Gate) -> Steps[None]:
    """For the tree and revision that were reviewed, and no other."""
    yield from require_outsider(caller, "accept a result in spite of its review")
    tree = (yield from read_summary_and_tree(caller)).tree

    def record(txn: Transaction) -> Steps[None]:
        review = yield from verified_review(txn.head)
        if review is None or review.gate != gate.id or tree not in (None, review.tree):
            raise Refused(
                "changed_since_gate",
                f"The work or the goal has moved on since gate {gate.id} was opened, "
                "so nothing was approved.",
                phrase("Go on with: {}", caller.command("run")),
            )
        if review.approved:
            return
        if (latest := (yield from require(Gate, gate.id))).closed_at is None:
            yield from close_gate(txn, latest, "The result is accepted as it is.")
        yield from Write(put=[evolve(review, approved=True)])
        txn.update(review_rounds=0)
        txn.log("review", f"A person accepted the result at {gate.id}, in spite of its review.")
        yield from log_if_proved(txn)

    yield from transact(record)
    yield from send_notices(caller)
