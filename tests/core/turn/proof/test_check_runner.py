"""No check runs twice for nothing, and no pass stands in for a run that the proof needs."""

import pytest

from support.goals import goal, honest, outcome, rig_of, todo
from turnkeep.core.base.problem import Exit
from turnkeep.core.ports.host import HostNews, Tokens

APP, LAST = "test -f app", outcome("last", check="true", final=True)


def ending_in_a_verification(checks=None, **keys):
    """The turn runs the check of `app`, and only a verification runs the final one."""
    return rig_of(goal(todo("app", outcome="app"), outcomes=["app", LAST], **keys), checks)


@pytest.mark.parametrize("runs", [1, 3])
def test_a_verification_takes_the_last_turns_pass_as_the_first_of_its_runs(runs):
    rig = ending_in_a_verification(proof={"runs": runs})
    assert rig.run(honest) == Exit.OK
    assert rig.world.shell.ran.count(APP) == runs


def test_a_clean_copy_still_gets_its_run():
    rig = ending_in_a_verification(proof={"setup": "true"})
    assert rig.run(honest) == Exit.OK
    assert rig.world.shell.ran.count(APP) == 2


def test_a_pass_is_not_taken_for_a_tree_that_the_checks_have_changed():
    rig = ending_in_a_verification({APP: lambda files: files.pop("app", None) is not None})
    rig.run(honest, once=True)
    assert rig.next()["decision"] != "proved"


def test_nor_for_a_tree_that_has_changed_since_the_pass():
    def meanwhile(files):
        files.pop("app", None)
        return True

    rig = ending_in_a_verification({"true": meanwhile})
    assert rig.run(honest) != Exit.OK
    assert rig.events("proved") == []


def test_nor_once_an_agent_may_have_changed_an_ignored_file():
    ignored = {"ready"}
    text = goal(todo("app", outcome="app"), todo("more", check="true"), outcomes=["app", LAST])
    rig = rig_of(text, {APP: lambda _: bool(ignored)})
    assert rig.run(lambda call: ignored.clear() if call.todo == "more" else None) != Exit.OK


def test_nor_when_that_agent_was_cut_short_and_made_no_claim():
    ignored = {"app"}
    checks = {APP: lambda _: "app" in ignored, "test -f docs": lambda _: "docs" in ignored}
    rig = rig_of(goal(outcomes=["app", "docs"], budget={"tokens": 100}), checks)

    def agent(call):
        if "docs" not in call.files:
            call.files["docs"] = "a draft"
            return {}
        ignored.symmetric_difference_update({"app", "docs"})
        return [HostNews(Tokens(500))]

    assert rig.run(agent) != Exit.OK
    assert [each.result for each in rig.records("writebacks")] == ["cut_short"]
    assert rig.events("proved") == []


def test_nor_by_a_later_command():
    ignored = {"ready"}
    rig = ending_in_a_verification({APP: lambda _: bool(ignored)})
    rig.next()
    assert rig.done()["result"] == "done"
    ignored.clear()
    assert rig.next()["decision"] == "run"


@pytest.mark.parametrize(("origin", "batches"), [("person", [2]), ("agent", [])])
def test_a_check_that_an_agent_wrote_never_runs_beside_another(origin, batches):
    todos = [todo("mine", check="true", outcome="app")] if origin == "person" else ["first"]
    rig, sizes = rig_of(goal(*todos, turn={"parallel_checks": 2})), []
    shell, run = rig.world.shell, rig.world.shell.checks
    shell.checks = lambda goal, asked: sizes.append(len(asked.checks)) or run(goal, asked)
    if origin == "agent":
        rig.inside_turn().add_todo("Mine", check="true", outcome="app")
        rig.drop_todo("first")
    rig.run(lambda call: call.files.update(app="made"))
    assert (sizes, sorted(set(shell.ran))) == (batches, [APP, "true"])
