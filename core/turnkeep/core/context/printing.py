"""The exact bytes of an answer. They are made here because a budget bounds every one of them."""

from typing import NamedTuple

import orjson

from turnkeep.core.caller import Caller
from turnkeep.core.context.document import Document
from turnkeep.core.context.pages import Page, default_budget
from turnkeep.core.problem import Problem
from turnkeep.core.text import harmless


class Outlet(NamedTuple):
    """Where an answer goes."""

    as_json: bool = False
    max_bytes: int | None = None
    host: str | None = None
    """The host in use, which may cut a long answer."""

    @property
    def budget(self) -> int:
        return default_budget(self.host) if self.max_bytes is None else self.max_bytes

    def read_command(self, caller: Caller, turn: str, *words: str) -> str:
        """A `context read` that answers in the same form and within the same budget."""
        bound = () if self.max_bytes is None else ("--max-bytes", str(self.max_bytes))
        form = ("--json",) if self.as_json else ()
        return caller.agent_command("context", "read", "--turn", turn, *words, *bound, *form)

    def within(self, budget: int) -> "Outlet":
        return self if budget == self.budget else self._replace(max_bytes=budget)


def json_line(document: object) -> bytes:
    return orjson.dumps(document, option=orjson.OPT_APPEND_NEWLINE)


def text_lines(text: str) -> bytes:
    return (harmless(text) + "\n").encode(errors="backslashreplace")


def error_record(problem: Problem) -> Document:
    """A message may quote a file name that is not UTF-8, which JSON cannot carry as it is."""
    said = {"error": problem.code, "message": problem.message, "fix": problem.fix}
    return {name: text.encode(errors="backslashreplace").decode() for name, text in said.items()}


def page_record(turn: str, digest: str, page: Page) -> Document:
    return {"turn": turn, "digest": digest, **page._asdict()}


def framed(digest: str, page: Page) -> str:
    """The frame keeps a page's own white space from being trimmed or mistaken for ours."""
    return f"--- Bytes {page.cursor} to {page.next} of {digest}\n{page.text}\n---"


def page_text(digest: str, page: Page, read_on: str) -> str:
    return f"{framed(digest, page)} {'That is all.' if page.eof else f'Read on: {read_on}'}"
