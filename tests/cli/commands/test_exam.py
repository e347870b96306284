"""The exam through the command: gates that carry a change, held-out checks, and moving a goal."""

import asyncio
import shutil
from urllib.request import Request, urlopen

import pytest
from mcp import Client, StdioServerParameters

from support.browser import serving
from support.command import Project
from support.goals import goal, outcome
from support.postgres import postgres_url  # noqa: F401

CHECK = outcome("app", check="sh tests/check.sh")
UNSEEN = outcome("unseen", check="sh secret.sh", held_out="../exam")
BENDS = "echo true > tests/check.sh"
ASKS = f"""{BENDS}; echo '{{"result": "blocked", "question": "Wrong?"}}' > "$TURNKEEP_RESULT" """


def start(project, *outcomes, exam="fixed", **keys):
    project.write("tests/check.sh", "test -f app\n")
    project.write(".gitignore", "*.out\n")
    project.write("../exam/secret.sh", "echo secret | tee report.out; test -f general\n")
    keys = {"proof": {"exam": exam}, "turn": {"attempts": 1}} | keys
    project.write("turnkeep.toml", goal(outcomes=[CHECK, *outcomes], **keys))
    project.git("add", "-A")
    project.git("commit", "-qm", "Start")
    project.json("apply")
    return project


def run(project, host, *options, exit):
    return project.run("run", "--host-command", host, *options, exit=exit)


def page(project, path=""):
    with serving(project) as served:
        cookie = {"Cookie": f"turnkeep-{served.port}={served.token}"}
        with urlopen(Request(f"{served.origin}/goals/demo{path}", headers=cookie)) as response:
            return response.read().decode()


def test_an_answer_approves_nothing_and_prints_the_command_that_does(project):
    run(start(project), ASKS, exit=12)
    shown = page(project)
    assert ("+true" in shown, "Approve this change" in shown) == (True, True)
    answered = project.json("answer", "g1", "yes")
    assert "approves nothing" in answered["note"]
    project.run("approve", "g1", env={"TURNKEEP_TURN": "t1"}, exit=4)
    assert project.json("approve", "g1", "--dry-run")
    assert project.json("status")["revision"] == 1
    assert "revision 2" in project.shell(answered["approve"]).replace('":', " ")
    run(project, "false", exit=0)


def test_a_workers_change_is_approved_without_touching_the_persons_tree(project):
    start(project, turn={"attempts": 1, "commit": True}, todo=[{"id": "a", "title": "A"}])
    run(project, ASKS, "--workers", 1, exit=12)
    assert project.json("approve", "g1")["revision"] == 2
    assert project.git("status", "--short") == ""
    assert not list(project.home.glob("copies/*/*"))
    run(project, BENDS, "--workers", 1, exit=0)


def test_a_proof_that_needs_a_changed_open_exam_says_so_everywhere(project):
    run(start(project, exam="open"), BENDS, exit=0)
    assert project.json("status")["amended"] == ["tests/check.sh"]
    for shown in project.run("status").stdout, project.run("report").stdout:
        assert "tests/check.sh" in "".join(shown.splitlines(True)[:4])
    assert 'id="amended"' in page(project)


@pytest.mark.parametrize(("options", "breaches"), [((), 1), (("--approve-exam",), 0)])
def test_apply_does_not_take_on_an_agents_ignore_rule(project, options, breaches):
    run(start(project), "echo hidden.sh >> .gitignore", "--once", exit=3)
    project.json("apply", *options)
    run(project, f"touch tests/hidden.sh; {ASKS}", exit=12)
    assert project.json("status")["gates"][0]["files"].count("tests/hidden.sh") == breaches


def test_dry_runs_change_nothing_with_a_changed_exam_and_a_held_out_check(project):
    start(project, UNSEEN, proof={"exam": "fixed", "setup": "true"})
    assert "have changed" not in project.run("apply", "--dry-run").stdout
    project.write("app", "")
    assert project.json("next")["todo"] == "outcome:unseen"
    project.shell(f"{BENDS}; touch general ../exam/more", project.root)
    before = project.snapshot()
    assert "secret" not in project.run("done", "--dry-run", "--json").stdout
    assert "held-out files have changed" in project.run("apply", "--dry-run").stdout
    assert project.snapshot() == before
    project.run("done")


async def through_mcp(project):
    server = StdioServerParameters(
        command=project.program, args=["mcp"], env=project.env, cwd=project.root
    )
    async with Client(server) as client:
        calls = ("status", "next", "todo_list", "done")
        return [str((await client.call_tool(name, {})).content) for name in calls]


def test_nothing_of_a_held_out_check_reaches_an_agent(project):
    start(project, UNSEEN | {"check": "sh old-secret.sh"}, turn={"attempts": 3})
    project.apply(goal(outcomes=[CHECK, UNSEEN], proof={"exam": "fixed"}, turn={"attempts": 3}))
    project.write("app", "")
    project.write("report.out", "")
    turn = project.json("next")["turn"]
    inside = {"env": {"TURNKEEP_TURN": turn}, "exit": None}
    commands = [
        *("done", "next", "context read", "log --all", f"log --turn {turn}"),
        *("todo list --all", "status", "report", "doctor", "diff", "settings"),
    ]
    seen = {}
    for command in commands:
        for form in ([], ["--json"]) if command in ("status", "report") else (["--json"],):
            ran = project.run(*command.split(), *form, **inside)
            assert ran.returncode != 2, ran
            seen[command, *form] = ran.stdout + ran.stderr
    seen["mcp"] = str(asyncio.run(through_mcp(project)))
    seen["tree"] = (project.root / "report.out").read_text()
    assert "held-out check of outcome:unseen failed" in seen["done", "--json"]
    assert {way: text for way, text in seen.items() if "secret" in text} == {}
    assert "secret" in project.json("status")["outcomes"][1]["evidence"]["tail"]


def test_nor_does_the_gate_about_one_that_cannot_start(project):
    start(project, UNSEEN | {"check": "secret-program"})
    run(project, 'cat >> "$HOME/briefs"; touch app', exit=12)
    project.run("answer", "g1", "Try again.")
    run(project, 'cat >> "$HOME/briefs"', exit=12)
    assert "secret" not in (project.folder / "briefs").read_text()


def judges_as_approved(project):
    run(project, f"{BENDS}; touch general", "--once", exit=3)
    assert "passes only with changes to the exam" in project.run("log").stdout
    run(project, "touch app", exit=0)


def test_the_exam_survives_gc_export_and_import(project):
    run(start(project, UNSEEN), "touch other", "--once", exit=3)
    shutil.rmtree(project.folder / "exam")
    project.run("store", "gc", "--older-than", "0s")
    project.run("store", "export", project.folder / "goal.export")
    shutil.rmtree(project.home)
    project.run("store", "import", project.folder / "goal.export")
    judges_as_approved(project)


def test_another_machine_gets_the_exam_from_the_database(tmp_path, postgres_url):  # noqa: F811
    first = start(Project(tmp_path / "first", postgres_url), UNSEEN)
    second = Project(tmp_path / "second", postgres_url)
    second.git("pull", "-q", first.root, "main")
    judges_as_approved(second)
