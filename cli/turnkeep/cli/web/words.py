"""States, numbers and output as the page writes them."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from turnkeep.core.base.times import show_duration

_TERMINAL_STYLE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class Badge(NamedTuple):
    """A state is told by its word and its icon. The tone's colour only repeats them."""

    word: str
    icon: str
    tone: str


_ICONS_AND_TONES = {
    ("check", "good"): "proved passed done",
    ("half", "good"): "progress",
    ("half", "plain"): "claimed",
    ("play", "busy"): "working",
    ("ring", "busy"): "ready",
    ("ring", "plain"): "open unchecked",
    ("clock", "plain"): "waiting wait deferred released",
    ("clock", "warn"): "stale expired no_capacity",
    ("pause", "plain"): "paused",
    ("ask", "warn"): "needs_person blocked person",
    ("alert", "warn"): "flaky cut_short taken_over",
    ("alert", "bad"): "out_of_budget unreadable could_not_run",
    ("cross", "bad"): "failing failed",
    ("dash", "plain"): "dropped abandoned",
}
_WORDS = {
    "needs_person": "Needs you",
    "person": "Yours to do",
    "unchecked": "Not yet checked",
    "blocked": "Asked you",
    "wait": "Had to wait",
    "expired": "Lease expired",
}
_BADGES = {
    state: Badge(_WORDS.get(state, state.replace("_", " ").capitalize()), icon, tone)
    for (icon, tone), states in _ICONS_AND_TONES.items()
    for state in states.split()
}


def badge(state: str) -> Badge:
    return _BADGES.get(state) or Badge(state.replace("_", " ").capitalize(), "ring", "plain")


def number(value: float) -> str:
    return f"{value:,.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:,.6g}"


def amount(value: float, meter: str) -> str:
    if meter == "usd":
        return f"${value:,.4f}" if 0 < value < 0.01 else f"${value:,.2f}"
    if meter == "hours":
        return show_duration(value * 3600)
    if meter == "tokens" and value >= 10_000:
        return f"{value / 1e6:,.4g}M" if value >= 999_500 else f"{value / 1e3:.3g}k"
    return f"{value:,.0f}"


def usage(amounts: Mapping[str, float]) -> str:
    def named(meter: str, value: float) -> str:
        noun = meter.removesuffix("s") if value == 1 else meter
        return amount(value, meter) + (f" {noun}" if meter in ("turns", "tokens") else "")

    return " · ".join(named(meter, value) for meter, value in amounts.items())


def cost(amounts: Mapping[str, float]) -> str:
    """What the host reported, for places that tell the time themselves."""
    return usage({meter: amounts[meter] for meter in ("tokens", "usd") if meter in amounts})


def output(text: str) -> str:
    """What a program printed, without its colours, and with a line for each redrawing."""
    return re.sub(r"\r\n?", "\n", _TERMINAL_STYLE.sub("", text)).strip("\n")
