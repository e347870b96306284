"""`plan`, `run OBJECTIVE` and `goals`, with real git, real copies and a script as the host."""

import json
import os
import pty
import select
import shlex
from contextlib import contextmanager

import pytest

from support.command import Project
from support.github import ADDRESS, serving
from support.goals import spent
from support.processes import eventually

OBJECTIVE = "It greets"
TEST = "tests/greets.sh"
PLAN = {
    "outcome": [
        {"id": "greets", "requirements": ["./greet prints hi."], "check": f"sh {TEST}"},
        {"id": "app", "check": "test -f app", "keep": True},
    ],
    "setup": "test -d tests",
}
REVIEW = {"verdicts": [{"outcome": "greets", "requirement": 1, "met": True, "evidence": "greet"}]}
QUESTIONS = {
    "questions": [{"text": "How?", "default": "Warmly"}, {"text": "Who?", "default": "All"}]
}


def reporting(report):
    return f'echo {shlex.quote(json.dumps(report))} > "$TURNKEEP_RESULT"'


HOST = f"""\
cat > "$HOME/prompt"
echo "$TURNKEEP_ROLE" >> "$HOME/roles"
case "$TURNKEEP_ROLE" in
plan)
    if test -f "$HOME/asks"; then rm "$HOME/asks"; {reporting(QUESTIONS)}; exit; fi
    test -f .venv/tool || exit 1
    echo planner >> .venv/tool
    echo 'test "$(./greet)" = hi' > {TEST}
    {reporting({"plan": PLAN})};;
work) echo 'echo hi' > greet; chmod +x greet;;
review) echo reviewer >> .venv/tool; {reporting(REVIEW)};;
esac
"""


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path / "a folder")
    for path in ("app", "tests/old.sh"):
        project.write(path, "true\n")
    project.write(".gitignore", ".venv/\n")
    project.write(".venv/tool", "")
    project.git("add", "-A")
    project.git("commit", "-qm", "Start")
    (project.folder / "host.sh").write_text(HOST)
    project.host = ("--host-command", 'sh "$HOME/host.sh"')
    return project


def roles(project):
    return (project.folder / "roles").read_text().split()


@pytest.mark.parametrize("workers", [[], ["--workers", "2"]], ids=["alone", "workers"])
def test_one_sentence_becomes_a_reviewed_pull_request_that_holds_the_tests(project, workers):
    remote = f"{project.folder}/remote.git"
    project.git("init", "-q", "--bare", "-b", "main", remote)
    project.git("remote", "add", "origin", f"{ADDRESS}.git")
    project.git("config", f"url.{remote}.insteadOf", f"{ADDRESS}.git")
    project.git("push", "-q", "origin", "main")
    with serving() as github:
        project.env |= github.environment
        command = ("run", OBJECTIVE, "--usd", "20", "--pr", "--yes", *project.host, *workers)
        shown = project.run(*command).stdout
        project.run(*command)
    for line in ("1. ./greet prints hi.", f"$ sh {TEST}", "$ test -d tests", "25 turns, 20 usd"):
        assert line in shown
    (pull,) = github.pulls
    assert (pull["isDraft"], pull["title"]) == (False, OBJECTIVE)
    changed = project.git(f"--git-dir={remote}", "diff", "--name-only", "main", pull["headRefName"])
    assert changed.split() == ["greet", TEST]
    assert (roles(project), spent(project.json("status"))) == (["plan", "work", "review"], 3)
    assert list(project.home.glob("copies/*/*")) == []
    assert (project.root / ".venv/tool").read_text() == ""


def test_with_nobody_to_ask_each_printed_command_leads_on_and_a_second_goal_follows(project):
    (project.folder / "asks").touch()
    command = ("plan", "--from", "-", *project.host)
    *_, asked, end = project.lines(*command, input=f"# {OBJECTIVE}\n", exit=12)
    assert asked["questions"] == QUESTIONS["questions"]
    project.shell(end["then"])
    *_, plan, end = project.lines(*command, input=OBJECTIVE, exit=12)
    assert (plan["tests"], plan["proof"]["setup"]) == ([TEST], PLAN["setup"])
    assert project.json("status")["state"] == "needs_person"
    for looking in ("report", "doctor", "diff"):
        project.run(looking)
    assert "turnkeep run" in project.run("approve", "g2", exit=2).stderr
    exported = project.run("store", "export").stdout
    project.run("store", "import", "--store", "file", input=exported)
    project.run("apply", "--store", "file")
    assert project.json("status", "--store", "file")["changes"] == {"added": 1}
    project.shell(end["then"])

    error = project.json("plan", "Another", *project.host, exit=2)
    assert error["error"] == "goal_file_exists"
    project.run("run")
    assert roles(project) == ["plan", "plan", "work", "review"]

    project.run("init", "Another", "--check", "false", "--replace", "--turns", 3, "--require", "R")
    assert "now holds" in project.run("apply", "--goal", plan["goal"], exit=2).stderr
    project.run("plan", "A third", "--goal", "b.toml", "--turns", 0, *project.host, exit=13)
    listed = project.json("goals", cwd=project.root / "tests")["goals"]
    assert [(each["objective"], each["state"], each["file"]) for each in listed] == [
        ("A third", "out_of_budget", None),
        ("Another", "ready", "turnkeep.toml"),
        (OBJECTIVE, "proved", None),
    ]
    assert "no goal here" in project.run("goals", cwd="/").stdout
    assert str(project.root) in project.run("goals", "--all", cwd="/").stdout


