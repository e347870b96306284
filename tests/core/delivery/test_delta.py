import jsonpatch
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.json_values import objects, values
from turnkeep.core.base.documents import encode
from turnkeep.core.delivery.delta import patch

BALLAST = "unchanged " * 100


def weighted(value):
    """Heavy enough at every level that editing beats replacing."""
    if isinstance(value, dict):
        return {key: weighted(item) for key, item in value.items()} | {"ballast": BALLAST}
    return [*map(weighted, value), BALLAST] if isinstance(value, list) else value


@given(st.tuples(objects, objects) | st.tuples(st.lists(values), st.lists(values)), st.booleans())
def test_the_patched_document_is_the_new_one_types_included(pair, heavy):
    old, new = map(weighted, pair) if heavy else pair
    assert encode(jsonpatch.apply_patch(old, patch(old, new))) == encode(new)


@pytest.mark.parametrize("new", [False, 0.0, -0.0])
def test_a_change_of_type_alone_is_sent(new):
    old, new = (weighted({"a": value, "b": [value, {"c": value}]}) for value in (0, new))
    assert encode(jsonpatch.apply_patch(old, patch(old, new))) == encode(new)


def test_an_unchanged_document_needs_no_operation():
    assert patch({"a": [1]}, {"a": [1]}) == []


def test_a_sliding_list_sends_only_its_new_entry():
    notes = [f"{number} {BALLAST}" for number in range(6)]
    assert patch({"notes": notes[:5]}, {"notes": notes[1:]}) == [
        {"op": "remove", "path": "/notes/0"},
        {"op": "add", "path": "/notes/4", "value": notes[5]},
    ]


def test_a_part_that_changed_throughout_is_replaced_in_one_operation():
    old, new = ({"todo": dict.fromkeys("abc", n), "rest": BALLAST} for n in (1, 2))
    assert patch(old, new) == [{"op": "replace", "path": "/todo", "value": new["todo"]}]
