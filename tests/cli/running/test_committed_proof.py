"""A proof is of what the commits hold, whichever command comes to it."""

import os
import subprocess

import pytest

from support.command import Project
from support.goals import goal, honest, outcome, rig_of, take_turn
from turnkeep.core.rules.commits.ownership import DISCARDED, NOT_YET

NESTED = "git init -q lib; touch lib/x"


def committing(tmp_path, check="test -f app", *todos, turns=2):
    project = Project(tmp_path)
    keys = {"turn": {"commit": True, "attempts": 1}, "budget": {"turns": turns}}
    project.write("turnkeep.toml", goal(*todos, outcomes=[outcome("app", check=check)], **keys))
    project.git("add", ".")
    project.git("commit", "-qm", "Start")
    project.json("apply")
    return project


@pytest.mark.parametrize(
    ("check", "script", "flags"),
    [
        ("test -f lib/x", NESTED, ()),
        ("test -f lib/x", NESTED, ("--workers", "1")),
        ("test -f .env", "touch .env", ()),
        ("test -f .env", "touch .env", ("--workers", "1")),
        ("test -f app", "git switch -q --detach; touch app", ()),
        ("test -f app", "echo app > .gitignore; touch app", ()),
    ],
)
def test_work_that_no_commit_holds_is_not_proved_after_its_turn_fails(
    tmp_path, check, script, flags
):
    project = committing(tmp_path, check)
    project.run("run", "--host-command", script, *flags, exit=13)


@pytest.mark.parametrize(
    ("script", "needed"), [("touch .env", ".env"), ("touch lib; echo lib > .gitignore", "lib")]
)
def test_a_check_that_needs_a_left_out_file_proves_nothing(tmp_path, script, needed):
    project = committing(tmp_path, f"test -f {needed} -o -f other")
    project.run("run", "--once", "--host-command", script, exit=None)
    assert f"needs what no commit will hold: {needed}" in str(project.lines("log"))
    assert (project.root / needed).exists()
    project.run("run", "--host-command", "touch other")
    assert needed not in project.git("ls-files").split()


def test_no_file_of_the_tree_is_moved_to_check_without_it(tmp_path):
    project = committing(tmp_path, 'test -f "$TREE/run.log"')
    project.env["TREE"] = str(project.root)
    project.run("run", "--host-command", "touch run.log")


def test_a_check_that_passes_in_no_copy_blames_no_file(tmp_path):
    project = committing(tmp_path, 'test -f run.log -a . -ef "$TREE"')
    project.env["TREE"] = str(project.root)
    project.run("run", "--once", "--host-command", "touch run.log", exit=None)
    assert "passes only in the tree itself" in str(project.lines("log"))


def test_an_earlier_turns_edit_to_the_persons_file_counts_once_it_is_committed(tmp_path):
    project = committing(tmp_path, "test -f app && grep fix draft", "one", turns=3)
    project.write("draft", "mine\n")
    project.run("run", "--once", "--host-command", "touch one; echo fix >> draft", exit=None)
    project.run("run", "--once", "--host-command", "touch app", exit=None)
    assert "needs what no commit will hold: draft" in str(project.lines("log"))
    project.git("add", "draft")
    project.git("commit", "-qm", "Both")
    project.run("run", "--host-command", "true")


def test_a_check_may_need_the_persons_own_edit_to_a_file_that_the_agent_changed(tmp_path):
    project = committing(tmp_path, "test -f app && grep mine draft")
    project.write("draft", "mine\n")
    project.run("run", "--host-command", "touch app; echo more >> draft")
    assert (project.root / "draft").read_text() == "mine\nmore\n"


@pytest.mark.parametrize(
    "script",
    ["git add -A", "git add -A; exit 1", "git reset -q", "git stash -uq; git stash pop -q"],
)
def test_what_the_person_had_staged_is_staged_again(tmp_path, script):
    project = committing(tmp_path)
    project.write("half", "staged")
    project.git("add", "half")
    project.write("half", "staged, and more")
    project.write("diary", "mine")
    before = project.git("ls-files", "--stage", "half", "diary")
    project.run("run", "--once", "--host-command", f"touch app; {script}", exit=None)
    assert project.git("ls-files", "--stage", "half", "diary") == before


