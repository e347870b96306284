"""What a person reads says what happened, and what it tells them to type works."""

import os
import subprocess
import sys
from contextlib import closing

import pytest

from support.goals import HONEST_HOST, goal, todo
from turnkeep.cli.text.status import until_words
from turnkeep.cli.wiring import Wiring
from turnkeep.core.base.problem import BadInput


def test_the_command_that_ends_a_run_carries_on_with_the_same_host(project):
    project.apply(goal("app", "docs"))
    end = project.lines("run", "--once", "--host-command", HONEST_HOST)[-1]
    assert end["text"] == "The next turn is on docs."
    assert "Proved." in project.shell(end["then"])


def test_a_command_that_starts_python_imports_none_of_the_projects_files(project):
    project.apply(goal("app"))
    project.env["PATH"] = os.defpath
    pause = [sys.executable, "-m", "turnkeep.cli", "pause"]
    said = subprocess.check_output(pause, cwd=project.root, env=project.env, text=True)
    project.write("click.py", "raise SystemExit(9)")
    assert "Resumed." in project.shell(said.partition("To go on: ")[2], cwd=project.root)


def test_an_error_from_before_the_goal_is_found_prints_a_command_that_works_anywhere(project):
    def fix(*words):
        return project.json(*words, exit=2)["fix"].rpartition(": ")[2]

    project.write("turnkeep.toml", goal("app"))
    project.shell(fix("status", "--store", "file"))
    name = project.json("status", "--store", "file")["goal"]
    assert name in project.shell(fix("status", "--goal", "other", "--store", "file"))
    assert name in project.shell(fix("init", "Again", "--check", "true", "--store", "file"))
    project.shell(fix("status"))
    assert project.json("status")["goal"] == name


def test_settings_that_were_not_previewed_are_refused_with_their_preview(project):
    project.apply(goal("app"))
    fix = project.json("settings", "--progressive", "off", "--apply", exit=2)["fix"]
    assert "Would change: progressive from on to off" in project.shell(fix.rpartition(": ")[2])


def test_a_persons_todo_is_listed_with_the_command_that_closes_it(project):
    project.apply(goal(todo("sign", owner="person")))
    project.shell(project.run("todo", "list").stderr.splitlines()[0].partition("done: ")[2])
    assert project.json("todo", "list")["state"] == "done"


def test_a_capture_that_gc_removed_is_not_taken_for_an_open_turns_damage(project):
    project.apply(goal("app"))
    project.run("run", "--once", "--host-command", HONEST_HOST)
    project.run("store", "gc", "--older-than", "0s")
    error = project.json("context", "read", exit=5)
    assert "store gc" in error["message"]
    assert "# Result: done" in project.shell(error["fix"].partition(": ")[2])


def test_a_probes_next_run_is_not_shown_as_the_end_of_its_wait():
    assert until_words(9, [{"probe": "test -f go"}], str) == " Next look at 9."
    assert until_words(9, [{"probe": None}], str) == " Until 9."


def test_a_dry_run_says_so_before_anything_else(project):
    lines = project.run("init", "It works", "--check", "true", "--dry-run").stdout.splitlines()
    assert lines[0] == "Dry run: nothing was changed."
    assert "  Write put=revisions:1" in lines


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("--store file status", "Options follow the command"),
        ("stauts", "Did you mean 'status'?"),
        ("todo", "add, close, drop, list, retry"),
        ("setup", "codex, claude"),
        ("init New --check true --goal mine", "takes no --goal"),
    ],
)
def test_a_slip_in_typing_is_named_in_one_line(project, words, said):
    assert said in project.run(*words.split(), exit=2).stderr.splitlines()[0]


def test_help_is_a_command_and_cuts_no_summary_short(project):
    for group in ((), ("quota",), ("store",)):
        assert "...\n" not in project.run("help", *group).stdout.partition("Options:")[2]
    assert "--check" in project.run("help", "todo", "add").stdout


def test_a_root_whose_name_is_not_text_is_refused_before_anything_is_written(tmp_path):
    with closing(Wiring({"TURNKEEP_HOME": str(tmp_path)}, None)) as wiring:
        asked = wiring.invocation()
        with pytest.raises(BadInput, match="not valid UTF-8"):
            asked.caller_at(str(tmp_path / os.fsdecode(b"caf\xe9")))


@pytest.mark.parametrize("form", ["", "--json"])
def test_output_that_cannot_be_written_is_named_and_is_no_bug(project, form):
    project.apply(goal("app"))
    with (
        open(os.devnull) as read_only,
        project.start("status", *form.split(), stdout=read_only) as process,
    ):
        errors = process.stderr.read()
    assert process.returncode == 2
    assert errors.startswith("error: Standard output cannot be written")


def test_a_command_needs_no_standard_output(project):
    project.apply(goal("app"))
    project.shell("turnkeep pause >&-", cwd=project.root)
    assert project.json("status")["state"] == "paused"


def test_an_export_that_exists_names_the_way_to_replace_it(project):
    project.apply(goal("app"))
    assert "--force" in project.json("store", "export", "turnkeep.toml", exit=2)["fix"]


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("done --result p", "plain,progress"),
        ("next --delta a", "plain,auto"),
        ("status --store f", "plain,file"),
        ("import pr", "file,pr"),
        ("store import b", "file,b"),
    ],
)
def test_a_shell_completes_values_and_files(project, typed, offered):
    asking = {"COMP_WORDS": f"turnkeep {typed}", "COMP_CWORD": str(len(typed.split()))}
    answer = project.run(env=asking | {"_TURNKEEP_COMPLETE": "bash_complete"})
    assert answer.stdout.split() == [offered]
