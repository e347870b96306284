"""The goal file names a host among those that the registry lists."""

import pytest

from support.rig import Rig
from turnkeep.core.base.problem import BadInput
from turnkeep.core.model.goal import HostChoice
from turnkeep.core.rules.goal_file.reading import parse_goal
from turnkeep.core.turn.host.choosing import AskedHosts, chosen_hosts
from turnkeep.interpreter.live import Interpreter

GOAL = 'objective = "x"\noutcome = [{{ check = "x" }}]\n[host]\nname = "{}"\n'


@pytest.mark.parametrize("name", ["vi", ""])
def test_an_unknown_host_is_refused_with_the_choices(name):
    with pytest.raises(BadInput, match=r'host\.name must be "codex" or "claude"'):
        Rig(GOAL.format(name), {})


def test_letter_case_is_ignored():
    assert parse_goal(GOAL.format("Codex").encode()) == parse_goal(GOAL.format("codex").encode())
    assert Rig(GOAL.format("Codex"), {"x": lambda files: False}).status()["state"]


def test_a_host_that_only_another_version_knows_is_refused_unless_another_is_asked_for():
    rig = Rig(GOAL.format("codex"), {})
    rig.world.host_names = ("claude",)
    terms = rig.records("revisions")[-1].terms
    run = Interpreter(rig.world, rig.caller.goal).run
    with pytest.raises(BadInput, match='must be "claude"'):
        run(chosen_hosts(terms, AskedHosts()))
    assert list(run(chosen_hosts(terms, AskedHosts(HostChoice("claude"))))) == ["claude"]
