"""Mistakes, damage and a full disk: a clear error, and nothing lost."""

import resource
import shutil

import pytest

from support.command import Project
from support.goals import goal, spent, todo

COMMANDS = [
    *("apply", "status", "report", "log", "next", "done", "pause", "resume", "doctor"),
    *("note Hello", "answer g1 Yes", "run --host-command true", "turn writeback"),
    *("todo add More", "todo list", "todo drop app", "todo retry app"),
    *("quota should-run", "quota spend-slot", "quota plan", "next --dry-run"),
]


def ledger_files(project):
    return [
        path
        for top in project.home.glob("ledger*")
        for path in (top, *top.rglob("*"))
        if path.is_file()
    ]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (goal(budget={"turn": 5}), ["turn"]),
        (goal(budget={"turns": "ten"}), ["turns"]),
        (goal(budget={"turns": True}), ["turns"]),
        (goal(budget={"turns": -1}), ["turns"]),
        (goal(budget={"usd": float("nan")}), ["usd"]),
        (goal(budget={"window": {"hours": 0, "turns": 1}}), ["window", "hours"]),
        (goal(budget={"window": {"hours": 1e12, "turns": 1}}), ["window", "hours"]),
        (goal("twin", "twin"), ["twin"]),
        (goal(todo("one", after=["ghost"])), ["ghost"]),
        (goal(todo("hen", after=["egg"]), todo("egg", after=["hen"])), ["hen", "egg"]),
        (goal(turn={"commit": True}), ["git"]),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_a_mistake_in_the_goal_file_is_named_with_nothing_written(tmp_path, text, named):
    project = Project(tmp_path, git=False)
    project.write("turnkeep.toml", text.replace('id = "demo"\n', ""))
    before = project.snapshot()
    error = project.json("apply", exit=2)
    assert all(word in error["message"] for word in named), error
    assert project.snapshot() == before


@pytest.mark.parametrize("words", [("--check", " "), ("--check", "true", "--protect", "a\\"), ()])
def test_an_init_that_is_refused_leaves_no_file_in_the_way_of_the_next(project, words):
    before = project.snapshot()
    assert project.run("init", "It works", *words, exit=2).stderr.startswith("error: ")
    assert project.snapshot() == before


def test_bad_usage_is_exit_2_in_json_too(project):
    project.apply(goal("app"))
    for words in (
        "nxet",
        "done --tokens many",
        "next --store mongo",
        "next --agent=",
        "log --turn t7",
    ):
        assert set(project.json(*words.split(), exit=2)) == {"error", "message", "fix"}
    assert project.json("note", "\udcff", exit=2)["error"] == "bad_text"


def test_a_damaged_ledger_is_exit_5_from_every_command_and_is_left_as_it_is(on_disk):
    on_disk.apply(goal("app"))
    for path in ledger_files(on_disk):
        path.write_bytes(b"not a ledger" * 500)
    before = on_disk.snapshot()
    for words in COMMANDS:
        assert on_disk.json(*words.split(), exit=5)["fix"], words
    assert on_disk.snapshot() == before


def test_a_ledger_that_is_gone_is_not_taken_for_a_fresh_budget(on_disk):
    on_disk.apply(goal("app"))
    on_disk.run("next")
    for path in ledger_files(on_disk):
        path.unlink()
    shutil.rmtree(on_disk.home / "ledger", ignore_errors=True)
    for command in ("apply", "next"):
        assert on_disk.json(command, exit=5)["error"] == "ledger_lost"


def test_a_full_disk_loses_nothing_that_was_acknowledged(on_disk):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    on_disk.apply(goal(todo("one", check="true"), todo("two", check="true")))
    for command in ("next", "done"):
        assert on_disk.json(command, exit=5, preexec_fn=no_room)["fix"]
        acknowledged = on_disk.json(command)
    on_disk.run("next", exit=5, preexec_fn=no_room)
    assert on_disk.json("done") == acknowledged | {"replayed": True}
    assert spent(on_disk.json("status")) == 1
    on_disk.run("doctor")
