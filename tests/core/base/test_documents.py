import hashlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.json_values import values
from turnkeep.core.base.documents import decode, digest, encode, signature
from turnkeep.core.base.problem import BadInput


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


def test_a_document_is_one_compact_sorted_line():
    assert encode({"b": [-0.0, None], "a": "é \n"}) == '{"a":"é \\n","b":[-0.0,null]}\n'.encode()


@given(values)
def test_every_value_reads_back_with_its_type(value):
    assert json.dumps(decode(encode(value)), sort_keys=True) == json.dumps(value, sort_keys=True)


@given(values, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_layout_does_not_change_a_signature(value, encoding):
    saved = json.dumps(value, indent=2).replace("\n", "\r\n").encode(encoding)
    assert signature(decode(saved)) == signature(value)


def test_values_that_python_holds_equal_have_different_signatures():
    assert len({signature(value) for value in (0, False, 0.0, -0.0)}) == 4


def test_a_digest_is_the_sha256_of_the_bytes():
    assert digest(b"{}\n") == "sha256:" + hashlib.sha256(b"{}\n").hexdigest()


@pytest.mark.parametrize("value", [float("nan"), float("inf"), "\ud800", 2**64, {1: 2}])
def test_a_value_that_json_would_lose_is_refused(value):
    with pytest.raises(BadInput) as refusal:
        encode({"deep": [(value,)]})
    assert refusal.value.code == "unrepresentable_value"


def test_nesting_stops_at_64():
    assert decode(encode(nested(64))) == nested(64)
    with pytest.raises(BadInput, match="64"):
        encode(nested(65))


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (b"", "invalid_json"),
        (b'{"a":1', "invalid_json"),
        (b"{}{}", "invalid_json"),
        (b'"\xff"', "invalid_json"),
        (b"9" * 5000, "invalid_json"),
        (b'{"a":1,"a":1}', "duplicate_key"),
        (b"18446744073709551616", "unrepresentable_value"),
        (b"NaN", "unrepresentable_value"),
        (b"1e999", "unrepresentable_value"),
        (b'"\\ud800"', "unrepresentable_value"),
        (b"[" * 65 + b"]" * 65, "too_deep"),
        (b"[" * 100_000, "too_deep"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_file_that_could_hide_an_alteration_is_refused(content, code):
    with pytest.raises(BadInput) as refusal:
        decode(content)
    assert refusal.value.code == code
