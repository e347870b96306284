import pytest
from hypothesis import given
from hypothesis import strategies as st

from turnkeep.core.base.problem import BadInput
from turnkeep.core.model.ids import derived_id, is_goal_id, require_goal_id, require_todo_id, slug


@pytest.mark.parametrize("text", ["", "A", "a/b", "..", "nul", "a\n", "é", "a" * 81])
def test_a_goal_id_is_safe_as_a_file_name(text):
    with pytest.raises(BadInput):
        require_goal_id(text)


@pytest.mark.parametrize("text", ["", "-a", "a b", "a\u3000b", "a:b", "a\x1b", "a\udc80"])
def test_a_todo_id_is_one_plain_word(text):
    with pytest.raises(BadInput):
        require_todo_id(text)


@given(st.text())
def test_any_text_gives_usable_ids(text):
    assert is_goal_id(f"{slug(text)}-3f9a")
    assert require_todo_id(derived_id(text))


def test_a_slug_keeps_whole_words_and_a_derived_id_keeps_long_titles_apart():
    title = "Résumés can be exported as CSV or as JSON"
    assert slug(title) == "resumes-can-be-exported-as-csv"
    assert derived_id(title) != derived_id(title + " too")
