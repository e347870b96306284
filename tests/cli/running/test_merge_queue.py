"""The merge queue and `parallel_checks`, through the installed command."""

import pytest

from support.command import Project
from support.goals import goal, outcome, todo
from support.processes import is_alive

HOST = ("--host-command", 'touch "$TURNKEEP_TODO"')


def meeting(name, size):
    """A check that notes its slot, and does not end until so many have begun."""
    enough = f"[ $(ls ~/slot-* | wc -l) -ge {size} ]"
    return f"echo $TURNKEEP_SLOT > ~/slot-{name}; until {enough}; do sleep 0.05; done"


def slots(project):
    return sorted(path.read_text().strip() for path in project.folder.glob("slot-*"))


def committed(folder, text):
    project = Project(folder)
    project.apply(text)
    project.git("add", ".")
    project.git("commit", "-qm", "Start")
    return project


def test_turns_are_checked_at_once_and_one_that_fails_costs_the_others_nothing(tmp_path):
    # The turn on `bad` is ahead, and its file makes the others' checks hang.
    hang = "if [ -e bad ]; then echo $$ >> ~/hung; exec sleep 100; fi"
    todos = [
        todo("bad", check=f"{meeting('bad', 3)}; false"),
        *(todo(name, check=f"{meeting(name, 3)}; {hang}") for name in "ab"),
    ]
    turn = {"commit": True, "attempts": 1, "check_timeout": "90s"}
    project = committed(tmp_path, goal(*todos, turn=turn))
    host = f"[ $TURNKEEP_TODO = bad ] || until [ -e ~/slot-bad ]; do sleep 0.05; done; {HOST[1]}"
    options = ("--workers", 3, "--parallel-checks", 3, "--once")
    lines = project.lines("run", *options, "--host-command", host, exit=3)
    assert [line["todo"] for line in lines if line["event"] == "attempt_failed"] == ["bad"]
    assert project.git("ls-tree", "--name-only", "turnkeep/demo").split()[:-1] == ["a", "b"]
    hung = project.folder / "hung"
    assert not any(is_alive(int(pid)) for pid in (hung.exists() and hung.read_text().split()) or ())
    project.run("doctor")


@pytest.mark.parametrize("by_hand", [False, True])
def test_one_turns_checks_run_side_by_side_each_in_its_slot(tmp_path, by_hand):
    text = goal(
        todo("a", check=meeting("a", 2), outcome="app"),
        outcomes=[outcome("app", check=meeting("app", 2))],
        turn={"check_timeout": "60s"} | ({"parallel_checks": 2} if by_hand else {}),
        proof={"runs": 1},
    )
    project = committed(tmp_path, text)
    if by_hand:
        project.run("next")
        project.run("done")
    else:
        project.run("run", "--parallel-checks", 2, *HOST)
    assert slots(project) == ["1", "2"]


def test_fewer_than_one_check_at_a_time_is_refused(tmp_path):
    refusal = Project(tmp_path).json("run", "--parallel-checks", 0, exit=2)
    assert "--parallel-checks" in refusal["message"]
