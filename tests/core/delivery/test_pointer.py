import pytest
from hypothesis import given
from jsonpointer import resolve_pointer

from support.json_values import values
from turnkeep.core.base.documents import encode
from turnkeep.core.base.problem import BadInput
from turnkeep.core.delivery.pointer import listing, select

DOCUMENT = {"a/b": ["text", None], "n": 1}


@given(values)
def test_every_listed_pointer_selects_the_part_that_the_standard_names(document):
    assert select(document, "") is document
    entries = listing(document, "")
    for entry in entries:
        part = select(document, entry["pointer"])
        assert part is resolve_pointer(document, entry["pointer"])
        assert entry["bytes"] == len(encode(part))
        entries += listing(document, entry["pointer"])


def test_a_listing_names_each_part_without_its_content():
    assert listing(DOCUMENT, "/a~1b") == [
        {"pointer": "/a~1b/0", "type": "string", "bytes": 7},
        {"pointer": "/a~1b/1", "type": "null", "bytes": 5},
    ]


@pytest.mark.parametrize(
    "step", ["2", "-1", "-", "01", "٠", "0/0", "9" * 5000], ids=lambda s: s[:4]
)
def test_an_unknown_pointer_says_where_to_look(step):
    with pytest.raises(BadInput, match="`list` '/a~1b") as refusal:
        select(DOCUMENT, f"/a~1b/{step}")
    assert refusal.value.code == "unknown_pointer"


@pytest.mark.parametrize("pointer", ["n", "#/n", "/a~b", "/~"])
def test_a_malformed_pointer_is_refused(pointer):
    with pytest.raises(BadInput) as refusal:
        select(DOCUMENT, pointer)
    assert refusal.value.code == "bad_pointer"
