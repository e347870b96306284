"""`commit = true`: one commit for each passing turn, holding the agent's changes alone."""

from attrs import evolve

from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.program import Steps
from turnkeep.core.base.text import one_line
from turnkeep.core.ledger.lookups import require
from turnkeep.core.model.agents import AgentState
from turnkeep.core.model.todos import Todo, outcome_of
from turnkeep.core.model.turns import Claim, Turn
from turnkeep.core.ports.ledger import Write
from turnkeep.core.ports.tree import Commit, Uncommitted


def persons_changes(agent_state: AgentState | None, root: str) -> Steps[tuple[str, ...]]:
    """What is uncommitted as a turn opens, and is not as the agent's last turn left it."""
    own = agent_state.leftovers if agent_state else {}
    uncommitted = yield from Uncommitted(root)
    return tuple(sorted(path for path, state in uncommitted.items() if own.get(path) != state))


def message_for(turn: Turn, todo: Todo | None, claim: Claim) -> str:
    title = todo.plan.title if todo else f"Work towards outcome {outcome_of(turn.todo)}"
    return f"{one_line(title, 72)}\n\n{claim.note}".strip()


def commit_turn(turn: Turn, todo: Todo | None, claim: Claim, root: str) -> Steps[str | None]:
    return (yield from Commit(root, turn.turn, message_for(turn, todo, claim), turn.spared))


def leftovers(turn: Turn, root: str) -> Steps[dict[str, str] | None]:
    """None where git cannot say, which must not keep a turn from being closed."""
    try:
        spared, uncommitted = set(turn.spared), (yield from Uncommitted(root))
    except BadInput:
        return None
    return {path: state for path, state in uncommitted.items() if path not in spared}


def remember_leftovers(agent: str, changes: dict[str, str]) -> Steps[None]:
    yield from Write(put=[evolve((yield from require(AgentState, agent)), leftovers=changes)])
