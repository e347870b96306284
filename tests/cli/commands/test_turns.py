"""A turn through the commands: exits, JSON fields, and printed commands run as printed."""

import json
import re
import stat
from pathlib import Path

from support.goals import HONEST_HOST, goal, spent, todo


def test_two_lines_lead_from_an_empty_repository_to_a_proved_goal(project):
    assert "Next: turnkeep run" in project.run("init", "It works", "--check", "test -f main").stdout
    events = project.lines("run", "--host-command", HONEST_HOST)
    assert {"turn", "writeback", "debit", "proved"} <= {each["event"] for each in events}
    assert (events[-1]["state"], spent(events[-1])) == ("proved", 1)
    assert project.json("next", exit=10)["decision"] == "proved"
    assert project.json("doctor")["ok"]

    written = (project.root / "turnkeep.toml").read_bytes()
    assert project.json("init", "Other", "--check", "true", exit=2)["error"] == "goal_file_exists"
    assert (project.root / "turnkeep.toml").read_bytes() == written


def test_each_printed_command_works_as_printed_from_another_directory(project):
    who = ("--store", "file", "--agent=-o'brien $x")
    project.write("turnkeep.toml", goal(todo("app", check="test -f app || { echo none; false; }")))
    project.run("apply", "--store", "file")
    opened = project.json("next", *who)
    assert {"decision", "reason", "turn", "todo", "delivery", "digest", "context"} <= set(opened)

    failed = json.loads(project.shell(f"{opened['then']} --json", exit=3))
    assert (failed["state"], failed["check"]["tail"]) == ("writeback_required", "none\n")
    assert project.json("next", *who)["failure"]["tail"] == "none\n"
    project.write("app", "")
    settled = json.loads(project.shell(f"{failed['then']} --json"))
    assert (settled["turn"], settled["state"]) == (opened["turn"], "settled")
    assert (settled["result"], settled["replayed"]) == ("done", False)
    project.shell(settled["then"], exit=10)
    assert "**Proved.**" in project.shell(project.json("status", "--store", "file")["then"])

    fix = project.json("todo", "drop", "nothing", "--store", "file", exit=2)["fix"]
    assert "Make app" in project.shell(re.search("`(.*)`", fix)[1])


def test_a_harness_takes_a_turn_a_step_at_a_time(project):
    project.apply(goal("app"))
    turn = project.json("quota", "should-run", "--admit")["turn"]
    assert project.json("quota", "spend-slot", exit=4)["error"] == "writeback_required"
    project.write("app", "")
    written = project.json("turn", "writeback", "--turn", turn, "--todo", "app")
    assert written["state"] == "spend_required"
    refusal = project.json("quota", "spend-slot", "--todo", "other", exit=4)
    assert set(refusal) == {"error", "message", "fix"}

    (unsettled,) = project.json("doctor")["unsettled"]
    first = json.loads(project.shell(f"{unsettled['finish']} --tokens 12 --json"))
    assert project.json("done") == first | {"replayed": True}
    assert spent(project.json("status"), "tokens") == 12


def test_two_capture_dir_calls_never_collide_and_open_no_turn(project):
    project.apply(goal("app"))
    asking = ("quota", "should-run", "--capture-dir", project.folder / "kept", "--json")
    outputs = [each.communicate()[0] for each in [project.start(*asking) for _ in range(2)]]
    decisions = [json.loads(output) for output in outputs]
    paths = [Path(decision.pop("capture")) for decision in decisions]
    assert len(set(paths)) == 2
    assert [json.loads(path.read_bytes()) for path in paths] == decisions
    assert {stat.S_IMODE(path.stat().st_mode) for path in paths} == {0o600}
    assert project.json("status")["budget"]["turns"]["reserved"] == 0


def test_a_lost_capture_is_exit_5_and_the_printed_command_closes_its_turn(project):
    project.apply(goal("app"))
    project.run("next")
    (capture,) = (project.home / "captures").rglob("*.json")
    capture.unlink()
    error = project.json("run", "--host-command", "touch started", exit=5)
    assert not (project.root / "started").exists()
    assert not project.json("doctor", exit=5)["ok"]
    assert "abandoned" in project.shell(error["fix"].partition(": ")[2])


def test_no_dry_run_creates_changes_or_runs_anything(on_disk):
    def preview(*words):
        before = on_disk.snapshot()
        assert on_disk.lines(*words, "--dry-run")[-1]["effects"], words
        assert on_disk.snapshot() == before, words

    on_disk.write("tests/exam", "")
    preview("init", "It works", "--check", "touch ran", "--protect", "tests/**")
    assert not on_disk.home.exists()
    terms = {"protect": ["tests/**"], "turn": {"commit": True}, "notify": "touch ran"}
    on_disk.apply(goal(todo("one", check="touch ran"), "two", **terms))
    preview("next")
    preview("run", "--host-command", "touch ran")
    on_disk.run("next")
    on_disk.write("one", "")
    preview("done")


def test_every_other_command_that_writes_has_a_dry_run_and_those_that_read_write_nothing(project):
    project.apply(goal("one", "two", "three"))
    project.run("next")
    project.run("done", "--result", "blocked", "--question", "Why?")
    project.run("next", "--agent", "a")
    project.run("turn", "writeback", "--result", "progress", "--agent", "a")
    project.write("turnkeep.toml", goal("one", "two"))
    before = project.snapshot()
    for words in (
        "apply",
        "answer g1 Because",
        "pause",
        "note Hello",
        "todo add Four",
        "todo drop three",
        "todo retry one",
        "quota spend-slot --agent a",
        "quota should-run --admit --capture-dir kept",
    ):
        assert project.json(*words.split(), "--dry-run")["effects"], words
    assert "nothing was changed" in project.run("resume", "--dry-run").stdout
    for words in ("status", "report", "log", "doctor", "quota plan", "quota should-run"):
        assert project.run(*words.split()).stdout
    assert project.snapshot() == before


def test_lists_are_bounded_unless_all_is_asked_for(project):
    project.apply(goal(*(f"t{number}" for number in range(60))))
    bounded = project.run("todo", "list", "--json")
    assert len(bounded.stdout.splitlines()) == 50
    first = json.loads(bounded.stdout.splitlines()[0])
    assert [first[key] for key in ("id", "title", "state", "after")] == [
        "t0",
        "Make t0",
        "open",
        [],
    ]
    assert len(project.shell(bounded.stderr.partition(": ")[2]).splitlines()) == 60

    project.run(
        "run", "--host-command", 'test "$TURNKEEP_TODO" = t14 && exit 127; ' + HONEST_HOST, exit=6
    )
    recent, everything = project.lines("log"), project.lines("log", "--all")
    assert len(everything) > len(recent) == 40
    assert everything[-40:] == recent
