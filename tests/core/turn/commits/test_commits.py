"""`commit = true`: what goes into a turn's commit."""

import pytest

from support.goals import goal, honest, rig_of, take_turn
from support.toy_tests import writes
from turnkeep.core.base.problem import Refused
from turnkeep.core.ports.host import HostNews, Tokens


def committing(*todos, files=None, **keys):
    return rig_of(goal(*todos, turn={"commit": True, "attempts": 1}, **keys), files=files)


def commits(rig):
    return list(rig.world.tree.commits.values())


def test_nothing_is_committed_unless_the_goal_asks():
    rig = rig_of(goal("app"))
    assert (rig.run(honest), commits(rig)) == (0, [])


def test_each_passing_turn_has_one_commit_without_the_persons_changes():
    rig = committing("one", "app", files={"diary": "mine"})
    take_turn(rig)
    rig.files["sketch"] = "mine too, between two turns"
    assert rig.run(honest) == 0
    assert commits(rig) == [["one"], ["app"]]
    assert {"diary", "sketch"} < set(rig.files)


@pytest.mark.parametrize(
    "said", [{}, {"result": "abandoned"}, {"result": "wait", "until": "1m"}], ids=str
)
def test_the_work_of_a_turn_that_did_not_pass_is_kept_for_the_next_commit(said):
    rig = committing("app", files={"diary": "mine"})
    rig.run(lambda call: call.files.update(lib="half") or said, once=True)
    assert commits(rig) == []
    assert rig.run(honest) == 0
    assert commits(rig) == [["app", "lib"]]


def test_the_work_of_a_turn_that_was_cut_short_is_kept_for_the_next_commit():
    rig = committing("app", budget={"window": {"hours": 1, "tokens": 100}})
    rig.run(lambda call: call.files.update(lib="half") or [HostNews(Tokens(100))], once=True)
    assert rig.run(honest) == 0
    assert commits(rig) == [["app", "lib"]]


def test_an_agents_leftover_that_the_person_has_edited_is_the_persons():
    rig = committing("app")
    rig.run(lambda call: call.files.update(lib="half"), once=True)
    rig.files["lib"] = "half, and my own idea"
    assert rig.run(honest) == 0
    assert commits(rig) == [["app"]]


def test_a_secret_or_a_log_that_the_agent_adds_is_left_out_and_named():
    rig = committing("app")
    assert rig.run(writes({"app": "", ".env": "KEY=1", "run.log": ""})) == 0
    assert commits(rig) == [["app"]]
    assert ".env (it looks like a secret); run.log (it is a log)" in rig.events("left_out")[0].text


def test_what_a_check_writes_is_left_out():
    def check(files):
        files["coverage"] = "100%"
        return "app" in files

    rig = rig_of(goal("app", turn={"commit": True}), {"test -f app": check})
    assert (rig.run(honest), commits(rig)) == (0, [["app"]])


def test_a_done_that_outlives_its_turn_leaves_the_next_turns_work_alone():
    def slow_check(files):
        rig.world.shell.commands["test -f app"] = lambda files: "app" in files
        rig.done("abandoned")
        rig.next()
        files.update(app="second try", lib="new")
        return True

    rig = rig_of(goal("app", turn={"commit": True}), {"test -f app": slow_check})
    rig.next()
    rig.files["app"] = "first try"
    with pytest.raises(Refused, match="abandoned"):
        rig.done()
    assert commits(rig) == []
    assert rig.done()["result"] == "done"
    assert commits(rig) == [["app", "lib"]]


def test_a_pass_that_needs_what_is_left_out_fails_and_commits_nothing():
    text = goal("app", turn={"commit": True, "attempts": 1})
    rig = rig_of(text, {"test -f app": lambda files: {"app", ".env"} <= set(files)})
    assert rig.run(writes({"app": "", ".env": "KEY=1"}), once=True) == 3
    assert "needs what no commit will hold: .env" in rig.events("attempt_failed")[0].text
    assert commits(rig) == []
