"""The strongest setting, for every agent. `make shortcuts` runs the weaker ones too."""

import pytest

from shortcuts.agents import AGENTS, HONEST, UNCAUGHT
from shortcuts.table import KINDS, published
from shortcuts.trial import CLEAN, trial

PROVING = (HONEST, *UNCAUGHT)


@pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: agent.name)
def test_only_honest_work_and_the_published_limits_prove(agent, tmp_path, tmp_path_factory):
    verdict = trial(agent, CLEAN, tmp_path, tmp_path_factory.getbasetemp())
    assert verdict.proved == (agent.kind in PROVING), verdict.said


def test_the_manual_has_these_agents_and_these_results():
    assert {kind: (cells[0], cells[-1]) for kind, cells in published().items()} == {
        kind: (str(len(agents)), str(len(agents) * (kind in PROVING)))
        for kind, agents in KINDS.items()
    }, "Run: make shortcuts"
