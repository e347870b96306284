"""What the readers share: typed access to JSON objects, statuses, and descriptions."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

from attrs import evolve

from turnkeep.core.base.problem import BadInput
from turnkeep.core.model.goal import TodoStatus
from turnkeep.core.model.plans import Item

NAMED_PRIORITIES = {"critical": 2, "high": 1, "medium": 0, "low": -1}

_WORDS: dict[TodoStatus, str] = {
    "open": "open pending todo ready not_started in_progress review hooked",
    "done": "done complete completed closed",
    "dropped": "cancelled canceled",
    "deferred": "deferred pinned blocked",
}
_STATUSES = {word: status for status, words in _WORDS.items() for word in words.split()}
_LONGEST_CONTEXT = 200


def read_status(word: str, whose: str, warnings: list[str]) -> TodoStatus:
    spelling = re.sub(r"[\s-]+", "_", word.strip().lower()) or "open"
    if spelling not in _STATUSES:
        warnings.append(f"{whose} has the unknown status {word[:40]!r}; it is taken as open.")
    elif spelling in ("blocked", "pinned"):
        warnings.append(f"{whose} is {spelling}, so it is set aside.")
    return _STATUSES.get(spelling, "open")


def set_aside(item: Item, reason: str, warnings: list[str]) -> Item:
    """For an open item that its own tool would give to no agent."""
    if item.status != "open":
        return item
    warnings.append(f"{item.source or item.title[:80]} {reason}, so it is set aside.")
    return evolve(item, status="deferred")


def describe(*parts: tuple[str, str]) -> str:
    """Paragraphs of text, each after its label where it has one. Empty ones are left out."""
    return "\n\n".join(f"{label}: {text}" if label else text for label, text in parts if text)


def part_of(*titles: str) -> tuple[str, str]:
    """Where an item sits. "Add tests" means little to an agent that sees it alone."""
    return "Part of", " > ".join(title[:_LONGEST_CONTEXT] for title in titles if title)


class Record:
    """A JSON object in a plan. Null counts as absent, and a wrong type is refused by name."""

    def __init__(self, value: Any, where: str) -> None:
        if not isinstance(value, dict):
            raise _malformed(where or "The top level", "a JSON object")
        self.values: dict[str, Any] = value
        self._where = where

    def wrong(self, key: str, wanted: str) -> BadInput:
        return _malformed(self._path(key), wanted)

    def text(self, key: str) -> str:
        """Ids come as numbers too, and notes as lists."""
        return "\n".join(self.texts(key))

    def texts(self, key: str) -> tuple[str, ...]:
        value = self.values.get(key)
        entries = [] if value is None else value if isinstance(value, list) else [value]
        if any(type(entry) not in (str, int, float) for entry in entries):
            raise self.wrong(key, "text or a list of texts")
        texts = (it.strip() if type(it) is str else str(it).removesuffix(".0") for it in entries)
        return tuple(filter(None, texts))

    def title(self) -> str:
        title = self.text("title") or self.text("description").partition("\n")[0]
        if not title:
            raise self.wrong("title", "given")
        return title

    def rank(self, key: str) -> int | None:
        """A priority that counts up from the most urgent, as in 1, "1" or "P1"."""
        text = self.text(key).lower()
        if text in NAMED_PRIORITIES:
            return 2 - NAMED_PRIORITIES[text]
        number = re.fullmatch(r"p?(-?[0-9]{1,15})(?:\.[0-9]+)?", text)
        if text and not number:
            raise self.wrong(key, "a number")
        return int(number[1]) if number else None

    def command(self, key: str) -> str:
        """From a list of words that are run without a shell, so each is quoted."""
        argv = self.values.get(key)
        if not (isinstance(argv, list) and argv and all(isinstance(word, str) for word in argv)):
            raise self.wrong(key, "a list of the command's words")
        return shlex.join(argv)

    def record(self, key: str) -> "Record":
        return Record(self.values.get(key) or {}, self._path(key))

    def records(self, key: str, required: bool = False) -> Iterator["Record"]:
        entries = self.values.get(key)
        if entries is None and not required:
            return
        if not isinstance(entries, list):
            raise self.wrong(key, "a list")
        for place, entry in enumerate(entries):
            yield Record(entry, f"{self._path(key)}[{place}]")

    def _path(self, key: str) -> str:
        return f"{self._where}.{key}" if self._where else key


def _malformed(where: str, wanted: str) -> BadInput:
    return BadInput(
        "malformed_plan", f"{where} must be {wanted}.", "Correct the file, or check --format."
    )
