import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from turnkeep.adapters.plans.formats import read_plan
from turnkeep.adapters.plans.tokens import STRETCH_LINES
from turnkeep.core.base.problem import BadInput
from turnkeep.core.model.goal import MAX_TODOS, Outcome
from turnkeep.core.model.plans import Item
from turnkeep.core.rules.goal_file.reading import parse_goal
from turnkeep.core.rules.plans.merging import start_goal

PRD = {
    "description": "Export reports",
    "userStories": [
        {"id": "US-1", "title": "Write", "priority": 1, "passes": True, "notes": "Use csv."},
        {
            "id": "US-2",
            "title": "Wire",
            "description": "As a user.",
            "acceptanceCriteria": ["make test"],
            "priority": 2,
            "passes": False,
            "dependsOn": ["US-1"],
        },
        {"id": "US-3", "title": "Polish"},
    ],
}
TASKS = [
    {"id": 1, "title": "Base", "status": "Completed", "testStrategy": "Run it."},
    {
        "id": 2,
        "title": "Top",
        "priority": "high",
        "details": "Be quick.",
        "dependencies": ["1"],
        "subtasks": [
            {"id": 1, "title": "One", "status": "cancelled"},
            {"id": 2, "title": "Two", "status": "deferred", "dependencies": [1, "2.3"]},
            {"id": 3.0, "title": "Three", "status": "In Progress"},
        ],
    },
]
TAGGED = {"master": {"tasks": TASKS}, "fix": {"tasks": TASKS[:1]}}
ISSUES = [
    {
        "id": "b-2",
        "title": "Child",
        "priority": 0,
        "owner": "someone@example.com",
        "dependencies": [
            {"depends_on_id": "b-1", "type": "parent-child"},
            {"depends_on_id": "b-3", "type": "blocks"},
            {"depends_on_id": "b-4", "type": "discovered-from"},
        ],
    },
    {"id": "b-1", "title": "Epic", "status": "deferred"},
    {"id": "b-3", "title": "Shut", "status": "closed", "acceptance_criteria": "It works."},
    {"id": "b-4", "title": "Gone", "status": "tombstone"},
]
ACCEPTANCE = {
    "objective": "Ship",
    "non_goals": ["Publish"],
    "criteria": [{"id": "c", "description": "Exists.", "validation_argv": ["test", "-f", "a $b"]}],
}
CHECKLIST = """\
# Exports
## Writer
- [x] **1.1** Quote fields
  - commas too
  - [ ] Test it
- [ ] Add a flag
```
- [ ] an example
```
"""
SPEC_KIT = """\
- [x] **T001** [P] Set up
  - [ ] no id here
- [ ] T002 Model (depends on T001)
- [ ] T003 View
- [ ] T004 [US1] Join (depends on T001-T003, and T009) unlike T010
"""
FIX_PLAN = """\
## High Priority
- [ ] First
## Low Priority
- [ ] Last
## Optional
- [ ] Perhaps
- [x] Did
## Notes
- Not work
"""
STAGES = """\
## Stage 1: Spec
**Status**: Complete
## Stage 2: Build
**Tests**: `make`
**Status:** Not Started
## Notes
"""
LOOPX = """\
---
objective: "Due \\"dates\\""
adapter_id: due
---
## Non-Goals
- Do not publish.
## User Todo / Queue
- [ ] Approve
  <!-- loopx:todo todo_id=u status=open -->
## Agent Todo
- [-] [P1] Later
  <!-- loopx:todo todo_id=a status=deferred resume_when=todo_done:b -->
- [x] Now
  <!-- loopx:todo todo_id=b status=done validation_command=test%20-f%20a+b -->
- [-] Some day
## Next Action
- Not a todo
"""
SAMPLES = {
    "ralph-prd": json.dumps(PRD, indent=1),
    "taskmaster": json.dumps(TAGGED, indent=1),
    "beads": "".join(json.dumps(issue) + "\n" for issue in ISSUES),
    "loopx-acceptance": json.dumps(ACCEPTANCE, indent=1),
    "markdown": CHECKLIST,
    "spec-kit": SPEC_KIT,
    "ralph-plan": FIX_PLAN,
    "loopx-state": LOOPX,
}


def read(source, format=None, tag=None):
    text = json.dumps(source) if isinstance(source, dict) else source
    return read_plan(text if isinstance(text, bytes) else text.encode(), "plan", format, tag)


def column(plan, *keys):
    rows = [tuple(getattr(item, key) for key in keys) for item in plan.items]
    return rows if len(keys) > 1 else [value for (value,) in rows]


