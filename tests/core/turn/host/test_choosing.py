"""The goal file names a host among those that the registry lists."""

import pytest

from support.rig import Rig
from turnkeep.core.base.problem import BadInput
from turnkeep.core.rules.goal_file.reading import parse_goal

GOAL = 'objective = "x"\noutcome = [{{ check = "x" }}]\n[host]\nname = "{}"\n'


@pytest.mark.parametrize("name", ["vi", ""])
def test_an_unknown_host_is_refused_with_the_choices(name):
    with pytest.raises(BadInput, match=r'host\.name must be "codex" or "claude"'):
        Rig(GOAL.format(name), {})


def test_letter_case_is_ignored():
    assert parse_goal(GOAL.format("Codex").encode()) == parse_goal(GOAL.format("codex").encode())
    assert Rig(GOAL.format("Codex"), {"x": lambda files: False}).status()["state"]
