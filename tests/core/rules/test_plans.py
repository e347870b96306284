import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

from turnkeep.core.base.problem import BadInput
from turnkeep.core.model.goal import Outcome, PlannedTodo
from turnkeep.core.model.plans import Item, Plan
from turnkeep.core.rules.goal_file.reading import parse_goal
from turnkeep.core.rules.plans.merging import MAX_WARNINGS, extend_goal, start_goal


def item(source, after="", **more):
    return Item(more.pop("title", f"Do {source}"), source, after=tuple(after.split()), **more)


def start(*items, checks=("make",), **more):
    return start_goal(Plan("test", items, **more), checks, "g", "x")


def extend(before, *items, checks=("make",), taken=(), **more):
    return extend_goal(Plan("test", items, **more), checks, before.content, before.proposal, taken)


def order(merged):
    return {todo.id: " ".join(todo.after) for todo in parse_goal(merged.content).todos}


def test_an_item_becomes_a_todo_with_all_that_it_had():
    merged = start(Item("T", "a b", "done", "Why", ("rm -rf .",), 3, owner="person"))
    goal = parse_goal(merged.content)
    assert goal.terms.outcomes == (Outcome("plan", "make"),)
    assert goal.todos == (
        PlannedTodo("a-b", "T", "plan", None, (), 3, "Why", ("rm -rf .",), "done", "person", "a b"),
    )


def test_a_goal_needs_a_check_from_the_person_or_the_source():
    with pytest.raises(BadInput, match="with `check`"):
        start(item("a", acceptance=("make test",)), checks=())
    merged = start(item("a", check="ls"), item("b", check="ls"), checks=())
    assert merged.outcomes == (Outcome("plan", "ls"),)


def test_an_empty_import_never_looks_like_success():
    with pytest.raises(BadInput, match="no items"):
        start(title="Only a heading")
    assert "no items" in start(objective="Ship").warnings[0]


def test_a_parent_waits_for_its_children_and_they_for_what_it_waits_for():
    merged = start(item("a"), item("p", "a"), item("c", parent=1), item("d", parent=2))
    assert order(merged) == {"a": "", "p": "a c", "c": "d a", "d": "a"}
    assert (merged.edges, merged.warnings) == (1, ())


def test_a_stated_dependency_outranks_an_inherited_one():
    merged = start(item("p", "x"), item("c", parent=0), item("x", "c"))
    assert order(merged) == {"p": "x c", "c": "", "x": "c"}


def test_open_parts_of_cancelled_work_are_dropped_and_of_finished_work_stay_open():
    merged = start(
        *(item("p", status="dropped"), item("a", parent=0), item("b", parent=0, status="done")),
        *(item("q", status="done"), item("c", parent=3)),
    )
    statuses = [todo.status for todo in merged.todos]
    assert statuses == ["dropped", "dropped", "done", "done", "open"]


def test_a_deferred_child_does_not_hold_up_its_parent():
    assert order(start(item("p"), item("c", parent=0, status="deferred")))["p"] == ""


@pytest.mark.parametrize(
    ("items", "after", "warning"),
    [
        ([item("a", "gone")], {"a": ""}, "a depends on gone, which is missing"),
        ([item("a", "a")], {"a": ""}, "a depends on itself"),
        ([item("a", "b"), item("b", "a")], {"a": "b", "b": ""}, "a -> b -> a; b no longer waits"),
        ([item("p"), item("c", "p", parent=0)], {"p": "c", "c": ""}, "its own parent p"),
        (
            [item("a"), item("a"), item("a-2", "a")],
            {"a": "", "a-3": "", "a-2": "a"},
            "The id a is repeated; the later item is the todo a-3",
        ),
    ],
)
def test_a_flaw_in_the_plan_is_mended_with_a_warning(items, after, warning):
    merged = start(*items)
    assert order(merged) == after
    (said,) = merged.warnings
    assert warning in said


def test_warnings_are_bounded():
    merged = start(*(item(f"t{n}", "gone") for n in range(MAX_WARNINGS + 7)))
    assert merged.warnings[MAX_WARNINGS:] == ("There are 7 more warnings.",)


def test_a_second_import_adds_only_what_is_new_and_keeps_comments():
    first = start(item("p"), item("b"))
    first = first._replace(content=first.content + b"# mine\n")
    merged = extend(
        first, item("p"), item("b", status="done"), item("c", "b", parent=0), stop=("No push.",)
    )
    assert [todo.id for todo in merged.todos] == ["c"]
    assert order(merged) == {"p": "c", "b": "", "c": "b"}
    assert parse_goal(merged.content).terms.stop == ("No push.",)
    assert b"# mine" in merged.content
    assert merged.warnings == (
        "b differs in the plan (status); the goal's todo was kept as it is.",
    )


def test_another_check_is_another_outcome_and_none_is_needed_for_a_merge():
    first = start(item("a"))
    assert extend(first, item("a"), checks=["lint"]).outcomes == (Outcome("plan-2", "lint"),)
    assert extend(first, item("b"), checks=[]).outcomes == ()


def test_a_retitled_item_is_the_same_todo():
    first = start(item("a"), item("b"))
    assert extend(first, item("a"), item("b", title="Quite other words")).todos == ()


def test_another_plan_with_the_same_ids_loses_nothing():
    other = [item("1", title="Log in"), item("2", "1", title="Log out")]
    merged = extend(start(item("1"), item("2")), *other)
    assert order(merged) == {"1": "", "2": "", "1-2": "", "2-2": "1-2"}
    assert extend(merged, *other).content == merged.content


def test_renumbering_adds_only_the_inserted_item():
    def numbered(*titles):
        return [item(f"T00{n}", title=f"T00{n} {title}") for n, title in enumerate(titles)]

    merged = extend(start(*numbered("Base", "View")), *numbered("Base", "Model", "View"))
    assert [todo.title for todo in merged.todos] == ["T001 Model"]


def test_items_with_one_title_are_told_apart_by_where_they_sit():
    old, new = Item("Test", description="Part of: B"), Item("Test", description="Part of: A")
    (added,) = extend(start(old), new, old).todos
    assert (added.id, added.description) == ("test-2", "Part of: A")


def test_an_agents_todo_keeps_its_id():
    assert [todo.id for todo in extend(start(item("a")), item("b"), taken=["b"]).todos] == ["b-2"]


ids = st.sampled_from("abcdef")
tangles = st.lists(
    st.builds(
        Item,
        title=ids,
        source=st.none() | ids,
        status=st.sampled_from(["open", "done", "dropped", "deferred"]),
        after=st.lists(ids, max_size=3).map(tuple),
        parent=st.none() | st.integers(0, 7),
    ),
    min_size=1,
    max_size=8,
).map(lambda items: [evolve(it, parent=it.parent and it.parent % len(items)) for it in items])


@given(tangles, tangles)
def test_any_tangle_gives_a_valid_goal_that_a_repeat_leaves_alone(one, other):
    first = start(*one)
    assert [todo.title for todo in parse_goal(first.content).todos] == [it.title for it in one]
    assert extend(first, *one).content == first.content
    both = extend(first, *other)
    assert len(parse_goal(both.content).todos) == len(one) + len(both.todos)
    assert extend(both, *other).content == both.content