@pytest.mark.parametrize("format", SAMPLES)
def test_the_content_tells_the_format_however_the_file_was_saved(format):
    clean = read(SAMPLES[format])
    assert clean.format == format
    assert read("\ufeff\r\n" + SAMPLES[format].replace("\n", " \r\n\r\n")) == clean
    assert read(SAMPLES[format], format) == clean


def test_a_named_format_overrides_the_content():
    assert column(read(FIX_PLAN, "markdown"), "status") == ["open", "open", "open", "done"]


def test_a_story_keeps_its_prose_and_its_place_in_the_order():
    plan = read(PRD)
    assert plan.title == "Export reports"
    assert plan.items == (
        Item("Write", "US-1", "done", "Notes: Use csv.", priority=-1),
        Item("Wire", "US-2", "open", "As a user.", ("make test",), -2, ("US-1",)),
        Item("Polish", "US-3", priority=-3),
    )


def test_a_subtasks_bare_dependency_means_its_sibling():
    assert column(read({"tasks": TASKS}), "source", "status", "after", "parent", "priority") == [
        ("1", "done", (), None, 0),
        ("2", "open", ("1",), None, 1),
        ("2.1", "dropped", (), 1, 1),
        ("2.2", "deferred", ("2.1", "2.3"), 1, 1),
        ("2.3", "open", (), 1, 1),
    ]


def test_ids_are_scoped_to_their_tag_whichever_tags_are_read():
    assert column(read(TAGGED), "source") == ["1", "2", "2.1", "2.2", "2.3", "fix-1"]
    assert column(read(TAGGED, tag="fix"), "source", "acceptance") == [("fix-1", ("Run it.",))]
    with pytest.raises(BadInput, match="master, fix"):
        read(TAGGED, tag="other")
    with pytest.raises(BadInput, match="Only Task Master"):
        read(PRD, tag="fix")


def test_an_unknown_status_is_open_with_a_warning():
    plan = read({"tasks": [{"id": 1, "title": "a", "status": "odd"}]})
    assert column(plan, "status") == ["open"]
    assert "'odd'" in plan.warnings[0]


def test_only_blocking_and_parent_links_order_beads():
    plan = read(SAMPLES["beads"])
    assert plan.items == (
        Item("Child", "b-2", priority=2, after=("b-3",), parent=1),
        Item("Epic", "b-1", "deferred"),
        Item("Shut", "b-3", "done", acceptance=("It works.",)),
    )
    assert "1 deleted issue(s)." in plan.left_out


def test_a_criterions_words_stay_words_in_the_shell():
    plan = read(ACCEPTANCE)
    assert plan.outcomes == (Outcome("c", "test -f 'a $b'", requirements=("Exists.",)),)
    assert (plan.objective, plan.stop) == ("Ship", ("Publish",))


def test_a_checklist_keeps_titles_notes_and_nesting_but_no_examples():
    plan = read(CHECKLIST)
    assert plan.items == (
        Item("**1.1** Quote fields", None, "done", "- commas too\n\nPart of: Writer"),
        Item("Test it", description="Part of: Writer > **1.1** Quote fields", parent=0),
        Item("Add a flag", description="Part of: Writer"),
    )
    assert plan.left_out == ("1 box(es) in code fences or comments.",)


@pytest.mark.parametrize(
    "text",
    [
        "* [X] a\n\t+ [ ] b\n* [ ] c",
        "-\xa0[x]\xa0a\n\xa0\xa0- [\xa0] b\n- [ ] c",
        "-\t[x]\ta\n\t-\t[ ]\tb\n-\t[ ]\tc",
        "My plan\n9. [x] a\n    1) [ ] b\n10. [ ] c",
        "My plan\n=======\n    - [x] a\n      - [ ] b\n    - [ ] c",
        "<details>\n- [x] a\n  - [ ] b\n\n</details>\n\n> - [ ] c\n\n<!--\n- [ ] no\n-->",
        "- [x] a\r  - [ ] b\r- [ ] c\r- [x](a-link)",
    ],
)
def test_a_checklist_reads_the_same_however_it_was_typed(text):
    plan = read(text)
    assert plan.items == read("- [x] a\n  - [ ] b\n- [ ] c").items
    assert column(plan, "title", "parent") == [("a", None), ("b", 0), ("c", None)]


@pytest.mark.parametrize("line", ["- [~] odd", "- [] odd", "-[ ] odd", "[ ] odd", "- [ ]"])
def test_what_only_resembles_an_item_is_named_and_left_out(line):
    plan = read(f"- [ ] a\n\n{line}\n")
    assert column(plan, "title") == ["a"]
    assert line.removeprefix("- ") in plan.warnings[0]


