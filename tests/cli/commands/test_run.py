"""`run --host-command` with real processes."""

import json
import os
import pty
import select
import signal
from contextlib import contextmanager

import pytest

from support.goals import HONEST_HOST, goal, spent, todo
from support.processes import eventually, is_alive, pid_in

FAMILY = "sleep 300 & echo $! > ../child; echo $$ > ../host; wait"


@contextmanager
def running(project, *arguments, **options):
    with project.start("run", *arguments, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def family(project):
    return [pid_in(project.folder / name) for name in ("host", "child")]


def test_the_host_gets_the_brief_and_after_exit_75_the_same_capture(project):
    project.apply(goal(todo("app", check="test -f app || { echo MISS''ING; false; }")))
    host = """
        echo "$TURNKEEP_TURN $(cksum < "$TURNKEEP_CAPTURE")" >> ../calls
        call=$(grep -c . ../calls); cat > ../brief-$call
        case $call in
            1) exit 75;;
            3) touch app; echo '{"usage": {"tokens": 9, "usd": 0.5}}' > "$TURNKEEP_RESULT";;
        esac
    """
    lines = project.run("run", "--host-command", host).stdout
    calls = (project.folder / "calls").read_text().splitlines()
    assert (len(calls), len(set(calls))) == (3, 1)
    briefs = [(project.folder / f"brief-{call}").read_text() for call in (2, 3)]
    assert "The app works." in briefs[0]
    assert ["MISSING" in brief for brief in briefs] == [False, True]
    for event in ("no capacity", "Attempt 1 of 3", "One turn debited", "The goal is proved"):
        assert sum(event in line for line in lines.splitlines()) == 1
    assert "\x1b" not in lines
    status = project.json("status")
    assert [spent(status, meter) for meter in ("turns", "tokens", "usd")] == [1, 9, 0.5]


def test_the_exit_says_why_a_run_ended(project):
    project.apply(goal("one", "app", budget={"turns": 2}))
    assert project.lines("run", "--host-command", "no-such-host", exit=6)[-1]["fix"]
    project.run("run", "--host-command", "exit 75", "--no-wait", exit=11)
    project.run("run", "--host-command", "true", "--once", exit=3)
    project.run("run", "--host-command", HONEST_HOST, "--once")
    assert "Raise the limit" in project.run("run", "--host-command", "true", exit=13).stdout


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_all_of_the_host_and_the_same_command_carries_on(project, number):
    project.apply(goal("app"))
    host = f"if test -f ../host; then touch app; else {FAMILY}; fi"
    with running(project, "--host-command", host) as run:
        pids = family(project)
        assert os.getpgid(pids[0]) == os.getpgid(pids[1]) != os.getpgid(run.pid)
        run.send_signal(number)
        assert run.communicate(timeout=60)[1] == ""
    assert run.returncode == 128 + number
    assert not any(map(is_alive, pids))
    status = project.json("status")
    assert (status["state"], status["then"].split()[1]) == ("ready", "run")
    assert spent(project.lines("run", "--host-command", host)[-1]) == 1


def test_a_signal_during_a_check_ends_it_and_the_host_is_not_started_again(project):
    project.apply(goal(todo("app", check=f"test -f ../host || {{ {FAMILY}; }}")))
    host = "touch app; echo >> ../calls"
    with running(project, "--host-command", host) as run:
        pids = family(project)
        run.stdout.close()  # As when Ctrl-C ends the whole of a pipeline.
        run.terminate()
        assert run.stderr.read() == ""
    assert run.returncode == 128 + signal.SIGTERM
    assert not any(map(is_alive, pids))
    project.run("run", "--host-command", host)
    assert (project.folder / "calls").read_text() == "\n"


@pytest.mark.parametrize("slow", ["timeout", "check_timeout"])
def test_a_timeout_ends_all_of_a_host_or_a_check_and_fails_the_attempt(project, slow):
    project.apply(goal(todo("app", check=FAMILY), turn={slow: "1s", "attempts": 1}))
    host = FAMILY if slow == "timeout" else "true"
    end = project.lines("run", "--once", "--host-command", host, exit=3)[-1]
    assert "timed out after 1s" in end["last"]["check"]["summary"]
    assert not any(map(is_alive, family(project)))


def test_a_second_run_is_refused_and_one_after_a_crash_ends_the_host_left_behind(project):
    project.apply(goal("app"))
    with running(project, "--host-command", FAMILY) as run:
        pids = family(project)
        refusal = project.json("run", "--host-command", HONEST_HOST, exit=4)
        assert refusal["error"] == "already_running"
        assert all(map(is_alive, pids))
        run.kill()
    assert spent(project.lines("run", "--host-command", HONEST_HOST)[-1]) == 1
    assert not any(map(is_alive, pids))


def test_a_terminal_shows_live_progress(project):
    project.apply(goal("app"))
    host = "echo thinking hard; while ! test -f ../seen; do sleep 0.1; done; touch app"
    ours, theirs = pty.openpty()
    screen = bytearray()

    def shows(*texts):
        if select.select([ours], [], [], 0.1)[0]:
            screen.extend(os.read(ours, 65536))
        return all(text.encode() in screen for text in texts)

    terminal = {"TERM": "xterm", "COLUMNS": "160", "LANG": "C.UTF-8"}
    with running(project, "--host-command", host, stdout=theirs, env=terminal) as run:
        eventually(lambda: shows("· t1-", "· app ·", "s · 0 of 25 turns", "  thinking hard"))
        (project.folder / "seen").touch()
        eventually(lambda: shows("Proved.", "Next:"))
        assert run.wait(60) == 0
    os.close(ours), os.close(theirs)


def test_a_sleeping_run_wakes_when_another_process_resumes_the_goal(project):
    project.apply(goal("app"))
    resume = project.run("pause").stdout.partition(": ")[2]
    with running(project, "--host-command", HONEST_HOST, "--json") as run:
        assert json.loads(run.stdout.readline())["state"] == "paused"
        project.shell(resume)
        assert run.wait(60) == 0


def test_floods_of_invalid_output_are_bounded_and_stay_text(project):
    flood = r"head -c 60000000 /dev/zero | tr '\0' '\377'; printf '\033[2Jthe end'"
    project.apply(goal(todo("app", check=f"{flood}; false"), turn={"attempts": 1}))
    end = project.lines("run", "--once", "--host-command", flood, exit=3)[-1]
    assert end["last"]["check"]["tail"].endswith("\x1b[2Jthe end")
    assert sum(path.stat().st_size for path in project.home.rglob("*")) < 40_000_000
    shown = project.run("log", "--turn", end["last"]["turn"]).stdout
    assert "\\x1b[2Jthe end" in shown
    assert len(shown) < 20_000
