"""States, numbers and output as the page writes them."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from turnkeep.core.base.text import counted
from turnkeep.core.base.times import show_duration

_TERMINAL_CODES = re.compile(
    r"""\x1b \[ [0-?]* [ -/]* [@-~]                      # colours, and moves of the cursor
      | \x1b [\]PX^_] [^\x07\x1b\n]* (?:\x07|\x1b\\)?    # links and titles
      | \x1b [ -/]* [0-~]                                # character sets, and the rest
      | [\x07\x08\x0e\x0f]""",
    re.VERBOSE,
)
_REORDERING = re.compile("[\u202a-\u202e\u2066-\u2069]")


class Badge(NamedTuple):
    """A state is told by its word and its icon. The tone's colour only repeats them."""

    word: str
    icon: str
    tone: str


_ICONS_AND_TONES = {
    ("check", "good"): "proved passed done met",
    ("half", "good"): "progress",
    ("half", "plain"): "claimed",
    ("play", "busy"): "working",
    ("ring", "busy"): "ready",
    ("ring", "plain"): "open unchecked not_examined",
    ("clock", "plain"): "waiting wait deferred released",
    ("clock", "warn"): "stale expired no_capacity",
    ("pause", "plain"): "paused no_run",
    ("ask", "warn"): "needs_person blocked person",
    ("alert", "warn"): "flaky cut_short taken_over moved approved",
    ("alert", "bad"): "out_of_budget unreadable could_not_run interrupted stopped",
    ("cross", "bad"): "failing failed unmet check_fails vetoed finding",
    ("dash", "plain"): "dropped abandoned undone",
}
_WORDS = {
    "needs_person": "Needs you",
    "person": "Yours to do",
    "unchecked": "Not yet checked",
    "blocked": "Asked you",
    "wait": "Had to wait",
    "expired": "Lease expired",
    "check_fails": "Check failing",
    "moved": "Folder moved",
    "approved": "Accepted by you",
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
    """What a program printed, without its terminal's codes, and with a line for each redrawing."""
    return re.sub(r"\r\n?", "\n", _TERMINAL_CODES.sub("", text)).strip("\n")


def size(count: int) -> str:
    if count < 1000:
        return counted(count, "byte")
    return f"{count / 1e6:,.1f} MB" if count >= 999_500 else f"{count / 1e3:.0f} kB"


def patch_lines(patch: str) -> Iterator[tuple[str, str]]:
    """Each line of a git patch, after its kind. Nothing in one is dropped, or can hide another."""
    in_hunk = False
    for line in patch.removesuffix("\n").split("\n"):
        in_hunk = line.startswith("@@") or (in_hunk and not line.startswith("diff "))
        if in_hunk:
            kind = {"+": "added", "-": "removed", " ": "kept"}.get(line[:1], "where")
        else:
            kind = "file" if line.startswith("diff ") else "where"
        text = line if kind in ("added", "removed") else line.removesuffix("\r")
        yield kind, _REORDERING.sub(lambda it: f"<U+{ord(it[0]):X}>", text.replace("\r", "^M"))
