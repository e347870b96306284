"""Who works on a goal, where, and with which host."""

import pytest
from attrs import evolve

from support.goals import goal, rig_of
from turnkeep.core.admin.discovery import place_caller
from turnkeep.core.base.problem import Problem
from turnkeep.core.ledger.lookups import read_head
from turnkeep.core.model.goal import HostChoice
from turnkeep.core.turn.host.choosing import AskedHosts, chosen_hosts, only_host
from turnkeep.interpreter.live import Interpreter


@pytest.mark.parametrize(
    ("asked", "chosen"),
    [
        (HostChoice(), ("codex", "big", ("-a",))),
        (HostChoice("codex", "small", ("-b",)), ("codex", "small", ("-a", "-b"))),
        (HostChoice("claude"), ("claude", None, ())),
    ],
)
def test_the_command_line_outranks_the_files_host_and_takes_nothing_of_another(asked, chosen):
    rig = rig_of(goal(host={"name": "codex", "model": "big", "args": ["-a"]}))
    terms = rig.records("revisions")[-1].terms
    hosts = Interpreter(rig.world, "demo").run(chosen_hosts(terms, AskedHosts(asked)))
    assert list(hosts.values()) == [HostChoice(*chosen)]


@pytest.mark.parametrize(("installed", "exit"), [([], 6), (["codex", "claude"], 2)])
def test_a_host_is_never_guessed(installed, exit):
    assert only_host(["claude"], ["codex", "claude"]) == "claude"
    with pytest.raises(Problem) as caught:
        only_host(installed, ["codex", "claude"])
    assert caught.value.exit == exit


@pytest.mark.parametrize(
    ("caller", "home", "named", "agent", "moved"),
    [
        ({}, "/project", False, "agent", None),
        ({}, "/project", True, "new", None),
        ({"machine": "other"}, "/project", False, "new", None),
        ({"root": "/worktree"}, "/project", False, "new", None),
        ({}, "/gone", False, "agent", "its file"),
    ],
)
def test_only_a_goals_home_inherits_its_agent_even_once_moved(caller, home, named, agent, moved):
    rig = rig_of(goal())
    run = Interpreter(rig.world, "demo").run
    head = evolve(run(read_head()), root=home)
    found = run(
        place_caller(rig.caller._replace(agent="new", **caller), head, "its file", named=named)
    )
    assert (found.agent, found.moved_file) == (agent, moved)
