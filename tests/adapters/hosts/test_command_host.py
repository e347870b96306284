import os
import signal
import subprocess

import pytest

from support.command import Project
from support.processes import doomed_python, eventually, is_alive, pid_in
from turnkeep.adapters.home import Home
from turnkeep.adapters.hosts.command import CommandHost
from turnkeep.adapters.hosts.logs import latest_output
from turnkeep.adapters.hosts.record import note
from turnkeep.core.base.problem import Damaged
from turnkeep.core.ports.host import CallId, RunHost
from turnkeep.core.rules.hosts.reports import MAX_REPORT_BYTES

CALL = CallId("t1", 1)
LINGER = "sleep 60 & echo $! > child; echo $$ > leader; wait"
RUNNER = """
import os, pathlib, sys, time
from turnkeep.adapters.home import Home
from turnkeep.adapters.hosts.command import CommandHost
from turnkeep.core.ports.host import CallId, RunHost
root, command = sys.argv[1:]
host = CommandHost(command, Home(pathlib.Path(root, "home")), os.environ)
host.start("goal", RunHost(CallId("t1", 1), "todo", "agent", root, "brief", "capture"))
while not host.wait("goal", CallId("t1", 1), 60).ending:
    pass
pathlib.Path(root, "seen").touch()
time.sleep(60)
"""


def host_in(root, command="true"):
    return CommandHost(command, Home(root / "home"), os.environ)


def start(root, command, prompt="brief"):
    host = host_in(root, command)
    host.start("goal", RunHost(CALL, "writer", "ann", str(root), prompt, "/the/capture"))
    return host


def ending_of(root, command, prompt="brief"):
    host = start(root, command, prompt)
    return eventually(lambda: host.wait("goal", CALL, 5).ending)


def test_a_host_gets_the_brief_and_its_identity_and_hands_back_its_report(tmp_path):
    names = "$TURNKEEP_GOAL $TURNKEEP_AGENT $TURNKEEP_TURN $TURNKEEP_TODO $TURNKEEP_CAPTURE"
    ending = ending_of(tmp_path, f'(cat; echo {names}) > "$TURNKEEP_RESULT"', "计划 $(x) ")
    assert ending.kind == "finished"
    assert ending.report.decode() == "计划 $(x) goal ann t1 writer /the/capture\n"


@pytest.mark.parametrize(
    ("status", "kind"),
    [
        (0, "finished"),
        (1, "failed"),
        (75, "no_capacity"),
        (126, "unavailable"),
        (127, "unavailable"),
    ],
)
def test_the_exit_status_says_how_a_call_ended(tmp_path, status, kind):
    ending = ending_of(tmp_path, rf"printf 'last \377words' >&2; exit {status}")
    assert (ending.kind, ending.report) == (kind, None)
    assert ("last \ufffdwords" in ending.detail) == (status != 0)


def test_a_host_that_never_reads_its_input_blocks_nothing(tmp_path):
    assert ending_of(tmp_path, "head -c 5000000 /dev/zero", "x" * 5_000_000).kind == "finished"


def test_a_huge_report_is_cut_one_byte_past_the_limit(tmp_path):
    ending = ending_of(tmp_path, 'head -c 3000000 /dev/zero > "$TURNKEEP_RESULT"')
    assert len(ending.report) == MAX_REPORT_BYTES + 1


def test_a_report_that_is_no_file_fails_the_call(tmp_path):
    assert ending_of(tmp_path, 'mkfifo "$TURNKEEP_RESULT"').kind == "failed"


def test_a_missing_folder_makes_the_host_unavailable(tmp_path):
    host = host_in(tmp_path)
    host.start("goal", RunHost(CALL, "todo", "agent", str(tmp_path / "gone"), "", ""))
    assert host.wait("goal", CALL, 5).ending.kind == "unavailable"


def test_no_host_starts_unrecorded(tmp_path):
    (tmp_path / "home").touch()
    with pytest.raises(Damaged):
        start(tmp_path, "touch started")
    assert not (tmp_path / "started").exists()


def test_the_latest_lines_are_seen_live_and_from_another_process(tmp_path):
    host = start(tmp_path, "seq 100; sleep 60")
    eventually(lambda: host.wait("goal", CALL, 0.05).lines[-2:] == ("99", "100"))
    assert latest_output(Home(tmp_path / "home"), "goal", "t1", 7) == "99\n100\n"
    assert latest_output(Home(tmp_path / "home"), "goal", "t2", 7) == ""
    host.close()


def test_closing_ends_all_that_a_host_started(tmp_path):
    host = start(tmp_path, LINGER)
    pids = [pid_in(tmp_path / name) for name in ("leader", "child")]
    assert os.getpgid(pids[1]) == pids[0] != os.getpgrp()
    host.close()
    assert not any(map(is_alive, pids))
    assert host.end("goal", CALL).ending.kind == "interrupted"


@pytest.mark.parametrize("leader_dies", [False, True])
def test_a_new_process_ends_what_a_killed_one_left(tmp_path, leader_dies):
    with doomed_python(RUNNER, tmp_path, LINGER):
        leader, child = (pid_in(tmp_path / name) for name in ("leader", "child"))
    if leader_dies:
        os.kill(leader, signal.SIGKILL)
    assert is_alive(child)
    assert host_in(tmp_path).end("goal", CALL).ending.kind == "interrupted"
    assert not any(map(is_alive, (leader, child)))


def test_an_ending_that_was_seen_outlives_a_kill(tmp_path):
    with doomed_python(RUNNER, tmp_path, r'''printf '\377{}' > "$TURNKEEP_RESULT"'''):
        eventually((tmp_path / "seen").exists)
    ending = host_in(tmp_path).end("goal", CALL).ending
    assert (ending.kind, ending.report) == ("finished", b"\xff{}")


def test_a_stranger_with_the_leftovers_process_id_is_spared(tmp_path):
    with subprocess.Popen(["sleep", "60"], start_new_session=True) as stranger:
        record = Home(tmp_path / "home").logs("goal", "t1") / "host-1.record"
        fields = {"host": "command", "mark": "0ld", "scratch": str(tmp_path / "gone"), "memo": {}}
        note(record, **fields, leader=stranger.pid, birth="long ago")
        assert host_in(tmp_path).end("goal", CALL).ending.kind == "interrupted"
        assert stranger.poll() is None
        stranger.kill()


def test_a_call_that_never_started_ends_as_interrupted(tmp_path):
    assert host_in(tmp_path).end("goal", CALL).ending.kind == "interrupted"


def test_a_secret_in_a_hosts_report_or_output_reaches_no_record(tmp_path):
    project, secret = Project(tmp_path, "file"), "made-up-7f3a9c1e5b2d8f40"
    project.run("init", "Ship it", "--check", "test -f made")
    host = """echo "key $MY_API_KEY"; touch made
        echo "{\\"note\\": \\"I used $MY_API_KEY\\"}" > "$TURNKEEP_RESULT" """
    said = project.run("run", "--host-command", host, env={"MY_API_KEY": secret}).stdout
    assert "I used" in said
    assert secret.encode() not in b"".join([said.encode(), *project.snapshot().values()])
