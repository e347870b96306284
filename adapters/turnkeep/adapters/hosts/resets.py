"""When a limit resets, by the words of a host's own error. Never give this a tool's output."""

import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

_RESET = re.compile(
    r"(?:resets(?: at)?|try again at) "
    r"(?:(?P<month>[a-z]{3})[a-z]* (?P<day>\d\d?)(?:st|nd|rd|th)?,? "
    r"(?:(?P<year>\d{4}),? )?(?:at )?)?"
    r"(?P<hour>\d\d?)(?::(?P<minute>\d\d))?\s?(?P<half>[ap]m)\b"
    r"(?: \((?P<zone>[a-z][\w/+-]{0,60})\))?",
    re.IGNORECASE | re.ASCII,
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_STALE = timedelta(hours=3)
"""A time of day this lately gone has passed, and is not tomorrow's."""


def reset_in(message: str, now: float) -> float | None:
    """It may have passed. A time with no zone is this machine's."""
    if (found := _RESET.search(message)) is None:
        return None
    try:
        present = datetime.fromtimestamp(now, ZoneInfo(found["zone"]) if found["zone"] else None)
        return _moment(found, present).timestamp()
    except (ValueError, LookupError, OSError, OverflowError):
        return None


def _moment(found: re.Match[str], now: datetime) -> datetime:
    hour = int(found["hour"]) % 12 + 12 * (found["half"].lower() == "pm")
    today = now.replace(hour=hour, minute=int(found["minute"] or 0), second=0, microsecond=0)
    if not found["month"]:
        days = (today + timedelta(days=shift) for shift in (-1, 0, 1))
        return next(each for each in days if each > now - _STALE)
    month = _MONTHS.index(found["month"].lower()) + 1
    nearest_year = now.year + round((now.month - month) / 12)
    return today.replace(
        year=int(found["year"] or nearest_year), month=month, day=int(found["day"])
    )
