"""`diff` and `undo` on fakes: what they mean for the ledger, and after a crash."""

import pytest

from support.crashes import crashes, lasting
from support.goals import goal, outcome, refused, rig_of, spent, take_turn
from turnkeep.adapters.fakes.checkpoints import FakeCheckpoints
from turnkeep.core.admin.diff import diff
from turnkeep.core.admin.storage.collecting import collect
from turnkeep.core.admin.undo import reported, undo
from turnkeep.core.base.problem import Damaged
from turnkeep.core.ports.restoring import RestoreFiles

FAST = outcome("fast", check="bench", metric={"name": "p95", "direction": "lower", "target": 200})


def take_back(rig, turn=None, note=""):
    done = rig.perform(undo(rig.caller, turn, note))
    rig.perform(reported(done["turn"]))
    return done


def changed(rig, turn=None):
    return {each["path"]: each["change"] for each in rig.perform(diff(rig.caller, turn))["files"]}


def counts(rig):
    return rig.status()["changes"]


def edit(rig, result="progress", **files):
    turn = rig.next()["turn"]
    rig.files.update(files)
    rig.done(result)
    rig.advance(1)
    return turn


def measured(**keys):
    checks = {"bench": lambda files: (0, f"p95: {files['p95']}")}
    rig = rig_of(goal(outcomes=[FAST], **keys), checks, {"p95": "900"})
    rig.world.tree.committed = {"p95": "900"}
    return rig


def best(rig):
    decision = rig.next()
    rig.done("abandoned")
    return decision["work"]["measurements"]["fast"]["best"]["value"]


def test_the_diff_has_failed_turns_and_not_the_persons_edits_or_a_checks():
    def check(files):
        files["report"] = "written by the check"
        return False

    text = goal("a", turn={"attempts": 1})
    rig = rig_of(text, {"test -f a": check}, {"shared": "1\n2\n3"})
    first = edit(rig, "done", shared="one\n2\n3", new="")
    rig.files.update(shared="one\nmine\n3", draft="mine")
    edit(rig, shared="one\nmine\nthree")
    assert changed(rig) == {"new": "added", "shared": "changed"}
    assert "mine" not in rig.perform(diff(rig.caller))["patch"]
    assert counts(rig) == {"added": 1, "changed": 1}
    assert changed(rig, "t2") == {"shared": "changed"}
    assert "The agent changed 2 files: 1 added, 1 changed." in rig.events("changes")[0].text

    take_back(rig, first)
    assert rig.files["shared"] == "1\nmine\nthree"
    assert (changed(rig), counts(rig)) == ({"shared": "changed"}, {"changed": 1})


def test_undo_leaves_an_added_file_that_is_older_than_the_turn():
    rig = rig_of(goal("a"), files={"notes": "old"})
    began = rig.world.clock.wall
    rig.world.checkpoints.written_at = {"moved": began - 60, "notes": began - 60, "new": began - 1}
    edit(rig, moved="was ignored", notes="unpacked", new="")
    assert take_back(rig)["left"] == ["moved"]
    assert [rig.files.get(name) for name in ("moved", "notes", "new")] == [
        "was ignored",
        "old",
        None,
    ]


def test_undo_opens_the_todo_drops_the_proof_and_tells_the_next_turn_but_refunds_nothing():
    rig = rig_of(goal("a", "app"))
    first, second = take_turn(rig)["turn"], take_turn(rig)["turn"]
    assert rig.next()["decision"] == "proved"
    assert take_back(rig, note="Use a library.")["turn"] == second
    status = rig.status()
    assert (status["state"], status["todos"]["done"], spent(status)) == ("ready", 1, 2)
    assert ("a" in rig.files, "app" in rig.files, rig.records("outcomes")) == (True, False, [])
    assert take_back(rig, second)["replayed"]
    rig.assert_healthy()
    assert rig.records("goals")[0].best_turn == first
    rig.run(lambda call: call.files.update(app="better"))
    assert "Use a library." in rig.calls[0].prompt