def test_a_long_plan_reads_as_a_short_one_does():
    family = "- [ ] parent\n  - [ ] child\n```\n- [ ] example\n\n```\nText\n"
    large = "- [ ] large\n" + "  - [ ] part\n" * (STRETCH_LINES + 1)
    plan = read(family * 600 + large)
    assert column(plan, "title")[:1201] == ["parent", "child"] * 600 + ["large"]
    assert column(plan, "parent")[1:1200:2] == list(range(0, 1200, 2))
    assert column(plan, "parent")[1201:] == [1200] * (STRETCH_LINES + 1)


def test_spec_kit_ranges_are_expanded():
    assert column(read(SPEC_KIT), "source", "after") == [
        ("T001", ()),
        (None, ()),
        ("T002", ("T001",)),
        ("T003", ()),
        ("T004", ("T001", "T002", "T003", "T009")),
    ]


def test_ralphs_headings_give_priority_and_put_off_what_is_optional():
    expected = [(1, "open"), (-1, "open"), (0, "deferred"), (0, "done")]
    assert column(read(FIX_PLAN), "priority", "status") == expected


def test_stages_are_the_items_of_a_plan_without_boxes():
    assert read(STAGES).items == (
        Item("Stage 1: Spec", status="done"),
        Item("Stage 2: Build", description="**Tests**: `make`"),
    )


def test_loopx_fields_come_from_the_comment_below_each_box():
    plan = read(LOOPX)
    assert (plan.objective, plan.stop) == ('Due "dates"', ("Do not publish.",))
    assert plan.items == (
        Item("Approve", "u", owner="person"),
        Item("[P1] Later", "a", priority=1, after=("b",)),
        Item("Now", "b", "done", check="test -f a+b"),
        Item("Some day", status="deferred"),
    )


BAD = [
    (SAMPLES["ralph-prd"][:60], "line 5"),
    (SAMPLES["beads"][:-20], "Line 4"),
    (CHECKLIST.encode("utf-16"), "not UTF-8"),
    (CHECKLIST.encode("utf-16-le"), "Line 1 is not UTF-8"),
    ("- [ ] a\n- [ ] café".encode("latin-1"), "Line 2 is not UTF-8"),
    ('{"id": "a"}\n' + SAMPLES["beads"], "Line 1: title must be given"),
    (f"```json\n{json.dumps(PRD)}\n```", "a code fence"),
    (f"// Saved\n{json.dumps(ISSUES)}", "has a comment"),
    (json.dumps([{"id": "a"}, *ISSUES]), "Issue 1: title must be given"),
    ({"name": "a package"}, "no known format"),
    ({"userStories": {}}, "userStories must be a list"),
    ({"userStories": [{"id": "a"}]}, "userStories[0].title must be given"),
    ({"userStories": [{"title": "a", "passes": "maybe"}]}, "passes must be true or false"),
    ({"tasks": [{"id": 1, "title": "a", "subtasks": [3]}]}, "tasks[0].subtasks[0] must be"),
    ({"objective": "a", "criteria": [{"validation_argv": "ls"}]}, "validation_argv must be"),
    ({"userStories": [{}] * (MAX_TODOS + 1)}, "100,000"),
    ("- [ ] a\n" * (MAX_TODOS + 1), "100,000 todos"),
    ("[" + "[]," * 2_000_000, "objects and lists"),
    ("[" * 70 + "]" * 70, "64 levels"),
    ("".join(f"{'  ' * depth}- [ ] a\n" for depth in range(70)), "64 deep"),
]


@pytest.mark.parametrize(("source", "cause"), BAD, ids=[cause for _, cause in BAD])
def test_a_bad_file_is_refused_with_its_cause(source, cause):
    with pytest.raises(BadInput) as caught:
        read(source)
    assert cause in caught.value.message


@pytest.mark.parametrize("format", SAMPLES)
@given(data=st.data())
def test_a_damaged_plan_is_refused_or_makes_a_valid_goal(format, data):
    text = SAMPLES[format]
    start = data.draw(st.integers(0, len(text)))
    patch = data.draw(st.sampled_from(["", "null", "[]", "{}", '"', "\n", "\n- [ ] ", "\\ud800"]))
    try:
        plan = read(text[:start] + patch + text[start + data.draw(st.integers(0, 12)) :])
        content = start_goal(plan, ["true"], "g", "x").content
    except BadInput:
        return
    assert len(parse_goal(content).todos) == len(plan.items)
