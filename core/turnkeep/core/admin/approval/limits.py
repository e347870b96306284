"""`budget`: changing a limit in the goal file, and approving that change alone."""

from collections.abc import Mapping
from functools import partial

from attrs import evolve

from turnkeep.core.admin.approval.applying import Approval
from turnkeep.core.base.commands import Text
from turnkeep.core.base.documents import digest
from turnkeep.core.base.program import Steps, program
from turnkeep.core.ledger.authority import require_person
from turnkeep.core.ledger.lookups import current_revision, read_head
from turnkeep.core.ledger.planned_todos import approved_todos
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.goal import MAX_GOAL_FILE_BYTES, Proposal
from turnkeep.core.model.reviews import Review, review_key
from turnkeep.core.ports.ledger import Scan, Write
from turnkeep.core.ports.machine import ReadFile, WriteFile
from turnkeep.core.ports.store import Span
from turnkeep.core.rules.goal_file.changes import compare
from turnkeep.core.rules.goal_file.reading import parse_goal
from turnkeep.core.rules.goal_file.signature import signature_of
from turnkeep.core.rules.goal_file.writing import with_limits
from turnkeep.core.rules.limits import possible_limits


@program
def change_limits(caller: Caller, asked: Mapping[str, float]) -> Steps[Approval]:
    """`asked` is by meter. Other edits to the file, and to protected files, stay unapproved."""
    yield from require_person(caller, "change the budget")
    head = yield from read_head()
    limits = possible_limits(asked, head.spent)
    path = (yield from current_revision(head)).file_in(caller.root)
    content = yield from ReadFile(path, MAX_GOAL_FILE_BYTES)
    warnings: list[Text] = []
    digests = {}
    if content is None or parse_goal(content).id not in (None, caller.goal):
        warnings.append(f"{path} no longer holds this goal, so only the ledger has the new limit.")
    elif (edited := with_limits(content, limits)) != content:
        yield from WriteFile(path, edited, replace=True)
        digests = {digest(content): digest(edited)}
    approval = yield from transact(partial(_record, caller.goal, limits, digests))
    return approval._replace(warnings=warnings)


def _record(
    goal: str, limits: Mapping[str, float], digests: Mapping[str, str], txn: Transaction
) -> Steps[Approval]:
    previous = yield from current_revision(txn.head)
    budget = evolve(previous.terms.budget, **limits)  # type: ignore[arg-type]
    terms = evolve(previous.terms, budget=budget)
    if not (changes := compare(previous.terms, terms)):
        return Approval(goal, previous.number, changed=False, changes=[], warnings=[])
    revision = evolve(
        previous,
        number=txn.count("revision"),
        at=txn.now,
        terms=terms,
        # Where the file holds other edits, only the signature can vouch for it.
        file_digest=digests.get(previous.file_digest, ""),
        signature=signature_of(Proposal(goal, terms, (yield from approved_todos()))),
        weakened=[change.what for change in changes if change.weakens] or None,
    )
    # A reviewer judges no limit, so each review stands, be it a pass or a veto.
    reviews = yield from Scan(Review, Span(review_key(previous.number, tree="")))
    yield from Write(put=[revision, *(evolve(it, revision=revision.number) for it in reviews)])
    if txn.head.counted_at_revision == previous.number:
        txn.update(counted_at_revision=revision.number)
    what = "; ".join(change.what for change in changes)
    txn.log("revision", f"Revision {revision.number} is approved: {what}.")
    return Approval(goal, revision.number, changed=True, changes=changes, warnings=[])
