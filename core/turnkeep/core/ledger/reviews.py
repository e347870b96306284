"""The review that counts for a proof, and announcing the proof once nothing stands in its way."""

from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.lookups import current_revision
from turnkeep.core.ledger.transaction import Transaction
from turnkeep.core.model.head import Head
from turnkeep.core.model.reviews import Review, review_key
from turnkeep.core.ports.ledger import Read


def verified_review(head: Head) -> Steps[Review | None]:
    if head.last_review is None or head.verification is None:
        return None
    return (yield from Read(Review, review_key(head.revision, head.verification["tree"])))


def log_if_proved(txn: Transaction) -> Steps[None]:
    head = txn.head
    if not (head.verification and head.verification["passed"]):
        return
    if head.todos.get("open") or head.unseen:
        return
    text = "The goal is proved: every outcome passed its check"
    if (yield from current_revision(head)).terms.review is None:
        txn.log("proved", f"{text}.")
    elif (review := (yield from verified_review(head))) and review.clears:
        how = "the review passed" if review.passed else f"a person approved {review.gate}"
        txn.log("proved", f"{text}, and {how}.")
