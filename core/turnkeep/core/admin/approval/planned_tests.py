"""A plan's tests become the agents' work as it is approved: in the diff, commits and the branch."""

from collections.abc import Sequence
from functools import partial

from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.lookups import require
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.model.agents import AgentState
from turnkeep.core.model.changes import ONLY, Pair
from turnkeep.core.model.drafts import Draft
from turnkeep.core.model.goal import Terms
from turnkeep.core.model.ids import turn_key
from turnkeep.core.model.repository import States
from turnkeep.core.model.roles import PLAN
from turnkeep.core.model.turns import Turn
from turnkeep.core.ports.changes import AmendCheckpoint
from turnkeep.core.ports.checkpoints import TakeCheckpoint
from turnkeep.core.ports.commits import Commit, SurveyRepository
from turnkeep.core.ports.ledger import Read
from turnkeep.core.rules.commits.commit_message import commit_message
from turnkeep.core.rules.commits.ownership import why_not_committed
from turnkeep.core.turn.changes import combining as changes
from turnkeep.core.turn.changes.checkpoints import add_stretch, describe_counts
from turnkeep.core.turn.changes.leftovers import update_agent


def adopt_tests(root: str, terms: Terms) -> Steps[None]:
    """As they are in the tree, with any edit of the person's."""
    draft = yield from require(Draft, ONLY)
    if not (draft.written and draft.tests and (paths := draft.tests["paths"])):
        return
    turn = yield from require(Turn, turn_key(draft.tests["turn"]))
    after = (yield from TakeCheckpoint(root, turn.turn)) or ""
    before = yield from AmendCheckpoint(after, dict.fromkeys(paths), turn.turn)
    pair = Pair(before=before, after=after)
    counts = yield from changes.counts_of(pair)
    uncommitted = yield from _commit(root, turn.turn, paths, terms)
    if counts:
        yield from transact(partial(_record, turn, pair, counts, uncommitted))


def commit_tests(root: str, terms: Terms) -> Steps[None]:
    """For a goal that starts to commit only after its plan was approved."""
    if (draft := (yield from Read(Draft, ONLY))) and draft.written and draft.tests:
        yield from _commit(root, draft.tests["turn"], draft.tests["paths"], terms)


def _commit(root: str, turn: str, paths: Sequence[str], terms: Terms) -> Steps[States]:
    """Workers see only commits. What git refuses now goes into the next turn's commit."""
    try:
        found = (yield from SurveyRepository(root)).changes
    except BadInput:  # There is no repository.
        return {}
    ours, rules = {path: found[path] for path in paths if path in found}, terms.turn
    allowed = [it for it in ours if not why_not_committed(it, ours[it], rules.commit_allow)]
    if rules.commit and allowed:
        title = "Add the plan's tests"
        message = commit_message(
            rules.commit_message, summary="", title=title, todo=PLAN, turn=turn, note=""
        )
        yield from Commit(root, (turn,), message, tuple(allowed))
        found = (yield from SurveyRepository(root)).changes
    return {path: found[path].state for path in paths if path in found}


def _record(
    turn: Turn, pair: Pair, counts: dict[str, int], uncommitted: States, txn: Transaction
) -> Steps[None]:
    if not (yield from changes.stretches_of(turn.turn)):
        text = f"The plan's tests are {describe_counts(counts)}."
        txn.log("changes", text, turn=turn.turn, todo=PLAN, agent=turn.agent)
        yield from add_stretch(turn.turn, pair, counts, txn)
    state = yield from require(AgentState, turn.agent)
    yield from update_agent(turn.agent, {}, state.leftovers | uncommitted)
