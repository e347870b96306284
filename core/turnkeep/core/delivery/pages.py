"""Pages, and the exact bytes that are printed. A budget bounds every one of them."""

from bisect import bisect_right
from collections.abc import Callable
from typing import NamedTuple, TypeAlias, TypedDict

import orjson

from turnkeep.core.base.commands import PLAIN, OptionValue, Wording, phrase
from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.text import harmless
from turnkeep.core.model.caller import Caller

DEFAULT_BUDGET = 64_000
# No character prints wider than an escape such as \u001b.
_WIDEST_CHARACTER = "x" * 6


class Page(NamedTuple):
    cursor: int
    next: int
    """The offset just past this page."""
    eof: bool
    text: str


Render: TypeAlias = Callable[[Page, int], bytes]
"""All that would be printed for a page under a budget, which its follow-up command may repeat."""


def fit(content: bytes, cursor: int, budget: int, render: Render) -> Page:
    """The longest page from `cursor` that fits. A budget that it accepts reaches the end."""
    _check_cursor(content, cursor)
    size = len(content)

    def page_to(end: int) -> Page:
        while end < size and _inside_character(content, end):
            end -= 1
        return Page(cursor, end, end == size, content[cursor:end].decode())

    def printed(page: Page) -> int:
        return len(render(page, budget))

    # The last page has no follow-up command, so it can fit where a shorter one would not.
    if size - cursor <= budget and printed(rest := page_to(size)) <= budget:
        return rest
    hardest = Page(size, size, False, _WIDEST_CHARACTER)
    if printed(hardest) > budget:
        raise too_small(budget, min(_needs(hardest, render), _needs(page_to(size), render)))
    ends = range(cursor, min(size, cursor + budget))
    return page_to(ends[bisect_right(ends, budget, key=lambda end: printed(page_to(end))) - 1])


def too_small(budget: int, minimum: int) -> BadInput:
    return BadInput(
        "budget_too_small",
        f"{budget} bytes are too few to make progress; the minimum is {minimum}.",
        phrase("Use {max_bytes} {} or more.", minimum),
    )


def _needs(page: Page, render: Render) -> int:
    """The least budget that fits the page, counting the digits of that budget itself."""
    budget = 0
    while (size := len(render(page, budget))) > budget:
        budget = size
    return budget


def _check_cursor(content: bytes, cursor: int) -> None:
    if cursor < 0:
        fault = "is negative"
    elif cursor >= len(content):
        fault = f"is past the last of the document's {len(content)} bytes"
    elif _inside_character(content, cursor):
        fault = "is inside a character"
    else:
        return
    raise BadInput(
        "bad_cursor",
        f"Cursor {cursor} {fault}.",
        phrase("Start at {cursor} 0, and go on from each page's `next` until `eof`."),
    )


def _inside_character(content: bytes, offset: int) -> bool:
    return content[offset] & 0b1100_0000 == 0b1000_0000


class ReplyOptions(NamedTuple):
    """Where an answer goes."""

    as_json: bool = False
    max_bytes: int | None = None
    host_limit: int | None = None
    """The most that the host in use shows its model, if it cuts a long answer."""
    wording: Wording = PLAIN

    @property
    def budget(self) -> int:
        return (self.host_limit or DEFAULT_BUDGET) if self.max_bytes is None else self.max_bytes

    def read_command(self, caller: Caller, turn: str, **part: OptionValue) -> str:
        """A `context read` that answers in the same form and within the same budget."""
        form: dict[str, OptionValue] = {"max_bytes": self.max_bytes, "json": self.as_json}
        return self.wording(caller.agent_command("context read", turn=turn, **part, **form))

    def within(self, budget: int) -> "ReplyOptions":
        return self if budget == self.budget else self._replace(max_bytes=budget)


def json_line(document: object, wording: Wording = PLAIN) -> bytes:
    return orjson.dumps(document, default=wording, option=orjson.OPT_APPEND_NEWLINE)


def text_lines(text: str) -> bytes:
    return (harmless(text) + "\n").encode(errors="backslashreplace")


class PageRecord(TypedDict):
    turn: str
    digest: str
    cursor: int
    next: int
    eof: bool
    text: str


def page_record(turn: str, digest: str, page: Page) -> PageRecord:
    cursor, end, eof, text = page
    return PageRecord(turn=turn, digest=digest, cursor=cursor, next=end, eof=eof, text=text)


def page_text(digest: str, page: Page, read_on: str) -> str:
    return f"{framed(digest, page)} {'That is all.' if page.eof else f'Read on: {read_on}'}"


def framed(digest: str, page: Page) -> str:
    """The frame keeps a page's own white space from being trimmed or mistaken for ours."""
    return f"--- Bytes {page.cursor} to {page.next} of {digest}\n{page.text}\n---"
