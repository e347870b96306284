"""The reviewer: it is shown the change and none of the worker's claims, and can only veto."""

from functools import partial

from turnkeep.core.base.documents import JsonObject
from turnkeep.core.base.program import Steps
from turnkeep.core.base.text import counted, one_line
from turnkeep.core.delivery.review_prompt import MAX_DIFF_BYTES, Changed, review_prompt
from turnkeep.core.ledger.blockers import open_gate
from turnkeep.core.ledger.captures import OpenTurn
from turnkeep.core.ledger.lookups import current_revision, require
from turnkeep.core.ledger.reviews import log_if_proved
from turnkeep.core.ledger.transaction import Transaction
from turnkeep.core.model.blockers import WHOLE_GOAL
from turnkeep.core.model.changes import Pair
from turnkeep.core.model.goal import Terms
from turnkeep.core.model.head import Revision
from turnkeep.core.model.outcomes import Finding, OutcomeState
from turnkeep.core.model.record import ordinal
from turnkeep.core.model.reviews import Review
from turnkeep.core.model.roles import REVIEW
from turnkeep.core.ports.changes import Patch, ReadDifferences, ReadPatch
from turnkeep.core.ports.copies import Copy, LayOver
from turnkeep.core.ports.host_setup import ListHosts
from turnkeep.core.ports.ledger import Scan, Write
from turnkeep.core.ports.machine import WriteFile
from turnkeep.core.ports.tree import Fingerprint
from turnkeep.core.rules.proof.checks import fault
from turnkeep.core.rules.reviews import objections, read_by_hosts, read_review
from turnkeep.core.turn import vetoes
from turnkeep.core.turn.attempts import Assessment, Submission
from turnkeep.core.turn.changes import combining as changes
from turnkeep.core.turn.roles.base import RoleTurn
from turnkeep.core.turn.writeback import TurnEnd

_FAULTS_SHOWN = 30
_RESTLESS = (
    "The tree keeps changing while it is reviewed, so no review counts. "
    "Stop what writes to it, or have git ignore those files, and answer to go on."
)


class Reviewer(RoleTurn):
    sees_history = False
    """Commit messages are the worker's claims."""

    def prompt(self, opened: OpenTurn, copy: Copy, *, structured: bool) -> Steps[str]:
        assert opened.lease.checkpoint is not None
        changed = yield from _changed(opened.lease.checkpoint, copy)
        checked = {it.outcome: it for it in (yield from Scan(OutcomeState))}
        prompt, pages = review_prompt(
            opened.capture.document["work"]["answers"],
            (yield from self._terms()),
            checked,
            self.turn.tree,
            changed,
            structured=structured,
        )
        for name, page in pages.items():
            yield from WriteFile(f"{copy.root}/{name}", page.encode(), replace=True)
        return prompt

    def judge(self, submission: Submission, report: JsonObject) -> Steps[Assessment]:
        verdicts, findings, faults = read_review(report, (yield from self._terms()))
        if faults:
            details = "\n".join(faults[1:_FAULTS_SHOWN])
            failure = fault(REVIEW, f"The review cannot be used. {faults[0]}", details)
            return self.rejected(submission.claim, failure)
        review = Review(self.turn.revision, self.turn.tree, self.turn.turn, verdicts, findings)
        held = counted(len(objections(review)), "objection")
        note = "The review passed." if review.passed else f"The review has {held}."
        overtaken = (yield from Fingerprint(self.root)) != self.turn.tree
        end = TurnEnd("done", submission.claim._replace(note=note))
        return Assessment(end, then=partial(_record, review, overtaken=overtaken))

    def give_up(self, failure: Finding, txn: Transaction) -> Steps[None]:
        why = f"No review could be had: {one_line(failure['summary'], 400)}"
        review = Review(self.turn.revision, self.turn.tree, self.turn.turn, failure=why)
        return _record(review, txn, overtaken=False)

    def _terms(self) -> Steps[Terms]:
        """As the turn opened. A review is of one revision, whatever is applied meanwhile."""
        return (yield from require(Revision, ordinal(self.turn.revision))).terms


ROLE = Reviewer


def _changed(checkpoint: str, copy: Copy) -> Steps[Changed]:
    """The copy loses the changes to what its host would obey. They stay in the diff, as data."""
    total = yield from changes.read_total()
    if (pair := total.pair) is None:
        return Changed([], Patch("", cut=False), total.whole)
    before = pair["before"]
    differing = yield from ReadDifferences(before, checkpoint)
    if put_back := read_by_hosts(differing, (yield from ListHosts())):
        yield from LayOver(copy.root, before, put_back)
    return Changed(
        (yield from changes.files_of(pair)),
        (yield from ReadPatch(before, pair["after"], MAX_DIFF_BYTES)),
        total.whole,
        (yield from changes.files_of(Pair(before=pair["after"], after=checkpoint))),
        put_back,
    )


def _record(review: Review, txn: Transaction, *, overtaken: bool) -> Steps[None]:
    """`overtaken` says that the tree changed while it was reviewed."""
    rules = (yield from current_revision(txn.head)).terms.review
    rounds = (txn.head.review_rounds or 0) + (review.failure is None)
    last_round = rules is not None and rounds >= rules.rounds
    txn.update(
        last_review=review.key, review_rounds=0 if review.passed and not overtaken else rounds
    )
    yield from Write(put=[review])
    if review.revision != txn.head.revision:
        return  # The guard asks for a review of the new one.
    if review.passed and overtaken and last_round:
        yield from open_gate(txn, WHOLE_GOAL, _RESTLESS, review.turn)
    elif review.passed and rules is not None and not overtaken:
        yield from log_if_proved(txn)
    elif not last_round:
        yield from vetoes.add_todos(txn, review)
    yield from vetoes.tend_gate(review.tree, txn)
