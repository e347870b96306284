import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from support.processes import doomed_python, eventually, is_alive, pid_in
from turnkeep.adapters.home import Home
from turnkeep.adapters.processes.output import MAX_LOG_BYTES
from turnkeep.adapters.shell import LocalShell
from turnkeep.core.model.runs import TAIL_BYTES
from turnkeep.core.ports.shell import RunCheck

CALLER = """
import os, pathlib, sys
from turnkeep.adapters.home import Home
from turnkeep.adapters.shell import LocalShell
from turnkeep.core.ports.shell import RunCheck
root, command, joinable = sys.argv[1:]
shell = LocalShell(Home(pathlib.Path(root, "home")), os.environ, joinable == "True")
print(shell.check("goal", RunCheck(command, root, 60, "t1", "job")).tail, end="")
"""
GATED = "echo run >> runs; echo $$ > pid; until [ -e go ]; do sleep 0.02; done; echo passed"
ESCAPE = "import os, time; os.setsid(); print(os.getpid(), flush=True); time.sleep(60)"
either_way = pytest.mark.parametrize("joinable", [False, True])


def check(root, command, joinable=False, timeout=60, job="job"):
    shell = LocalShell(Home(root / "home"), os.environ, joinable)
    return shell.check("goal", RunCheck(command, str(root), timeout, "t1", job))


@either_way
def test_a_check_runs_in_the_root_inside_its_turn_with_no_input(tmp_path, joinable):
    root = tmp_path / "it's 计划"
    root.mkdir()
    finished = check(root, 'cat; pwd; echo "$TURNKEEP_TURN" >&2; exit 7', joinable)
    assert (finished.status, finished.tail) == (7, f"{root}\nt1\n")
    assert Path(finished.log).read_text() == finished.tail


def test_death_by_a_signal_is_reported_as_a_shell_would(tmp_path):
    assert check(tmp_path, "kill -9 $$").status == 137


@pytest.mark.parametrize(("command", "folder"), [("true", "gone"), ("tr\0ue", ".")])
def test_a_command_that_cannot_start_is_status_127(tmp_path, command, folder):
    finished = LocalShell(Home(tmp_path), os.environ).run(command, str(tmp_path / folder), 60)
    assert finished.status == 127
    assert "could not be started" in finished.tail


def test_a_command_gets_its_input(tmp_path):
    shell = LocalShell(Home(tmp_path), os.environ)
    assert shell.run("cat", str(tmp_path), 60, b"event").tail == "event"


def test_a_flood_of_invalid_output_keeps_a_bounded_start_and_end(tmp_path):
    finished = check(tmp_path, r"echo first; head -c 30000000 /dev/zero; printf '\377last'")
    log = Path(finished.log).read_bytes()
    assert (finished.tail[-5:], len(finished.tail)) == ("\ufffdlast", TAIL_BYTES)
    assert (log[:5], log[-5:]) == (b"first", b"\xfflast")
    assert len(log) <= MAX_LOG_BYTES


@either_way
def test_a_timeout_ends_a_check_that_never_stops_printing(tmp_path, joinable):
    assert check(tmp_path, "echo $$ > pid; yes", joinable, timeout=0.3).status is None
    assert not is_alive(pid_in(tmp_path / "pid"))


def test_a_check_that_ignores_the_request_to_stop_is_killed(tmp_path):
    assert check(tmp_path, "trap '' TERM; echo $$ > pid; sleep 60", timeout=0.3).status is None
    assert not is_alive(pid_in(tmp_path / "pid"))


@pytest.mark.parametrize(
    "stray",
    [
        "env -i sleep 60 & echo $! > pid",
        f"{shlex.join([sys.executable, '-c', ESCAPE])} > pid &",
    ],
    ids=["without its environment", "in another session"],
)
def test_what_a_check_leaves_running_is_ended_and_delays_nothing(tmp_path, stray):
    assert check(tmp_path, f"{stray}\nuntil [ -s pid ]; do sleep 0.02; done").status == 0
    assert not is_alive(pid_in(tmp_path / "pid"))


@either_way
def test_a_check_still_runs_when_its_log_cannot_be_written(tmp_path, joinable):
    (tmp_path / "home").touch()
    finished = check(tmp_path, "echo passed", joinable)
    assert (finished.status, finished.tail, finished.log) == (0, "passed\n", None)


def test_a_plain_check_dies_with_its_caller(tmp_path):
    with doomed_python(CALLER, tmp_path, GATED, False):
        pid = pid_in(tmp_path / "pid")
    eventually(lambda: not is_alive(pid))


def test_a_joinable_check_outlives_its_caller_and_is_collected_once(tmp_path):
    with doomed_python(CALLER, tmp_path, GATED, True):
        pid = pid_in(tmp_path / "pid")
    assert is_alive(pid)
    (tmp_path / "go").touch()
    assert check(tmp_path, GATED, joinable=True).tail == "passed\n"
    assert (tmp_path / "runs").read_text() == "run\n"
    assert check(tmp_path, GATED, joinable=True).tail == "passed\n"
    assert (tmp_path / "runs").read_text() == "run\nrun\n"


def test_a_second_caller_joins_the_run_in_progress(tmp_path):
    announcing = (
        "import fcntl, sys\n"
        "def announce(event, arguments):\n"
        "    if event == 'fcntl.flock' and arguments[1] == fcntl.LOCK_SH:\n"
        "        print('waiting', flush=True)\n"
        "sys.addaudithook(announce)\n"
    ) + CALLER
    options = {"stdout": subprocess.PIPE, "text": True}
    with (
        doomed_python(announcing, tmp_path, GATED, True, **options) as first,
        doomed_python(announcing, tmp_path, GATED, True, **options) as second,
    ):
        assert [caller.stdout.readline() for caller in (first, second)] == ["waiting\n"] * 2
        (tmp_path / "go").touch()
        assert [caller.stdout.read() for caller in (first, second)] == ["passed\n"] * 2
    assert (tmp_path / "runs").read_text() == "run\n"


def test_another_job_never_takes_a_waiting_result(tmp_path):
    with doomed_python(CALLER, tmp_path, GATED, True):
        pid_in(tmp_path / "pid")
    (tmp_path / "go").touch()
    check(tmp_path, GATED, joinable=True, job="another tree")
    assert (tmp_path / "runs").read_text() == "run\nrun\n"


def test_a_check_whose_keeper_is_killed_does_not_pass(tmp_path):
    finished = check(tmp_path, "kill -9 $PPID", joinable=True)
    assert (finished.status, finished.tail) == (137, "The check was cut off, and left no result.")
