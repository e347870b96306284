from datetime import UTC, datetime

import pytest
from dateutil.tz import tzstr

from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.times import parse_duration, parse_until, show_duration, show_time

BERLIN = tzstr("CET-1CEST,M3.5.0,M10.5.0/3")
NOW = datetime(2031, 3, 29, 12, 0, tzinfo=BERLIN).timestamp()  # Summer time starts tonight.


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("90m", 5400), ("1h30m", 5400), (" 1.5 Hours ", 5400), ("2d 1s", 172801), ("250ms", 0.25)],
)
def test_durations_are_read_as_people_type_them(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "60", "-5m", "5 months", "nan s", "1e999h", "1h30"])
def test_a_duration_needs_a_number_and_a_known_unit(text):
    with pytest.raises(BadInput):
        parse_duration(text)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("in 30m", "2031-03-29 12:30:00 +01:00 (CET)"),
        ("5pm", "2031-03-29 17:00:00 +01:00 (CET)"),
        ("09:00", "2031-03-30 09:00:00 +02:00 (CEST)"),
        ("tomorrow 15:00", "2031-03-30 15:00:00 +02:00 (CEST)"),
        ("2031-04-05", "2031-04-05 00:00:00 +02:00 (CEST)"),
        ("2031-04-05T10:00:00Z", "2031-04-05 12:00:00 +02:00 (CEST)"),
        ("2031-04-05 10:00 UTC+3", "2031-04-05 09:00:00 +02:00 (CEST)"),
        ("5 April 2031 8:00", "2031-04-05 08:00:00 +02:00 (CEST)"),
        ("2031-01-02 08:00", "2031-01-02 08:00:00 +01:00 (CET)"),
    ],
)
def test_a_time_is_local_unless_it_says_otherwise_and_is_echoed_with_its_zone(text, shown):
    instant = parse_until(text, NOW, BERLIN)
    assert show_time(instant, BERLIN) == shown
    assert parse_until(shown, NOW, UTC) == instant


@pytest.mark.parametrize(
    "text",
    ["", "30", "1.5", "-5m", "soon", "25:00", "2031-02-30", "04/05/2031", "9:00 PST", "9999-01-01"],
)
def test_a_time_that_is_unreadable_or_ambiguous_is_refused(text):
    with pytest.raises(BadInput, match="cannot be read as a time"):
        parse_until(text, NOW, BERLIN)


def test_durations_are_shown_in_two_units_and_never_negative():
    shown = [show_duration(seconds) for seconds in (-3, 0.25, 59.6, 3605, 5400, 90061)]
    assert shown == ["0s", "0.25s", "1m", "1h", "1h 30m", "1d 1h"]
