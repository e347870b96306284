"""`run --detach`, `stop`, `log --follow`, and runs that die, through the installed command."""

import json
import os
import pty
import signal

import pytest

from support.command import Project
from support.goals import HONEST_HOST, goal
from support.processes import doomed_python, eventually, is_alive, pid_in


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    project.git("commit", "-q", "--allow-empty", "-m", "Start")
    project.apply(goal("app", notify=f"cat >> {tmp_path}/heard", turn={"commit": True}))
    project.host = (
        f"echo $$ > {tmp_path}/host; until test -f {tmp_path}/go; do sleep 0.1; done; {HONEST_HOST}"
    )
    yield project
    (tmp_path / "go").touch()


def heard(project):
    file = project.folder / "heard"
    return list(map(json.loads, file.read_text().splitlines())) if file.exists() else []


@pytest.mark.parametrize("more", [(), ("--workers", 2)], ids=["alone", "workers"])
def test_a_detached_run_is_stopped_resumed_and_followed(project, more):
    run = ("run", "--detach", "--host-command", project.host, *more)
    started = project.json(*run)
    host = pid_in(project.folder / "host")
    assert os.getsid(started["pid"]) == started["pid"]
    assert project.json(*run, exit=4)["error"] == "already_running"
    status = project.json("status")
    assert (status["state"], status["running"], status["interrupted"]) == ("working", True, False)

    stopped = project.json("stop")
    assert not is_alive(host)
    assert project.json("stop", exit=4)["error"] == "not_running"
    assert project.json("status")["then"] == stopped["then"]

    assert "in the background" in project.shell(stopped["then"])
    with project.start("log", "--follow") as following:
        (project.folder / "go").touch()
        assert "Proved." in following.communicate(timeout=120)[0]
    assert [each["event"] for each in heard(project)] == ["proved"]
    assert project.json("status")["budget"]["turns"]["spent"] == 1


def test_a_detached_run_that_fails_at_once_says_why(project):
    failed = project.run("run", "--detach", "--stay", "--host-command", "no-such-agent", exit=6)
    assert "no-such-agent" in failed.stderr
    assert "--stay" in project.json("status")["then"]
    screen = project.run("status").stdout
    assert "\nStopped. The host exited with status 127." in screen
    assert "no-such-agent: not found" in screen
    assert [each["event"] for each in heard(project)] == ["stopped"]


def test_a_killed_run_is_seen_at_once_and_its_process_id_is_not_trusted(project):
    with project.start("run", "--host-command", project.host) as run:
        host = pid_in(project.folder / "host")
        (file,) = project.home.glob("runs/*/*.json")
        with doomed_python("import time; time.sleep(300)") as other:
            file.write_text(json.dumps(json.loads(file.read_text()) | {"pid": other.pid}))
            assert project.json("stop", exit=4)["error"] == "not_stopped"
            run.kill()
            run.wait()
            screen = project.run("status").stdout
            assert "\nInterrupted. " in screen
            assert project.host in screen
            project.run("stop")
            assert (other.poll(), is_alive(host)) == (None, False)


def test_a_detached_run_that_is_killed_is_an_event(project):
    os.kill(project.json("run", "--detach", "--host-command", project.host)["pid"], signal.SIGKILL)
    assert "killed" in eventually(lambda: heard(project), 120)[0]["text"]
    assert "Interrupted. It was killed" in project.run("status").stdout


def test_a_signal_while_a_failure_is_being_announced_does_not_hide_the_failure(project):
    project.apply(goal("app", notify='kill -INT "$(cat ~/run)"; sleep 30'))
    with project.start("run", "--host-command", "no-such-agent") as run:
        (project.folder / "run").write_text(str(run.pid))
        _, said = run.communicate(timeout=60)
    assert (run.returncode, "Traceback" in said) == (6, False)


def test_a_lost_terminal_is_an_event(project):
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with project.start("run", "--host-command", project.host, **streams) as run:
        os.close(theirs)
        host = pid_in(project.folder / "host")
        os.close(ours)
        run.send_signal(signal.SIGHUP)
    assert run.returncode == 128 + signal.SIGHUP
    eventually(lambda: not is_alive(host))
    assert [each["text"] for each in heard(project)] == ["The run stopped. Its terminal was lost."]
    assert "Interrupted. Its terminal was lost." in project.run("status").stdout


def test_the_host_of_a_run_that_an_agent_was_refused_is_not_offered_to_the_person(project):
    project.apply(goal("app", review={}))
    agent = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "at-work"}
    project.run("next", env=agent)
    project.run("done", "--result", "abandoned", env=agent)
    project.run("run", "--host-command", "echo pass", env=agent, exit=4)
    assert "echo pass" not in project.run("status").stdout
