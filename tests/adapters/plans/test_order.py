"""A plan, from its text to the order in which its goal gives out work."""

import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from turnkeep.adapters.plans.formats import read_plan
from turnkeep.core.base.problem import BadInput
from turnkeep.core.rules.plans.merging import extend_goal, start_goal


def read(text):
    return read_plan(text.encode(), "plan", None, None)


def imported(text, into=None, checks=("make",)):
    if into:
        return extend_goal(read(text), checks, into.content, into.proposal)
    return start_goal(read(text), checks, "g", "x")


def rounds(merged):
    """What any number of workers would be given, round by round."""
    todos = merged.proposal.todos
    waiting = {todo.id for todo in todos if todo.status in ("open", "deferred")}
    work = [todo for todo in todos if (todo.status, todo.owner) == ("open", "agent")]
    found = []
    while ready := [it.id for it in work if it.id in waiting and waiting.isdisjoint(it.after)]:
        found.append(" ".join(ready))
        waiting.difference_update(ready)
    return found


STORIES = """\
## Phase 1: Setup
- [ ] T001 Package
- [x] T002 Licence
- [ ] T003 [P] Lint
- [ ] T004 [P] Format
## Phase 2: User Story 1 - Export
### Tests
- [ ] T005 [P] [US1] Test
### Implementation
- [ ] T006 [P] [US1] Write
## Phase 3: User Story 2 - Import
- [ ] T007 [US2] Read
## Phase 4: Polish
- [ ] T008 [P] Document
## Dependencies & Execution Order
"""


@pytest.mark.parametrize(
    ("prose", "stories"),
    [
        ("", ["T005", "T006", "T007"]),
        ("- **User Stories (Phase 2+)**: All depend on Setup", ["T005 T007", "T006"]),
        ("- **US2**: After Setup - May integrate with US1", ["T005 T007", "T006"]),
        ("- **US2**: Depends on Setup. Independent of US1.", ["T005 T007", "T006"]),
        (
            "- **User Story 2**: Depends on US1 but is independently tested",
            ["T005", "T006", "T007"],
        ),
        ("- Stories: After Setup\n- **Phase 3**: Needs Phase 2", ["T005", "T006", "T007"]),
    ],
)
def test_phases_run_in_order_and_stories_together_only_where_the_plan_says_so(prose, stories):
    merged = imported(STORIES + prose)
    assert rounds(merged) == ["T001", "T003 T004", *stories, "T008"]
    assert (merged.edges, merged.warnings) == (0, ())


def test_a_story_that_needs_a_later_one_gets_a_warning():
    assert "comes below it" in imported(STORIES + "- **US1**: Depends on US2").warnings[0]


def test_a_stated_dependency_outranks_the_files_order_and_the_rest_of_it_holds():
    merged = imported(STORIES.replace("Lint", "Lint (depends on T006)"))
    assert rounds(merged) == ["T001", "T004", "T005", "T006", "T003", "T007", "T008"]
    assert (merged.edges, merged.warnings) == (1, ())


def test_a_tasks_own_boxes_come_in_turn_before_it():
    text = "- [ ] T001 A\n- [ ] T002 B\n  - [ ] one\n  - [ ] two\n- [ ] T003 C"
    assert rounds(imported(text)) == ["T001", "one", "two", "T002", "T003"]


@pytest.mark.parametrize("heading", ["", "## Phase {0}: User Story {0}\n"])
def test_wide_phases_make_links_in_proportion_to_the_plan(heading):
    def tasks(start, above=""):
        numbers = range(start, start + 500)
        return "".join(f"{above.format(n)}- [ ] T{n} [P] Work\n" for n in numbers)

    text = f"## Phase 1\n{tasks(1000)}## Phase 2\n{tasks(2000, heading)}## Phase 3\n{tasks(3000)}"
    merged = imported(text + "## Dependencies\n- User stories: after Phase 1")
    assert sum(len(todo.after) for todo in merged.todos) < 3 * 1500
    assert [len(each.split()) for each in rounds(merged)] == [500, 1, 499, 1, 499]


lines = st.one_of(
    st.sampled_from(["## Phase 1", "## Phase 2: User Story 1", "## Phase 3: US2", "  - [ ] part"]),
    st.builds(
        "- [{}] T00{} {} (depends on T00{})".format,
        *(st.sampled_from("  x"), st.integers(1, 6), st.sampled_from(["", "[P]"])),
        st.integers(1, 9),
    ),
)


@given(st.lists(lines, max_size=12))
def test_any_phases_can_be_carried_out_and_a_repeat_changes_nothing(lines):
    text = "\n".join(["- [ ] T000 First", *lines, "## Dependencies", "- Stories: after Phase 1"])
    merged = imported(text)
    assert len(" ".join(rounds(merged)).split()) == text.count("[ ]")
    assert imported(text, merged).content == merged.content


def test_an_order_that_the_goal_lacks_is_named_and_not_forced_on_it():
    before = imported("- [ ] T001 [P] A\n- [ ] T002 [P] B")
    again = imported("- [ ] T001 [P] A\n## Phase 2\n- [ ] T002 [P] B", before)
    assert again.content == before.content
    assert "after" in again.warnings[0]


def bead(id, *links, **more):
    links = [link.split() for link in links]
    stated = [{"type": kind, "depends_on_id": other} for kind, other in links]
    return {"id": id, "title": id, "dependencies": stated} | more


def beads(*issues):
    return imported("\n".join(map(json.dumps, issues)))


