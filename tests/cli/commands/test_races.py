"""Real processes, racing and being killed, on each store that they can share."""

import json
import time
from contextlib import suppress
from random import Random
from subprocess import TimeoutExpired

from support.goals import goal, outcome, spent
from support.processes import eventually


def at_once(project, commands):
    processes = [project.start(*words, "--json") for words in commands]
    return [(json.loads(each.communicate()[0]), each.returncode) for each in processes]


def test_eight_dones_at_once_debit_once(on_disk):
    on_disk.apply(goal("app"))
    on_disk.run("next")
    on_disk.write("app", "")
    answers = at_once(on_disk, [("done", "--tokens", 100)] * 8)
    assert len({(answer["receipt"], answer["state"], code) for answer, code in answers}) == 1
    assert [answer["replayed"] for answer, code in answers if code == 0].count(False) == 1
    status = on_disk.json("status")
    assert (spent(status), spent(status, "tokens")) == (1, 100)
    on_disk.run("doctor")


def test_a_second_done_stays_out_of_the_copy_that_the_first_is_checking(project, tmp_path):
    ran, go = tmp_path / "ran", tmp_path / "go"
    waits = f"while test -d made && ! test -f {go}; do sleep 0.05; done"
    app = outcome("app", check=f"test -f app && echo >> {ran} && {waits}")
    project.apply(goal(outcomes=[app], proof={"setup": "mkdir made", "runs": 1}))
    project.run("next")
    project.write("app", "")
    ran.touch()
    with project.start("done") as first:
        eventually(lambda: len(ran.read_text()) == 2)  # In the tree, and now in the copy.
        with project.start("done") as second:
            try:
                eventually(lambda: len(ran.read_text()) == 3)
                with suppress(TimeoutExpired):  # In a shared copy its set-up would fail.
                    second.wait(1)
            finally:
                go.touch()
            assert [each.communicate() and each.returncode for each in (first, second)] == [0, 0]
    assert "attempt_failed" not in [each["event"] for each in project.lines("log", "--all")]


def test_twelve_agents_on_a_budget_of_five_get_five_different_todos(on_disk):
    on_disk.apply(goal(*"abcdefghijkl", budget={"turns": 5}))
    answers = at_once(on_disk, [("next", "--agent", f"agent-{number}") for number in range(12)])
    assert sorted(answer["todo"] for answer, code in answers if code == 0) == list("abcde")
    assert [code for _, code in answers].count(11) == 7
    assert on_disk.json("status")["budget"]["turns"] == {"limit": 5, "spent": 0, "reserved": 5}


def test_a_run_that_is_killed_at_random_moments_spends_one_turn_for_each_todo(on_disk):
    names = [*"abcdefg", "app"]
    on_disk.apply(goal(*names, budget={"turns": len(names)}, turn={"commit": True}))
    chance, command = Random(2), ("run", "--host-command", 'touch "$TURNKEEP_TODO"', "--json")
    for _ in range(6):
        with on_disk.start(*command) as run:
            run.stdout.readline()  # Time is counted from its first event, not from its start-up.
            time.sleep(chance.uniform(0, 0.08))
            run.kill()
    assert spent(on_disk.lines(*command)[-1]) == len(names)
    debits = [each for each in on_disk.lines("log", "--all") if each["event"] == "debit"]
    assert [debit["todo"] for debit in debits] == names
    trailers = on_disk.git("log", "--reverse", "--format=%(trailers:key=Turnkeep-Turn,valueonly)")
    assert trailers.split() == [debit["turn"] for debit in debits]
    on_disk.run("doctor")