def test_a_version_that_only_the_index_holds_is_not_replaced(tmp_path):
    project = committing(tmp_path)
    project.write("diary", "mine")
    script = "touch app; echo part > diary; git add diary; printf mine > diary"
    project.run("run", "--host-command", script)
    assert project.git("show", ":diary") == "part\n"


def test_undo_brings_back_what_a_turn_discarded(tmp_path):
    project = committing(tmp_path)
    project.write("diary", "mine")
    project.run("run", "--host-command", "git clean -fq; touch app")
    assert project.json("status")["left_out"] == {"diary": DISCARDED}
    project.run("undo")
    assert (project.root / "diary").read_text() == "mine"
    assert project.json("status")["left_out"] == {}
    assert project.git("log", "-1", "--format=%s") == 'Revert "Work towards outcome app"\n'


def test_a_verification_does_not_prove_an_edit_to_the_persons_file(tmp_path):
    project = committing(tmp_path, "grep fix draft")
    project.write("draft", "mine\n")
    project.run("run", "--host-command", "echo fix >> draft", exit=13)


def test_what_a_verification_writes_is_not_taken_for_the_persons(tmp_path):
    project = committing(tmp_path, "echo $$ > report; touch app; test -s app")
    project.run("run", "--host-command", "echo 1 > app")
    assert project.git("show", "--format=", "--name-only") == "app\n"


def test_the_work_of_an_abandoned_turn_is_committed_before_it_is_proved():
    rig = rig_of(goal(turn={"commit": True}))
    take_turn(rig, result="abandoned")
    assert rig.run(lambda _: None) == 0
    assert list(rig.world.tree.commits.values()) == [["app"]]


def sandboxed():
    rig = rig_of(goal("one", "app", turn={"commit": True}), files={"diary": "mine"})
    rig.world.tree.read_only = True
    assert [take_turn(rig)["state"] for _ in range(2)] == ["settled"] * 2
    assert rig.next()["decision"] == "proved"
    assert rig.records("goals")[0].left_out == {"one": NOT_YET, "app": NOT_YET}
    rig.world.tree.read_only = False
    return rig


def test_a_commit_that_is_owed_is_made_by_the_next_command_that_can():
    rig = sandboxed()
    assert (rig.run(honest), rig.calls) == (0, [])
    assert list(rig.world.tree.commits.values()) == [["app", "one"]]
    assert rig.records("goals")[0].left_out is None


def test_a_hook_that_refuses_an_owed_commit_ends_the_proof_and_reaches_the_agent():
    rig = sandboxed()
    rig.world.tree.hook = lambda files: None if "licence" in files else "NO-LICENCE"
    assert "NO-LICENCE" in str(rig.next())
    rig.files["licence"] = "text"
    assert rig.done()["result"] == "done"
    assert list(rig.world.tree.commits.values()) == [["app", "licence", "one"]]


def test_done_settles_where_git_is_really_read_only(tmp_path):
    project = committing(tmp_path, "test -f app", "app")
    project.run("next")
    project.write("app", "made")
    git = project.root / ".git"
    # Permissions do not bind root, and so it gets a read-only mount.
    sandbox = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", git, git] if os.getuid() == 0 else []
    subprocess.run(["chmod", "-R", "a-w", git], check=True)
    command = [*sandbox, project.program, "done", "--summary", "Add the app"]
    subprocess.run(command, cwd=project.root, env=project.env, check=True)
    subprocess.run(["chmod", "-R", "u+w", git], check=True)
    assert project.git("log", "--format=%s") == "Start\n"
    project.run("next", exit=10)
    assert project.git("log", "--format=%s") == "Add the app\nStart\n"