@pytest.mark.parametrize("status", ["open", "closed"])
def test_waits_for_means_the_others_children(status):
    children = [bead(id, "parent-child a") for id in "cd"]
    merged = beads(bead("a", status=status), bead("b", "waits-for a"), *children)
    assert (merged.todos[1].after, merged.edges) == (("c", "d"), 1)
    assert rounds(beads(bead("b", "waits-for a"), bead("a"))) == ["a", "b"]


@pytest.mark.parametrize(
    ("first", "expected"),
    [
        ({}, ["a"]),
        ({"status": "closed", "close_reason": "Shipped"}, []),
        ({"status": "closed", "close_reason": "Failed twice"}, ["b"]),
    ],
)
def test_a_fallback_issue_runs_only_after_a_failure(first, expected):
    merged = beads(bead("a", **first), bead("b", "conditional-blocks a"))
    assert rounds(merged) == expected
    assert ("only if a fails" in "".join(merged.warnings)) == (expected != ["b"])


@pytest.mark.parametrize(
    "held",
    [
        {"issue_type": "gate", "await_type": "gh:pr", "await_id": "7"},
        {"status": "blocked"},
        {"is_template": True},
        {"issue_type": "message"},
        {"defer_until": "2999-01-01T00:00:00.123456789Z"},
    ],
)
def test_what_beads_gives_to_no_agent_holds_back_what_waits_for_it(held):
    past = bead("c", defer_until="2001-01-01T00:00:00Z")
    merged = beads(bead("a", **held), bead("b", "blocks a"), past)
    assert rounds(merged) == ["c"]
    assert merged.warnings[0].startswith("a is ")


def test_a_pinned_issue_is_no_work_and_holds_nothing_back():
    merged = beads(bead("a", status="pinned"), bead("b", "blocks a"), bead("c", "parent-child a"))
    assert rounds(merged) == ["b c"]


def test_the_array_of_bd_list_reads_as_the_export_does():
    issues = [bead("a"), bead("b", "blocks a"), bead("c", "parent-child b")]
    shown = [
        issues[0],
        issues[1] | {"dependencies": [{"id": "a", "dependency_type": "blocks"}]},
        bead("c", parent="b"),
    ]
    for array in issues, shown:
        merged = imported(json.dumps(array, indent=2))
        assert merged.todos == beads(*issues).todos
        assert "bd export" in merged.warnings[0]
    assert "does not name" in imported(json.dumps([bead("a", dependency_count=1)])).warnings[1]
    with pytest.raises(BadInput, match="Issue 2: title"):
        read(json.dumps([bead("a"), {"id": "b"}]))


@pytest.mark.parametrize(
    "heading",
    [
        "## Success criteria",
        "## 4. ✅ ACCEPTANCE CRITERIA (MVP)",
        "# Definition of Done",
        "**Acceptance Criteria:**",
        "- Done when:",
    ],
)
def test_criteria_are_requirements_and_no_work(heading):
    indent = "  " * heading.startswith("-")
    text = f"# Export\n{heading}\n{indent}- [x] It opens\n## Tasks\n- [ ] Write it"
    merged = imported(text)
    assert [todo.title for todo in merged.todos] == ["Write it"]
    assert merged.proposal.terms.outcomes[0].requirements == ("It opens",)
    assert imported(text, merged).content == merged.content


def test_a_criterion_keeps_its_subject_and_work_on_criteria_is_work():
    plan = read(
        "## Log in\n### Acceptance criteria\n- [ ] Quick\n## Write the acceptance criteria\n"
        "- [ ] Draft\n  - Acceptance criteria:\n    - [ ] Short"
    )
    assert [it.text for it in plan.criteria] == ["Log in: Quick"]
    assert [(it.title, it.acceptance) for it in plan.items] == [("Draft", ("Short",))]


def test_only_new_criteria_are_added_and_none_that_is_a_todo_already():
    before = imported("- [ ] Write\n- [ ] It opens")
    text = "- [ ] Write\n## Success criteria\n- [ ] It opens\n- [ ] It is quick"
    for checks in ["make"], []:
        merged = imported(text, before, checks)
        assert merged.proposal.todos == before.proposal.todos
        assert merged.proposal.terms.outcomes[0].requirements == ("It is quick",)


def loopx(*todos):
    boxes = (f"- [ ] Work\n  <!-- loopx:todo todo_id={fields} -->\n" for fields in todos)
    return imported("## Agent Todo\n" + "".join(boxes))


def test_loopx_argv_is_a_check_and_a_broken_one_is_refused():
    argv = quote(json.dumps(["test", "-f", "a $b"]))
    assert loopx(f"a validation_command_argv={argv}").todos[0].check == "test -f 'a $b'"
    with pytest.raises(BadInput, match=r"a\.validation_command_argv must be a list"):
        loopx("a validation_command_argv=%5Bbroken")


@pytest.mark.parametrize(
    "fields",
    [
        "task_class=continuous_monitor",
        "action_kind=poll",
        "task_class=blocker",
        "status=blocked",
        "resume_when=pr_merged:%2312",
    ],
)
def test_what_loopx_gives_to_no_agent_is_set_aside_with_a_warning(fields):
    merged = loopx(f"a {fields}", "b")
    assert rounds(merged) == ["b"]
    assert merged.warnings[0].startswith("a ")


def test_a_loopx_gate_holds_back_what_it_names_or_everything():
    assert rounds(loopx("a", "b", "g task_class=user_gate unblocks_todo_id=a")) == ["b"]
    assert rounds(loopx("a", "b", "g task_class=user_gate global_gate=true")) == []
    assert rounds(loopx("a", "b", "g task_class=user_gate global_gate=true status=done")) == ["a b"]
