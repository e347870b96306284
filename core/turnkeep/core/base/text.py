"""People's and agents' text: its limits, and ways to shorten it."""

import re
from collections.abc import Iterable, Sequence

from turnkeep.core.base.problem import BadInput

MAX_TEXT_BYTES = 64 * 1024

_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f]"


def require_text(what: str, text: str, *, may_be_empty: bool = False) -> str:
    size = len(text.encode(errors="replace"))
    if size > MAX_TEXT_BYTES:
        raise BadInput(
            "text_too_long",
            f"The {what} has {size:,} bytes, and the limit is 64 KiB ({MAX_TEXT_BYTES:,} bytes).",
            "Put the long part in a file, and name the file.",
        )
    if not may_be_empty and not text.strip():
        raise BadInput("empty_text", f"The {what} is empty.", "Give it some text.")
    if "\0" in text:
        raise BadInput("bad_text", f"The {what} holds a NUL character.", "Remove it.")
    return text


def harmless(text: str) -> str:
    """Control characters are spelt out, so that no one's text can drive the terminal."""
    return re.sub(_CONTROL, lambda found: f"\\x{ord(found[0]):02x}", text.replace("\r\n", "\n"))


def excerpt(text: str, characters: int) -> str:
    return text if len(text) <= characters else text[: characters - 1] + "…"


def one_line(text: str, characters: int = 200) -> str:
    return excerpt(" ".join(text.split()), characters)


def ending(text: str, size: int) -> str:
    """At most the last `size` bytes."""
    return text.encode()[-size:].decode(errors="ignore")


def last_lines(text: str, size: int) -> str:
    """The same, from the start of a line, unless that would leave nothing."""
    if (end := ending(text, size)) == text:
        return text
    whole = ending(text, size + 1).partition("\n")[2]
    return whole if whole.strip() else end


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def show_number(number: float) -> str:
    """With enough digits that a near miss does not read as its target."""
    return f"{number:.12g}"


def first_few(entries: Sequence[str], most: int, hint: str = "") -> list[str]:
    """At most so many, and then one that counts the rest and ends with `hint`."""
    more = len(entries) - most
    return [*entries[:most], f"and {more:,} more{hint}"] if more > 0 else list(entries)


def listed(names: Iterable[str], characters: int) -> str:
    return excerpt(", ".join(names), characters)