def test_a_run_is_not_detached_with_a_plan_that_nobody_approves(project):
    end = project.lines("run", OBJECTIVE, "--detach", *project.host, exit=12)[-1]
    assert end["then"].startswith("turnkeep apply")


def test_the_same_command_twice_at_once_plans_once(project):
    for each in [project.start("plan", OBJECTIVE, "--yes", *project.host) for _ in range(2)]:
        each.communicate(timeout=120)
    assert (roles(project), len(project.json("goals")["goals"])) == (["plan"], 1)


def test_workers_get_the_tests_of_a_plan_that_was_approved_without_commits(project):
    project.run("plan", OBJECTIVE, "--yes", *project.host)
    project.apply((project.root / "turnkeep.toml").read_text() + "[turn]\ncommit = true\n")
    project.run("run", "--workers", 2)
    assert roles(project) == ["plan", "work", "review"]


def test_bad_usage_and_a_dry_run_change_nothing(project):
    project.write("prd.json", '{"userStories": [{"id": "a", "title": "A"}]}')
    for arguments, said in [
        (["plan"], "needs an objective"),
        (["run", ""], "objective is empty"),
        (["run", "prd.json"], "is a file"),
        (["run", "--usd", "5"], "go with an objective"),
        (["plan", "--from", "missing.md"], "no file missing.md"),
        (["plan", "X", "--goal", "some-id"], ".toml file"),
        (["import", "prd.json"], "turnkeep plan --from prd.json"),
    ]:
        assert said in project.run(*arguments, exit=2).stderr
    assert "would now plan" in project.run("run", OBJECTIVE, "--dry-run", *project.host).stdout
    assert project.json("goals")["goals"] == []


@contextmanager
def terminal(project, *arguments, exit, **env):
    """Gives a function that waits for a text, and then types a line."""
    ours, theirs = pty.openpty()
    screen = bytearray()

    def shows(text):
        if select.select([ours], [], [], 0.1)[0]:
            screen.extend(os.read(ours, 65536))
        return text.encode() in screen

    def after(text, line=None):
        eventually(lambda: shows(text))
        del screen[: screen.index(text.encode()) + len(text)]
        os.write(ours, b"" if line is None else f"{line}\n".encode())

    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with project.start(*arguments, *project.host, env={"TERM": "dumb", **env}, **streams) as run:
        try:
            yield after
            assert run.wait(60) == exit
        finally:
            run.kill()
    os.close(ours), os.close(theirs)


def test_in_a_terminal_a_person_answers_reads_has_it_changed_stops_edits_and_approves(project):
    (project.folder / "asks").touch()
    with terminal(project, "plan", OBJECTIVE, exit=12) as after:
        after("How? [Warmly]", "")
        after("Who? [All]", "Only me")
        after("(s)top?", "")
        after("(s)top?", "t")
        after('+test "$(./greet)" = hi')
        after("(s)top?", "change")
        after("change?", "Be brief")
        after("(s)top?", "s")
        after("Stopped")
    prompt = (project.folder / "prompt").read_text()
    assert all(said in prompt for said in ("1. Warmly\n2. Only me", "Be brief"))
    assert project.git("status", "--porcelain") == ""

    editor = project.folder / "editor.sh"
    edit = "s/turns = many/turns = 7/; t; s/turns = 25/turns = many/"
    editor.write_text(f'sed "{edit}" "$1" > "$HOME/edited" && cat "$HOME/edited" > "$1"')
    typed = {"EDITOR": shlex.join(["sh", str(editor)])}
    with terminal(project, "run", OBJECTIVE, "--detach", exit=0, **typed) as after:
        after("(s)top?", "e")
        after("not valid TOML")
        after("(s)top?", "e")
        after("7 turns")
        after("(s)top?", "a")
        after("approved goal")
    project.run("log", "--follow")
    status = project.json("status")
    assert (status["state"], status["budget"]["turns"]["limit"]) == ("proved", 7)
    assert roles(project) == ["plan", "plan", "plan", "work", "review"]
