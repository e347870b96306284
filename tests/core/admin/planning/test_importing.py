from functools import partial
from itertools import count

import pytest

from support.rig import Rig
from turnkeep.core.admin.planning.importing import import_plan
from turnkeep.core.base.problem import BadInput, Refused
from turnkeep.core.ports.plans import ReadPlan
from turnkeep.core.rules.goal_file.reading import parse_goal
from turnkeep.interpreter.live import Interpreter
from turnkeep.interpreter.recording import Crash, Crasher

FILE = "turnkeep.toml"
GOAL = """\
id = "g"
objective = "x" # mine
protect = ["exam"]
[[outcome]]
id = "o"
check = "make"
"""
PLAN = "- [ ] a\n  - [ ] b\n- [x] c\n"


@pytest.fixture
def rig():
    return new_rig()


def new_rig():
    return Rig(GOAL, {"make": lambda files: "made" in files}, {"exam": "1", "plan.md": PLAN})


def bring(rig, caller=None):
    root = rig.caller.root
    source = ReadPlan(f"{root}/plan.md")
    return rig.perform(import_plan(caller or rig.caller, f"{root}/{FILE}", source, ["make"]))


def states(rig):
    return {todo.id: todo.state for todo in rig.records("todos")}


def test_importing_again_keeps_progress_and_adds_only_what_is_new(rig):
    bring(rig)
    assert rig.next()["work"]["todo"]["id"] == "b"
    rig.done()
    assert not bring(rig).approval.changed
    rig.files["plan.md"] = "- [ ] new\n" + PLAN
    assert [todo.id for todo in bring(rig).merged.todos] == ["new"]
    assert states(rig) == {"a": "open", "b": "done", "c": "done", "new": "open"}
    assert "# mine" in rig.files[FILE]
    rig.assert_healthy()


def test_a_todo_that_the_person_removed_does_not_come_back(rig):
    rig.files["plan.md"] = "- [ ] a\n"
    bring(rig)
    rig.apply(GOAL)
    rig.files["plan.md"] = "- [ ] parent\n  - [ ] a\n"
    bring(rig)
    assert states(rig) == {"a": "dropped", "parent": "open"}


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        (FILE, GOAL.replace('"make"', '"true"'), "has been edited"),
        ("exam", "2", "exam was changed"),
    ],
)
def test_an_import_approves_no_other_edit(rig, path, text, cause):
    rig.files[path] = text
    files, ledger = dict(rig.files), rig.ledger()
    with pytest.raises(BadInput, match=cause):
        bring(rig)
    assert (rig.files, rig.ledger()) == (files, ledger)


def test_an_agent_cannot_import(rig):
    with pytest.raises(Refused):
        bring(rig, rig.caller._replace(inside_turn=True))
    assert rig.files[FILE] == GOAL


def test_a_plan_that_outruns_the_budget_says_so(rig):
    rig.files["plan.md"] = "".join(f"- [ ] item {n}\n" for n in range(26))
    assert "25 turns left for 26 open todos" in bring(rig).warnings[0]


@pytest.mark.parametrize("after", [False, True])
@pytest.mark.parametrize("first_import", [False, True])
def test_the_same_command_finishes_an_import_that_crashed(after, first_import):
    for at in count():
        rig = new_rig()
        if first_import:
            del rig.files[FILE]
        rig.make_interpreter = partial(Crasher, at=at, after=after)
        try:
            bring(rig)
            break
        except Crash:
            rig.make_interpreter = Interpreter
        approval = bring(rig).approval
        assert approval.revision == (1 if first_import else 2)
        assert [todo.id for todo in parse_goal(rig.files[FILE].encode()).todos] == ["a", "b", "c"]
        assert set(rig.world.store.goals()) == {"g", approval.goal}
    assert at > 10
