"""`run` with more than one host, through the command."""

import os
import signal
import time

import pytest

from support.command import Project
from support.goals import HONEST_HOST, goal, spent
from support.hosted import HostedProject
from support.processes import eventually, is_alive, pid_in
from support.provider import Provider, Usage, hang, shell, structured, tool, usage_limit
from support.real_hosts import RealHost

DONE = structured({"result": "done"})
CODEX = {"name": "codex", "prices": {"input": 1000, "output": 1000}}


@pytest.fixture
def both(tmp_path):
    """A project on a machine with both real hosts, and each one's provider."""
    with Provider() as first, Provider() as second:
        project = HostedProject("codex", tmp_path, first)
        claude = RealHost("claude", tmp_path, second)
        path = f"{project.env['PATH']}{os.pathsep}{claude.env['PATH']}"
        project.env = claude.env | project.env | {"PATH": path}
        project.apply(goal(host=CODEX))
        yield project, first, second


def write_app(project):
    return tool("Write", {"file_path": str(project.root / "app"), "content": ""})


def shares(project):
    return {each["host"]: each["spent"] for each in project.json("status")["hosts"]}


def test_the_real_codex_at_its_limit_hands_its_turn_to_the_real_claude_code(both):
    project, codex, claude = both
    codex.add(shell("touch draft", usage=Usage(700, 0, 50)), usage_limit(time.time() + 9000))
    claude.add(write_app(project), DONE)
    project.run("run", "--fallback", "claude", "--no-wait")

    brief = str(claude.requests[0].body)
    assert all(part in brief for part in ("The app works.", "draft (added)"))
    used, status = shares(project), project.json("status")
    assert used["codex"] == {"turns": 1, "tokens": 750, "usd": 0.75}
    assert used["claude"]["tokens"] == claude.sent.total
    assert 0 < used["claude"]["usd"] < 0.1
    assert (status["state"], spent(status)) == ("proved", 1)
    assert spent(status, "usd") == pytest.approx(0.75 + used["claude"]["usd"])
    for command in ("status", "report"):
        assert "by codex: 1 turn, 750 tokens, 0.75 usd" in project.run(command).stdout
    log = project.run("log").stdout
    assert log.index("codex has reached its usage limit") < log.index("claude takes the turn over")


def test_a_call_left_by_a_killed_run_is_read_by_its_own_host_at_its_own_prices(both):
    project, codex, _ = both
    codex.add(shell("touch draft", usage=Usage(700, 0, 50)), hang())
    with project.start("run") as run:
        eventually(lambda: len(codex.requests) == 2, seconds=90)
        run.kill()
    project.apply(goal(host={"command": "touch app"}))
    project.run("run")
    assert shares(project)["codex"] == {"turns": 1, "tokens": 750, "usd": 0.75}


def test_busy_turns_only_a_matching_failure_into_no_capacity(tmp_path):
    project = Project(tmp_path)
    project.apply(goal(host={"command": "cat ~/says; exit 1", "busy": r"^HTTP 4\d9"}))
    (tmp_path / "says").write_text("Trying.\nHTTP 429: slow down\n")
    project.run("run", "--no-wait", exit=11)
    assert spent(project.json("status")) == 0
    (tmp_path / "says").write_text("No such option.\n")
    project.run("run", "--no-wait", exit=12)
    assert "No such option." in project.run("status").stdout


def test_each_worker_falls_back_and_a_signal_ends_the_fallback(tmp_path):
    project = Project(tmp_path)
    second = f"test -e ~/go || {{ echo $$ > ~/pid-$TURNKEEP_TODO; exec sleep 100; }}; {HONEST_HOST}"
    hosts = {"host": {"command": "exit 75"}, "fallback": [{"command": second}]}
    project.apply(goal("a", "app", turn={"commit": True}, **hosts))
    project.git("add", "-A")
    project.git("commit", "-qm", "Start")
    with project.start("run", "--workers", "2") as run:
        pids = [pid_in(tmp_path / f"pid-{todo}") for todo in ("a", "app")]
        run.send_signal(signal.SIGTERM)
        run.communicate()
    assert not any(map(is_alive, pids))
    (tmp_path / "go").touch()
    project.run("run", "--workers", "2")
    assert shares(project)["command 2"] == {"turns": 2}


def test_doctor_warns_of_a_fallback_that_is_missing_or_signed_out(both):
    project, codex, claude = both
    project.apply(goal(host=CODEX, fallback=[{"name": "claude"}]))

    def warnings(**env):
        found = project.json("doctor", env=env)["warnings"]
        return {each["code"]: each["fix"] for each in found if each["code"].startswith("host")}

    assert warnings() == {}
    assert "/login" in warnings(ANTHROPIC_API_KEY="")["host_signed_out"]
    assert "npm install" in warnings(PATH=project.host.env["PATH"])["host_missing"]
    assert codex.requests == claude.requests == []
