"""What `pr` publishes, and what it prints."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from turnkeep.cli.text.report import plain, report_blocks
from turnkeep.core.admin.shipping.pull_request import Shipped
from turnkeep.core.base.commands import Wording
from turnkeep.core.base.text import counted, first_few, harmless
from turnkeep.core.model.status import GoalReport

MAX_BODY_BYTES = 60_000
"""GitHub takes 65,536 characters."""
_LISTED = 20
# GitHub finds mentions and references after it has read Markdown's escapes, so those do not help.
_REFERENCE = re.compile(r"@(?=\\?\w)|#(?=\d)|(?i:gh-|/issues/|/pull/)(?=\d)")
_JOINER = "\N{WORD JOINER}"


def body(
    report: GoalReport,
    shipped: Shipped,
    show_time: Callable[[float], str],
    places: Mapping[str, str],
) -> str:
    """`places` are folders of this machine, each with what to show instead."""
    shown = report.copy()
    shown["branch"], shown["left_out"] = None, shipped["left_out"]
    shown["files"] = [each for each in report["files"] if each["path"] not in shipped["left_out"]]
    if shipped["draft"] and report["state"] == "proved":
        shown["state"], shown["reason"] = "not proved on this branch", ""
        shown["outcomes"] = [each | {"state": "passed elsewhere"} for each in report["outcomes"]]
    notes = [f"This text is about commit {shipped['commit']}."]
    if shipped["draft"]:
        notes.insert(0, f"**This is a draft.** {plain(' '.join(shipped['why_draft']))}")
    if shipped["differing"] and report["review"] and report["review"]["turn"]:
        files = counted(len(shipped["differing"]), "file")
        notes.append(f"The tree that was reviewed differs from it in {files}, not by the agents.")
    if own := shipped["own_commits"]:
        notes.append(
            f"The branch also holds {counted(len(own), 'commit')} by others than the agents."
        )
    blocks = [*notes, *report_blocks(_without(places, shown), show_time)]
    return _within_limit([_REFERENCE.sub(rf"\g<0>{_JOINER}", harmless(it)) for it in blocks])


def summary(shipped: Shipped, wording: Wording) -> str:
    pushed = f", pushed to {shipped['remote']}" if shipped["remote"] else ""
    lines = [f"The work is on the branch {shipped['branch']}{pushed}."]
    left_out = [f"{path}: {why}" for path, why in shipped["left_out"].items()]
    lines += _section("Left out:", left_out, len(left_out))
    lines += _section("Not as the branch has them:", shipped["differing"], _LISTED)
    own = f"It also holds commits that are not the agents', and that {shipped['base'] or 'it'} "
    lines += _section(f"{own}lacked on {shipped['remote']}:", shipped["own_commits"], _LISTED)
    lines += shipped["why_draft"]
    kind = "draft pull request" if shipped["draft"] else "pull request"
    if shipped["action"] == "left":
        lines.append(
            f"Its pull request is not turnkeep's, so it is left as it is: {shipped['url']}"
        )
    elif shipped["action"]:
        lines.append(f"{shipped['action'].capitalize()} the {kind}: {shipped['url'] or 'none yet'}")
    if shipped["to_do"]:
        lines.append(wording(shipped["to_do"]))
    return "\n".join(lines)


def _section(title: str, entries: Sequence[str], most: int) -> list[str]:
    return [title, *(f"  {entry}" for entry in first_few(entries, most))] if entries else []


def _without(places: Mapping[str, str], value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without(places, each) for name, each in value.items()}
    if isinstance(value, list):
        return [_without(places, each) for each in value]
    if isinstance(value, str):
        for place in sorted(filter(lambda it: len(it) > 1, places), key=len, reverse=True):
            value = re.sub(rf"(?<![\w.-]){re.escape(place)}(?![\w-])", places[place], value)
    return value


def _within_limit(blocks: list[str]) -> str:
    """The longest blocks go first, and each goes whole, so that no fence is left open."""
    sizes = [len(block.encode(errors="replace")) + 2 for block in blocks]
    cut, excess = "(Too long to show here.)", sum(sizes) - MAX_BODY_BYTES
    for at in sorted(range(len(blocks)), key=lambda at: -sizes[at]):
        if excess > 0 and sizes[at] > 1000:
            blocks[at], excess = cut, excess - sizes[at] + len(cut) + 2
    if excess > 0:
        while sum(len(block.encode(errors="replace")) + 2 for block in blocks) > MAX_BODY_BYTES:
            blocks.pop()
        blocks.append(cut)
    return "\n\n".join(blocks)
