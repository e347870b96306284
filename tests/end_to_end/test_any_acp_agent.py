"""An ACP agent that is no preset, and the choice among installed hosts, through the command."""

import json
import shlex
import sys

import pytest

from support import acp_agent
from support.command import Project
from support.goals import goal, spent

USAGE = {"inputTokens": 70, "outputTokens": 5, "totalTokens": 75}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def agent(tmp_path):
    script = tmp_path / "script.json"
    steps = [{"shell": "touch app"}, {"result": {"stopReason": "end_turn", "usage": USAGE}}]
    script.write_text(json.dumps({"session/prompt": steps}))
    return shlex.join([sys.executable, acp_agent.__file__, str(script)])


@pytest.mark.parametrize("named_in", ["the command", "the goal file"])
def test_it_proves_a_goal_and_its_usage_is_shown_as_partial(project, agent, named_in):
    in_file = named_in == "the goal file"
    project.apply(goal(host={"acp": agent}) if in_file else goal())
    shown = project.run("run", *([] if in_file else ["--host-acp", agent])).stdout
    status = project.json("status")
    assert (status["state"], spent(status), spent(status, "tokens")) == ("proved", 1, 75)
    assert "partial" in shown


@pytest.mark.parametrize("limit", ["tokens", "usd"])
def test_a_limit_that_it_cannot_meter_is_refused_before_any_turn(project, agent, limit):
    project.apply(goal(budget={limit: 5000}))
    assert "cannot be metered" in project.run("run", "--host-acp", agent, exit=2).stderr
    assert spent(project.json("status")) == 0


@pytest.mark.parametrize("other", [["--host", "codex"], ["--host-command", "true"]])
def test_it_goes_with_no_second_host(project, agent, other):
    project.apply(goal())
    project.run("run", "--host-acp", agent, *other, exit=2)
