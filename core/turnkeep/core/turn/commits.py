"""An agent's own uncommitted changes."""

from attrs import evolve

from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.lookups import require
from turnkeep.core.model.agents import AgentState
from turnkeep.core.ports.ledger import Write


def remember_leftovers(agent: str, changes: dict[str, str]) -> Steps[None]:
    yield from Write(put=[evolve((yield from require(AgentState, agent)), leftovers=changes)])
