"""Commands find their goal wherever they are typed."""

import json

from support.command import Project
from support.goals import HONEST_HOST, goal, spent


def test_from_a_subdirectory_or_by_id_or_by_file_it_is_the_same_turn(project):
    project.apply(goal("app"))
    project.write("src/deep/file", "")
    turn = project.json("next", cwd=project.root / "src" / "deep")["turn"]
    for name in ("demo", project.root / "turnkeep.toml"):
        assert project.json("next", "--goal", name, cwd="/")["turn"] == turn


def test_a_worktree_is_another_agent_whose_checks_run_in_its_own_tree(project):
    project.git("commit", "-q", "--allow-empty", "-m", "Start")
    project.apply(goal("one", "two"))
    other = project.folder / "other"
    project.git("worktree", "add", "-q", other)
    assert project.json("next")["todo"] == "one"
    opened = project.json("next", cwd=other)
    assert opened["todo"] == "two"
    (other / "two").touch()
    project.shell(opened["then"])


def test_a_project_that_has_moved_keeps_its_open_turn_and_its_printed_commands_work(project):
    project.apply(goal("one", "app"))
    turn = project.json("next")["turn"]
    project.root = project.root.rename(project.folder / "moved")
    project.write("one", "")
    settled = project.json("done")
    assert (settled["turn"], settled["result"]) == (turn, "done")
    assert json.loads(project.shell(f"{settled['then']} --json"))["todo"] == "app"
    assert project.json("status", "--goal", "demo", cwd="/")["root"] == str(project.root)


def test_work_counts_in_a_folder_that_is_no_repository(tmp_path):
    project = Project(tmp_path, git=False)
    project.apply(goal())
    slow = """
        echo more >> draft
        test $(grep -c . draft) = 6 && touch app || echo '{"result": "progress"}' > $TURNKEEP_RESULT
    """
    assert spent(project.lines("run", "--host-command", slow)[-1]) == 6
    project.write("later", "")
    assert project.json("status")["stale"]


def test_a_goal_is_never_started_afresh_in_another_store(project):
    project.apply(goal("app"))
    for command in ("apply", "next"):
        assert project.json(command, "--store", "file", exit=2)["error"] == "goal_in_other_store"


def test_no_goal_and_an_unapproved_goal_are_named_with_nothing_created(project):
    assert project.json("status", exit=2)["error"] == "no_goal"
    assert project.json("next", "--goal", "nothing", exit=2)["error"] == "unknown_goal"
    project.write("turnkeep.toml", goal())
    assert project.json("run", "--host-command", HONEST_HOST, exit=2)["error"] == "goal_not_applied"
    assert not project.home.exists()
