import pytest

from turnkeep.core.base.text import last_lines


@pytest.mark.parametrize(
    ("text", "size", "kept"),
    [
        ("one\ntwo\n", 8, "one\ntwo\n"),
        ("one\ntwo\n", 6, "two\n"),
        ("one\ntwo\n", 4, "two\n"),
        ("one\nlong line\n", 5, "line\n"),
        ("一\n二三", 4, "三"),
    ],
)
def test_a_shortened_output_starts_on_a_whole_line_where_there_is_one(text, size, kept):
    assert last_lines(text, size) == kept