def test_an_outcome_that_was_proved_without_the_turn_must_still_keep_passing():
    rig = rig_of(goal(outcomes=["one", "two"]))
    take_turn(rig), take_turn(rig)
    take_back(rig)
    assert [each.outcome for each in rig.records("outcomes") if each.proved] == ["one"]


def test_the_best_value_falls_back_to_the_best_before_the_turn():
    rig = measured()
    edit(rig, p95="500"), edit(rig, p95="600"), edit(rig, p95="300")
    take_back(rig)
    assert (rig.files["p95"], best(rig)) == ("600", 500)


def test_a_revert_by_hand_ends_the_claim_to_the_best_result_and_nothing_else_does():
    rig = measured(turn={"commit": True, "patience": 9})
    first, second = edit(rig, p95="500"), edit(rig, p95="300")
    assert best(rig) == 300
    rig.world.checkpoints.reverted_by_hand.add(f"commit-{second}")
    assert (best(rig), rig.records("goals")[0].best_turn) == (500, first)
    assert len(rig.events("reverted")) == 1
    rig.assert_healthy()


def test_an_overlap_is_refused_and_touches_nothing():
    rig = rig_of(goal())
    first = edit(rig, a="1", b="1", c="1")
    rig.next()
    rig.files["b"] = "2"
    rig.files["moved"] = rig.files.pop("c")
    rig.done("progress")
    before = dict(rig.files), rig.ledger()
    with refused("undo_overlaps", 4) as caught:
        take_back(rig, first)
    assert "2 files: b, c." in caught.value.message
    assert (rig.files, rig.ledger()) == before


@pytest.mark.parametrize("command", [changed, take_back])
def test_an_unknown_turn_an_open_one_and_one_without_checkpoints_are_named(command):
    rig = rig_of(goal())
    first = edit(rig, a="1")
    for name in ("t9", "t1-000000", "", "t" + "9" * 40):
        with refused("unknown_turn", 2):
            command(rig, name)
    rig.next()
    with refused("turn_open", 4):
        command(rig, first)
    rig.done("abandoned")
    rig.world.checkpoints = FakeCheckpoints(rig.world.tree)
    for name in (first, None):
        with refused("no_checkpoints", 2):
            command(rig, name)


def test_turns_run_without_git_and_the_diff_says_which_it_lacks():
    rig = rig_of(goal())
    rig.world.checkpoints.take = lambda *_: None
    first = edit(rig, a="1")
    del rig.world.checkpoints.take
    edit(rig, b="1")
    assert (changed(rig), rig.perform(diff(rig.caller))["missing"]) == ({"b": "added"}, [first])
    with refused("no_checkpoints", 2):
        take_back(rig, first)


def full(*_):
    raise Damaged("checkpoints_unusable", "No space left.", "Free some.")


@pytest.mark.parametrize(("files", "cost"), [({"half": "1"}, 1), ({}, 0)])
def test_on_a_full_disk_a_wait_is_free_only_if_it_changed_nothing(files, cost):
    rig = rig_of(goal("a"))
    rig.next()
    rig.files.update(files)
    rig.world.checkpoints.take = full
    rig.done(result="wait", until="1m")
    assert spent(rig.status()) == cost


def test_a_turn_that_the_disk_filled_in_is_not_shown_or_undone_by_half():
    rig = rig_of(goal("a"))
    turn = rig.next()["turn"]
    rig.files["first"] = "1"
    rig.done()
    rig.world.checkpoints.take = full
    take_turn(rig)
    del rig.world.checkpoints.take
    assert rig.perform(diff(rig.caller))["missing"] == [turn]
    with refused("no_checkpoints", 2):
        take_back(rig)
    rig.assert_healthy()


def test_a_full_disk_is_named_and_the_turn_goes_on():
    rig = rig_of(goal("a"))
    rig.next()
    rig.world.checkpoints.take = full
    assert take_turn(rig)["result"] == "done"
    assert "No space left. Free some." in rig.events("warning")[0].text


