"""Times and durations, as people type and read them."""

import re
from datetime import datetime, timedelta, tzinfo

from turnkeep.core.base.problem import BadInput

MINUTE, HOUR, DAY = 60, 3600, 86400
LONGEST = 100 * 365 * DAY
UNITS = {"d": DAY, "h": HOUR, "m": MINUTE, "s": 1}

_SPELLINGS = {
    "ms millisecond milliseconds": 0.001,
    "s sec secs second seconds": 1,
    "m min mins minute minutes": MINUTE,
    "h hr hrs hour hours": HOUR,
    "d day days": DAY,
    "w week weeks": 7 * DAY,
}
_SECONDS_IN = {word: size for words, size in _SPELLINGS.items() for word in words.split()}
_NUMBER = r"(?:\d++(?:\.\d++)?|\.\d++)(?:e[+-]?\d++)?"
_PART = rf"({_NUMBER})\s*+([a-z]++)"
_LONGEST_TEXT = 100
# dateutil would take a bare "30" or "1.5" for a day of this month.
_SIGN_OF_A_TIME = r"\d[:/T-]\d|\d\.\d+\.\d|(?i:[a-z]{3}|[ap]m)"


def parse_duration(text: str) -> float:
    """The seconds in "90m", "1h30m" or "2 days". A bare number has no unit, and is refused."""
    seconds = _duration(text)
    if seconds is None:
        raise BadInput(
            "invalid_duration",
            f"{text[:_LONGEST_TEXT]!r} is not a duration.",
            'Give a number and a unit, such as "45s", "90m", "1h30m" or "2d".',
        )
    return seconds


def parse_until(text: str, now: float, zone: tzinfo) -> float:
    """The instant that a duration or a time names. "09:00" is the next such time in `zone`."""
    seconds = _duration(text)
    if seconds is not None:
        return now + seconds
    if len(text) > _LONGEST_TEXT or not re.search(_SIGN_OF_A_TIME, text):
        raise _unreadable(text, "it is neither a time nor a duration with a unit")
    try:
        instant = _time(text.strip(), datetime.fromtimestamp(now, zone)).timestamp()
    except (ValueError, ArithmeticError):
        raise _unreadable(text, "there is no such date or time") from None
    if abs(instant - now) > LONGEST:
        raise _unreadable(text, "it is more than 100 years away")
    return instant


def show_time(epoch: float, zone: tzinfo) -> str:
    """As in "2031-03-01 09:00:00 +01:00 (CET)", which `parse_until` reads back."""
    moment = datetime.fromtimestamp(epoch, zone)
    stamp, name = moment.isoformat(" ", "seconds"), moment.tzname() or ""
    clock, offset = stamp[:19], stamp[19:]
    if name == "UTC":
        return f"{clock} UTC"
    return f"{clock} {offset} ({name})" if name.isalpha() else f"{clock} {offset}"


def show_duration(seconds: float) -> str:
    """The two largest units, as in "1h 30m". Never negative."""
    if 0 < seconds < 1:
        return f"{max(round(seconds, 2), 0.01):g}s"
    left = max(round(seconds), 0)
    parts: list[str] = []
    for unit, size in UNITS.items():
        count, left = divmod(left, size)
        if count or parts:
            parts.append(f"{count}{unit}" if count else "")
    return " ".join(parts[:2]).strip() or "0s"


def _duration(text: str) -> float | None:
    words = text.strip().lower().removeprefix("in ").removeprefix("+").strip()
    if len(words) > _LONGEST_TEXT or not re.fullmatch(rf"(?:{_PART}\s*+)+", words):
        return None
    parts = re.findall(_PART, words)
    if any(unit not in _SECONDS_IN for _, unit in parts):
        return None
    seconds = sum(float(number) * _SECONDS_IN[unit] for number, unit in parts)
    if seconds > LONGEST:
        raise BadInput("invalid_duration", f"{text!r} is more than 100 years.", "Shorten it.")
    return seconds


def _time(text: str, now: datetime) -> datetime:
    from dateutil import parser, tz

    def zone_named(name: str | None, offset: int | None) -> tzinfo | None:
        if offset is not None:
            return tz.tzoffset(name, offset)
        if name not in (None, now.tzname()):
            raise _unreadable(text, f"the zone {name} has no offset, such as +02:00")
        return now.tzinfo

    def read(default: datetime, dayfirst: bool = False) -> datetime:
        moment = parser.parse(words, default=default, dayfirst=dayfirst, tzinfos=zone_named)
        return moment if moment.tzinfo else moment.replace(tzinfo=now.tzinfo)

    # dateutil reads "UTC+2" the POSIX way, as two hours behind.
    words = re.sub(r"(?i)(?:UTC|GMT)(?=[+-]\d)", "", text)
    words, tomorrow = re.subn(r"(?i)\btomorrow\b", "", words)
    words = words.strip() or "00:00"
    day = now.replace(hour=0, minute=0, second=0, microsecond=0, tzinfo=None)
    day += timedelta(days=bool(tomorrow))
    moment = read(day)
    if not re.match(r"\d{4}", words) and moment != read(day, dayfirst=True):
        raise _unreadable(text, "its day and month could be either way round")
    # With no date in the text, another default day gives the next such time.
    return moment if moment > now else read(day + timedelta(days=1))


def _unreadable(text: str, cause: str) -> BadInput:
    return BadInput(
        "invalid_time",
        f"{text[:_LONGEST_TEXT]!r} cannot be read as a time: {cause}.",
        'Give a duration such as "30m", or a time such as "09:00" or "2031-03-01T09:00+01:00".',
    )
