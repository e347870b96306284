import os
import pty
import shlex
import signal
from contextlib import suppress

import pytest

from support.command import Project
from support.processes import eventually, is_alive, pid_in

WRITE = 'echo "$TURNKEEP_AGENT" > "$TURNKEEP_TODO"'
# Neither host goes on until both have started.
MEET = 'touch ~/"at-$TURNKEEP_TODO"; until [ -e ~/at-a -a -e ~/at-b ]; do sleep 0.02; done'
RUN = ("run", "--workers", "2", "--host-command")


@pytest.fixture
def project(tmp_path, plan):
    project = Project(tmp_path)
    plan(project, "ab")
    return project


def subjects(project):
    return sorted(project.git("log", "--format=%s", "turnkeep/files").splitlines())


def test_workers_overlap_resolve_a_conflict_and_leave_a_branch_to_merge(project):
    project.write("draft", "mine")
    host = f"""test -e ready.local || exit 1; {MEET}; {WRITE}
        if grep -q "Conflict in 1 file: shared"; then echo both; else echo $$; fi > shared"""
    lines = project.lines(*RUN, host, "--setup", "touch ready.local")
    events = [line["event"] for line in lines]
    assert [events.count(kind) for kind in ("warning", "attempt_failed", "proved")] == [1, 1, 1]
    assert subjects(project) == ["Start", "Write a", "Write b"]
    assert project.git("status", "--porcelain") == "?? draft\n"

    assert "which this tree has not merged" in project.run("status").stdout
    project.shell(lines[-1]["then"])
    assert (project.root / "shared").read_text() == "both\n"
    (project.root / "draft").unlink()
    status = project.json("status")
    assert (status["state"], status["branch"]["merged"]) == ("proved", True)

    project.git("rm", "-q", "a")
    project.git("commit", "-qm", "Break it")
    project.run(*RUN, "echo again > a")
    assert project.git("diff", "--name-only", "main", "turnkeep/files") == "a\n"


def test_done_typed_by_a_workers_agent_joins_the_branch(project):
    project.run(*RUN, f"{WRITE}; turnkeep done && git show turnkeep/files:$TURNKEEP_TODO >> ~/seen")
    assert len((project.folder / "seen").read_text().split()) == 2
    assert subjects(project) == ["Start", "Write a", "Write b"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_ends_every_worker_and_the_same_command_carries_on(project, number):
    host = f"""if [ -e begun ]; then rm begun; {WRITE}; exit; fi
        touch begun; echo $PPID > ~/worker-$TURNKEEP_TODO; echo $$ > ~/host-$TURNKEEP_TODO
        exec sleep 100"""
    with project.start(*RUN, host) as run:
        hosts = [pid_in(project.folder / f"host-{todo}") for todo in "ab"]
        workers = [pid_in(project.folder / f"worker-{todo}") for todo in "ab"]
        assert project.json(*RUN, host, exit=4)["error"] == "already_running"
        run.send_signal(number)
        assert run.communicate()[1] == ""
    eventually(lambda: not any(map(is_alive, workers)))
    if number == signal.SIGINT:
        assert (run.returncode, any(map(is_alive, hosts))) == (130, False)
    end = project.lines(*RUN, host)[-1]
    assert (end["state"], end["budget"]["turns"]["spent"]) == ("proved", 2)
    assert not any(map(is_alive, hosts))


def test_a_terminal_shows_every_worker(project):
    screen, terminal = pty.openpty()
    shown = b""
    with project.start(*RUN, WRITE, "--agent", "me", stdout=terminal, env={"TERM": "xterm"}) as run:
        os.close(terminal)
        with open(screen, "rb", buffering=0) as output, suppress(OSError):
            while chunk := output.read(4096):
                shown += chunk
    assert run.returncode == 0
    assert b"me-w1" in shown
    assert b"me-w2" in shown


def test_a_workers_problem_is_the_runs_error(project):
    error = project.lines(*RUN, WRITE, "--setup", "echo no compiler; exit 9", exit=2)[-1]
    assert (error["error"], "no compiler" in error["message"]) == ("setup_failed", True)


def test_a_dry_run_makes_no_branch_and_no_worktree(project):
    before = project.snapshot()
    effects = project.lines(*RUN, WRITE, "--dry-run")[-1]["effects"]
    assert {"OpenWorktree", "RunHost", "CatchUp"} <= {effect["effect"] for effect in effects}
    assert project.snapshot() == before


def test_the_next_command_repeats_the_runs_options(project):
    host = f"test -e ready.local && test $TURNKEEP_TODO = a && {WRITE}"
    given = ["--workers", "1", "--setup", "touch ready.local"]
    end = project.lines("run", *given, "--once", "--host-command", host)[-1]
    assert shlex.join(given) in project.json("status")["then"]
    assert sorted(shlex.split(end["then"])[2:]) == sorted(
        [*given, "--host-command", host, "--goal", "files"]
    )


def test_a_slow_push_holds_up_no_other_command(project):
    remote = project.folder / "remote.git"
    project.git("clone", "-q", "--bare", ".", str(remote))
    project.git("remote", "add", "origin", str(remote))
    hook = remote / "hooks" / "pre-receive"
    hook.write_text("""#!/bin/sh
        read old new ref; git cat-file -e "$new:a" || exit 0
        touch ~/pushing; until [ -e ~/go ]; do sleep 0.02; done""")
    hook.chmod(0o755)
    with project.start(
        "run", "--workers", "1", "--remote", "origin", "--host-command", WRITE
    ) as run:
        try:
            eventually((project.folder / "pushing").exists)
            project.run("note", "Written while the push hangs.")
        finally:
            (project.folder / "go").touch()
        assert run.wait(60) == 0
