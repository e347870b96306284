"""A reset, read from a host's own words."""

from datetime import datetime

import pytest

from turnkeep.adapters.hosts.resets import reset_in

NOW = datetime.fromisoformat("2026-12-30T14:00+02:00").timestamp()


@pytest.mark.parametrize(
    ("words", "instant"),
    [
        ("You've hit your limit · resets 5pm (Europe/Vilnius)", "2026-12-30T17:00+02:00"),
        ("resets 12:30am (Europe/Vilnius)", "2026-12-31T00:30+02:00"),
        ("resets 1pm (Europe/Vilnius)", "2026-12-30T13:00+02:00"),
        ("resets Jan 2, 12pm (UTC)", "2027-01-02T12:00Z"),
        ("resets Jul 4, 2027 at 9am (America/New_York)", "2027-07-04T09:00-04:00"),
        ("or try again at Dec 31st, 2026 6:53 AM.", "2026-12-31T06:53"),
    ],
)
def test_the_instant_is_read_even_if_it_has_passed(words, instant):
    assert reset_in(words, NOW) == datetime.fromisoformat(instant).timestamp()


@pytest.mark.parametrize(
    "words",
    [
        "resets soon",
        "resets 5pm (Mars/Base)",
        "resets 5pm (Europe)",
        "resets Feb 31, 5pm",
        "resets 5:99pm",
    ],
)
def test_what_names_no_instant_gives_none(words):
    assert reset_in(words, NOW) is None
