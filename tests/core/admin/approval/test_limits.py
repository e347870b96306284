"""`budget`."""

import pytest

from support.goals import goal, honest, refused, rig_of, spent, take_turn
from turnkeep.core.admin.approval.limits import change_limits

TOP = 'id = "demo"\nobjective = "Ship." # Soon.\n'
OUTCOME = '\n# The proof.\n[[outcome]]\nid = "app"\ncheck = "test -f app"\n'


def change(rig, **limits):
    return rig.perform(change_limits(rig.caller, limits))


def limit(rig, meter="turns"):
    return rig.status()["budget"][meter]["limit"]


def test_a_raised_limit_lets_the_goal_go_on():
    rig = rig_of(goal("one", "app", budget={"turns": 1}))
    assert rig.run(honest) == 13
    assert change(rig, turns=5, usd=2, hours=1.5, tokens=1e6).changed
    assert not rig.status()["file_differs"]
    assert not rig.apply_file().changed
    assert (rig.run(honest), spent(rig.status())) == (0, 2)
    rig.assert_healthy()


@pytest.mark.parametrize(("bom", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_nothing_else_in_the_file_changes(bom, line_end):
    text = bom + f"{TOP}\n[budget]\n  turns  = 3  # Few.\n{OUTCOME}".replace("\n", line_end)
    rig = rig_of(text)
    change(rig, turns=40)
    assert rig.files["turnkeep.toml"] == text.replace("= 3", "= 40")


@pytest.mark.parametrize(
    "text",
    [
        TOP + OUTCOME,
        TOP + OUTCOME.rstrip(),
        f"{TOP}budget = {{ turns = 3 }}\n{OUTCOME}",
        f"{TOP}budget.turns = 3\n{OUTCOME}",
        f"{TOP}budget.turns = 3\nbudget.hours = 3\nstop = []\n{OUTCOME}",
        f"{TOP}budget.window.hours = 3\nbudget.window.turns = 3\n{OUTCOME}",
        f"{TOP}[budget.window]\nhours = 5\nturns = 2\n{OUTCOME}",
        f"{TOP}[budget]\nturns = 3\n{OUTCOME}[budget.window]\nhours = 5\nturns = 2\n",
    ],
)
def test_the_budget_may_be_written_in_any_way(text):
    rig = rig_of(text)
    change(rig, turns=40, usd=0.5)
    assert (limit(rig), limit(rig, "usd"), rig.status()["file_differs"]) == (40, 0.5, False)
    assert "# The proof." in rig.files["turnkeep.toml"]


def test_other_edits_stay_in_the_file_and_unapproved():
    rig = rig_of(goal("one", protect=["exam"], budget={"usd": 1}), files={"exam": "hard"})
    rig.files["turnkeep.toml"] = goal(
        outcomes=[{"id": "app", "check": "true"}], protect=["exam"], budget={"usd": 99}
    )
    rig.files["exam"] = "easy"
    assert len(change(rig, turns=40).changes) == 1
    status = rig.status()
    assert (limit(rig), limit(rig, "usd"), status["file_differs"]) == (40, 1, True)
    assert (status["outcomes"][0]["check"], status["todos"]["open"]) == ("test -f app", 1)
    later = " ".join(each.what for each in rig.apply_file().changes)
    assert ("usd" in later, "exam" in later, "turns" in later) == (True, True, False)


def test_the_file_as_it_was_before_is_no_longer_the_approved_one():
    rig = rig_of(text := goal("one"))
    change(rig, turns=40)
    rig.files["turnkeep.toml"] = text
    assert rig.status()["file_differs"]


@pytest.mark.parametrize(
    ("limits", "code"),
    [
        ({"turns": 1}, "limit_below_spent"),
        ({"turns": 9, "usd": 0.99}, "limit_below_spent"),
        *(({"usd": bad}, "bad_limit") for bad in (-1, float("nan"), float("inf"))),
        *(({"turns": bad}, "bad_limit") for bad in (2.5, 10**400)),
    ],
)
def test_a_limit_that_cannot_be_is_refused_and_changes_nothing(limits, code):
    rig = rig_of(text := goal("one", "two", "three"))
    take_turn(rig)
    take_turn(rig, usd=1)
    with refused(code, 2):
        change(rig, **limits)
    assert (rig.files["turnkeep.toml"], limit(rig)) == (text, 25)
    assert change(rig, turns=2, usd=1).changed


def test_it_is_refused_inside_a_turn():
    rig = rig_of(text := goal())
    with refused("inside_turn", 4):
        change(rig.inside_turn(), turns=99)
    assert (rig.files["turnkeep.toml"], limit(rig)) == (text, 25)


def test_a_file_that_is_broken_or_another_goals_is_left_alone():
    rig = rig_of(goal())
    rig.files["turnkeep.toml"] = "[budget"
    with refused("invalid_toml", 2):
        change(rig, turns=40)
    rig.files["turnkeep.toml"] = other = goal(id="other")
    assert change(rig, turns=40).warnings
    assert (rig.files["turnkeep.toml"], limit(rig)) == (other, 40)
