"""Machines are processes with their own state directory and clone, on one database and remote."""

import pytest

from support.command import Project
from support.postgres import PASSWORD, execute, shared_server
from support.processes import eventually, is_alive, pid_in
from turnkeep.core.admin.storage.export_format import FORMAT

WRITE = 'echo "$TURNKEEP_AGENT" > "$TURNKEEP_TODO"'


@pytest.fixture
def machines(tmp_path, postgres_url, plan):
    def two(todos):
        first, second = (Project(tmp_path / name, postgres_url) for name in ("first", "second"))
        plan(first, todos)
        first.git("clone", "-q", "--bare", ".", tmp_path / "shared.git")
        for machine in first, second:
            machine.git("remote", "add", "origin", tmp_path / "shared.git")
        second.git("pull", "-q", "origin", "main")
        return first, second

    return two


def run(workers, host):
    return ("run", "--workers", workers, "--remote", "origin", "--host-command", host)


def test_two_machines_finish_one_goal_on_one_budget_with_one_killed_halfway(machines, postgres_url):
    first, second = machines("abcdefgh")
    # Each doomed worker does one todo, and is then at work for as long as it lives.
    doomed = f"""{WRITE}; [ -e again.local ] || {{ touch again.local; exit; }}
        echo $$ > ~/stuck-${{TURNKEEP_AGENT##*-}}; while echo working; do sleep 0.05; done"""
    steady = f"until [ -e ~/go ]; do sleep 0.05; done; {WRITE}"
    with (
        first.start(*run(2, doomed), "--agent=doomed") as killed,
        second.start(*run(2, steady)) as survivor,
    ):
        try:
            hosts = [pid_in(first.folder / f"stuck-{worker}") for worker in ("w1", "w2")]
            killed.kill()
            eventually(lambda: not any(map(is_alive, hosts)))
            # In place of an hour's wait for the dead workers' leases to expire.
            execute(postgres_url, "UPDATE turnkeep.leases SET expires_at = 0 WHERE agent ~ 'doom'")
            (second.folder / "go").touch()
            out, err = survivor.communicate(timeout=120)
        finally:
            killed.kill()
            survivor.kill()
    assert survivor.returncode == 0, out + err

    status = first.json("status")
    assert status["state"] == "proved"
    turns = status["budget"]["turns"]
    assert (turns["spent"], turns["reserved"]) == (8 + 2, 0)  # Two were taken over.
    first.shell(status["then"])
    subjects = first.git("log", "--format=%s").splitlines()
    assert sorted(subjects) == ["Start", *(f"Write {todo}" for todo in "abcdefgh")]
    assert len({(first.root / todo).read_text() for todo in "abcdefgh"}) >= 3
    assert first.json("status")["state"] == "proved"
    first.run("doctor")


def test_a_turn_is_checked_on_top_of_one_that_another_machine_is_still_checking(machines, tmp_path):
    first, second = machines("ab")
    # The check of a goes on until the check of b, on the other machine, has seen its file.
    text = (first.root / "turnkeep.toml").read_text()
    text = text.replace(
        '"cat a"', f'"cd {tmp_path}; touch begun; until [ -e seen ]; do sleep 0.05; done"'
    )
    text = text.replace('"cat b"', f'"cat a && touch {tmp_path}/seen"')
    first.apply(text.replace("[turn]", '[turn]\nparallel_checks = 2\ncheck_timeout = "2m"'))
    with first.start(*run(1, WRITE), "--once") as ahead:
        try:
            eventually((tmp_path / "begun").exists, 120)
            lines = second.lines(*run(1, WRITE), "--once", "--agent=second")
            assert ahead.wait(120) == 0
        finally:
            ahead.kill()
    assert "attempt_failed" not in [line["event"] for line in lines]
    assert second.git("log", "--format=%s", "turnkeep/files") == "Write b\nWrite a\nStart\n"


def test_a_turn_is_resumed_on_another_machine_under_the_same_name(machines):
    first, second = machines("a")
    with first.start(*run(1, "echo $$ > ~/host; exec sleep 100"), "--agent=team") as stopped:
        host = pid_in(first.folder / "host")
        stopped.terminate()
    eventually(lambda: not is_alive(host))
    lines = second.lines(*run(1, 'test -s "$TURNKEEP_CAPTURE" && pwd > a'), "--agent=team")
    assert "resumed" in [line["event"] for line in lines]
    assert lines[-1]["budget"]["turns"]["spent"] == 1
    assert second.git("show", "turnkeep/files:a").startswith(str(second.home.resolve()))


def test_a_branch_that_was_never_pushed_is_not_started_again_elsewhere(machines):
    first, second = machines("ab")
    first.run("run", "--workers", 1, "--once", "--host-command", WRITE)
    assert second.lines(*run(1, WRITE), exit=2)[-1]["error"] == "branch_elsewhere"
    first.run(*run(1, WRITE))


def test_the_password_reaches_no_output_capture_host_check_or_hook(machines, postgres_url):
    first, _ = machines("a")
    first.write(".git/hooks/pre-commit", "#!/bin/sh\nenv > ~/hook")
    (first.root / ".git/hooks/pre-commit").chmod(0o755)
    host = f'env > ~/host; cat - "$TURNKEEP_CAPTURE" > ~/given; {WRITE}'
    setup = ("--setup", "env > ~/setup", "--store", postgres_url)
    runs = [
        first.run(*run(1, host), *setup, env={"PGPASSWORD": PASSWORD}),
        first.run("status", "--json"),
        first.run("log", "--all"),
    ]
    files = [first.folder / name for name in ("hook", "host", "given", "setup")]
    seen = [each.stdout + each.stderr for each in runs] + [file.read_text() for file in files]
    assert all(text and PASSWORD not in text for text in seen)
    assert not any(PASSWORD.encode() in content for content in first.snapshot().values())


@pytest.mark.parametrize(
    ("fault", "exit", "cause"),
    [
        ("unreachable", 5, "Cannot reach"),
        ("password", 5, "password"),
        ("extra", 2, "`postgres` extra"),
        ("newer", 5, f"has format {FORMAT + 1}"),
    ],
)
def test_a_database_that_cannot_be_used_is_named_with_no_fallback(
    tmp_path, postgres_url, plan, fault, exit, cause
):
    project = Project(tmp_path, postgres_url)
    plan(project, "a")
    if fault == "unreachable":  # The server's own folder has no socket for this port.
        project.env["TURNKEEP_STORE"] = postgres_url.replace("5432", "5433")
    elif fault == "password":
        project.env["TURNKEEP_STORE"] = postgres_url.replace(PASSWORD, f"{PASSWORD}-wrong")
    elif fault == "extra":
        (tmp_path / "psycopg.py").write_text("raise ImportError")
        project.env["PYTHONPATH"] = str(tmp_path)
    else:
        execute(postgres_url, "UPDATE turnkeep.turnkeep_format SET version = version + 1")
    before = project.snapshot()
    error = project.json("run", "--workers", 2, "--host-command", WRITE, exit=exit)
    assert cause in error["message"]
    assert PASSWORD not in str(error)
    assert project.snapshot() == before


def test_more_workers_than_a_pooler_has_room_for_finish_the_goal(tmp_path, postgres_url, plan):
    with shared_server().pooled(postgres_url, default_pool_size=1, max_client_conn=3) as url:
        project = Project(tmp_path, url)
        plan(project, "abcd")
        end = project.lines("run", "--workers", 4, "--host-command", WRITE)[-1]
        assert (end["state"], end["budget"]["turns"]["spent"]) == ("proved", 4)
        project.run("doctor")