def test_only_a_person_can_undo_and_only_what_is_there():
    rig = rig_of(goal())
    with refused("nothing_to_undo", 2):
        take_back(rig)
    edit(rig, a="1")
    with refused("inside_turn", 4):
        take_back(rig.inside_turn())
    assert take_back(rig.dry_run())["files"] == [{"path": "a", "change": "added"}]
    assert "a" in rig.files


def test_gc_takes_old_turns_checkpoints_and_leaves_the_whole_diff():
    rig = rig_of(goal())
    first = edit(rig, a="1")
    edit(rig, a="2")
    rig.world.checkpoints.take("demo", rig.caller.root, "revision-1", None)
    edit(rig, b="1")
    assert rig.perform(collect(rig.caller, 3600))["checkpoints"].files == 0
    assert rig.perform(collect(rig.caller, 0))["checkpoints"].files == 1
    assert changed(rig) == {"a": "added", "b": "added"}
    assert "revision-1" in rig.world.checkpoints.kept("demo")
    with refused("no_checkpoints", 2):
        take_back(rig, first)


def two_turns():
    rig = rig_of(goal("a", "b", turn={"commit": True}))
    take_turn(rig), take_turn(rig)
    return rig


@pytest.mark.parametrize("finisher", ["undo", "next"])
def test_an_undo_that_is_killed_at_any_effect_is_finished_once(finisher):
    def until_reported(rig):
        return rig.perform(undo(rig.caller))

    for rig, where in crashes(two_turns, until_reported, lasting):
        if finisher == "next" and rig.records("open_undo"):
            rig.next()
            rig.done("abandoned")
        else:
            take_back(rig)
        assert set(rig.world.tree.committed) == {"a"} == set(changed(rig)), where
        assert (len(rig.events("undo")), len(rig.records("notes"))) == (1, 1), where
        assert (rig.status()["todos"]["done"], rig.records("open_undo")) == (1, []), where
        rig.assert_healthy()


def test_an_edit_after_an_undo_was_cut_short_is_an_overlap():
    def until_reported(rig):
        return rig.perform(undo(rig.caller))

    cut_short = crashes(two_turns, until_reported, lambda effect: isinstance(effect, RestoreFiles))
    rig, _ = next(cut_short)
    rig.files["b"] = "mine"
    with refused("undo_overlaps", 4):
        take_back(rig)
    assert (rig.files["b"], rig.events("undo"), rig.records("open_undo")) == ("mine", [], [])


def test_a_turn_that_opens_just_as_the_last_one_ends_can_be_undone():
    rig = rig_of(goal())
    first, fingerprint = rig.next()["turn"], rig.world.tree.fingerprint

    def end_the_first(root):
        rig.world.tree.fingerprint = fingerprint
        rig.done("progress")
        return fingerprint(root)

    rig.world.tree.fingerprint = end_the_first
    second = edit(rig, draft="half")
    assert second != first
    take_back(rig, second)
    assert "draft" not in rig.files


def test_a_verification_that_an_undo_overtakes_proves_no_outcome():
    rig = rig_of(goal("app"))
    turn = edit(rig, "done", app="")

    def undo_meanwhile(_):
        rig.world.shell.commands["test -f app"] = lambda files: "app" in files
        rig.advance(1)
        take_back(rig, turn)
        return True

    rig.files["README"] = "So it is verified again."
    rig.world.shell.commands["test -f app"] = undo_meanwhile
    assert rig.next()["todo"] == "app"
    assert rig.done("progress")["result"] == "progress"


def test_undo_withdraws_what_another_agent_proved_meanwhile_in_the_same_tree():
    rig = rig_of(goal(outcomes=["api", "app"]))
    turn = rig.next()["turn"]
    assert rig.next("other")["todo"] == "outcome:app"
    rig.advance(1)
    rig.files["app"] = ""
    rig.done(agent="other")
    rig.done("abandoned")
    take_back(rig, turn)
    assert not any(each.proved for each in rig.records("outcomes"))
