"""The person stays in the real host, and its agent calls turnkeep."""

import json
import os
import signal
import subprocess
import threading
import time

import pytest

from support.command import Project
from support.hosted import HostedProject
from support.processes import eventually
from support.provider import USUAL, Provider, mcp, say, shell, structured, tool
from support.real_hosts import HEADLESS, HOSTS

GOAL = """\
objective = "Both files are there."
[[outcome]]
id = "both"
check = "test -f one -a -f two"
[[todo]]
id = "one"
title = "Make the first file"
check = "test -f one"
[[todo]]
id = "two"
title = "Make the second file"
check = "test -f two"
"""
EDITS = {"codex": [], "claude": ["--permission-mode", "acceptEdits"]}
both = pytest.mark.parametrize("name", HOSTS)


@pytest.fixture
def project(name, tmp_path):
    with Provider() as provider:
        project = HostedProject(name, tmp_path, provider)
        project.apply(GOAL)
        yield project


def set_up(project, *options):
    project.run("setup", project.host.name, *options)
    project.host.trust_hooks()


def make(project, file):
    if project.host.name == "codex":
        return shell(f"touch {file}")
    return tool("Write", {"file_path": f"{project.root}/{file}", "content": ""})


def work(project, *steps):
    project.provider.add(*steps)
    finished = project.host.run("Work on the goal.", *EDITS[project.host.name])
    assert finished.returncode == 0, finished.stdout + finished.stderr
    assert not project.provider.steps, project.provider.requests[-1].outputs
    return finished


def as_printed(marker):
    """An agent that runs the last command that follows `marker`."""

    def step(request):
        line = request.text.rpartition(marker)[2].partition("\n")[0]
        assert line.startswith("turnkeep "), request.text[-1500:]
        return shell(line.partition("</")[0])

    return step


def assert_proved_and_metered(project):
    status = project.json("status")
    assert (status["state"], status["budget"]["turns"]["spent"]) == ("proved", 2)
    # The call that asked for the first turn came before the goal's time.
    assert status["budget"]["tokens"]["spent"] == project.provider.sent.total - USUAL.total
    assert "unmetered" not in status["budget"]["tokens"]


@both
def test_the_stop_hook_keeps_an_agent_going_until_the_goal_is_proved(project):
    set_up(project)
    work(
        project,
        shell("turnkeep next"),
        make(project, "one"),
        say("I think that is enough."),
        as_printed("the command that closes it: "),
        shell("turnkeep done"),
        say("That was a good day's work."),
        as_printed("Go on with: "),
        make(project, "two"),
        shell("turnkeep done"),
        shell("turnkeep next"),
        say("It is proved."),
    )
    assert_proved_and_metered(project)


@both
def test_an_agent_finishes_a_goal_through_mcp(project):
    set_up(project, "--mcp")
    turn = [mcp("turnkeep", "next"), None, mcp("turnkeep", "done", {"note": "Made."})]
    first, second = ([step or make(project, file) for step in turn] for file in ("one", "two"))
    work(project, *first, say("Enough."), *second, turn[0], say("It is proved."))
    assert "Make the first file" in project.provider.requests[1].output
    assert_proved_and_metered(project)


@both
def test_the_hook_holds_neither_a_bystander_nor_an_idle_agent_nor_a_host_under_run(name, project):
    set_up(project)
    work(project, shell("turnkeep status"), say("Only looking."))
    work(project, shell("turnkeep next"), say("No."), say("Still no."))
    assert len(project.provider.requests) == 5

    before = project.spent("tokens")
    project.provider.add(make(project, "one"), structured({"result": "done"}))
    project.run("run", "--once")
    assert len(project.provider.requests) == 7
    assert project.spent("tokens") == before + 2 * USUAL.total


@pytest.mark.parametrize("name", ["claude"])
def test_after_a_clear_the_mcp_server_follows_the_new_conversation(project):
    set_up(project, "--mcp")
    project.provider.add(*[mcp("turnkeep", "next"), say("No."), say("Still no.")] * 2)
    command = ["claude", *HEADLESS["claude"], "--input-format", "stream-json"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, env=project.env, cwd=project.root, **pipes) as host:
        for prompt in ("Work.", "/clear", "Work."):
            message = {"type": "user", "message": {"role": "user", "content": prompt}}
            print(json.dumps(message), file=host.stdin, flush=True)
            next(line for line in host.stdout if json.loads(line)["type"] == "result")
        host.communicate(timeout=60)

    last = project.provider.requests[-1]
    assert len(last.outputs) == 1
    assert "Both files are there." in last.output
    assert "is still open. Finish it" in last.text


@both
def test_a_check_outlasts_the_hosts_tool_timeout_and_runs_once(name, project):
    runs, hold = project.home / "runs", project.home / "hold"
    slow = "cd $TURNKEEP_HOME; echo ran >> runs; while [ -f hold ]; do sleep 0.05; done"
    goal = (project.root / "turnkeep.toml").read_text()
    project.apply(goal.replace('"test -f one"', f'"{slow}"'))
    set_up(project)
    hold.touch()
    impatient = {
        "codex": tool(
            "exec", "await tools.exec_command({cmd: 'turnkeep done', yield_time_ms: 250})"
        ),
        "claude": tool("Bash", {"command": "turnkeep done", "timeout": 1000}),
    }

    def again(request):
        eventually(runs.exists)
        threading.Timer(3, hold.unlink).start()
        return shell("turnkeep done")

    work(project, shell("turnkeep next"), impatient[name], again, say("No."), say("Still no."))
    assert "It costs one turn." in project.provider.requests[3].output
    assert (runs.read_text(), project.spent("turns")) == ("ran\n", 1)


def test_a_done_that_the_host_killed_is_joined_by_the_next(tmp_path):
    runs, hold = tmp_path / "runs", tmp_path / "hold"
    slow = "echo ran >> ../runs; while [ -f ../hold ]; do sleep 0.05; done"
    project = Project(tmp_path)
    project.apply(GOAL.replace('"test -f one"', f'"{slow}"'))
    project.run("next")
    hold.touch()
    with project.start("done", start_new_session=True) as first:
        eventually(runs.exists)
        os.killpg(first.pid, signal.SIGKILL)
    with project.start("done") as second:
        time.sleep(1)
        hold.unlink()
        assert "It costs one turn." in second.communicate(timeout=60)[0]
    assert runs.read_text() == "ran\n"
