import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from turnkeep.core.delivery.shown import covers, merge, records

LINE = '{"turn":"t1","text":"a\u2028b"}'


def test_whole_records_are_found_among_other_output():
    output = f"building\n{LINE}\r\n{{oops\n\n{LINE}"
    assert list(records(output)) == [json.loads(LINE)] * 2


@pytest.mark.parametrize(
    "output",
    [
        f"log: {LINE}",
        f"> {LINE}",
        f"  {LINE}",
        f"{LINE} done",
        f"[{LINE}]",
        LINE + LINE,
        json.dumps(LINE),
        LINE[:-1],
        LINE.replace('{"turn"', '{"turn":"t0","turn"'),
        '{"text":"\ud800"}',
        '{"a":' * 500 + "1" + "}" * 500,
    ],
    ids=lambda output: ascii(output[:12]),
)
def test_an_embedded_quoted_truncated_or_respelt_line_is_no_record(output):
    assert list(records(output)) == []


@given(st.lists(st.lists(st.integers(0, 8), min_size=2, max_size=2, unique=True).map(sorted)))
def test_ranges_cover_a_document_only_when_no_byte_is_missing(ranges):
    seen = {byte for start, end in ranges for byte in range(start, end)}
    assert [byte for start, end in merge(ranges) for byte in range(start, end)] == sorted(seen)
    assert covers(ranges, 8) == (len(seen) == 8)
