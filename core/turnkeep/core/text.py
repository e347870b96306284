"""Limits on people's and agents' text."""

from turnkeep.core.problem import BadInput

MAX_TEXT_BYTES = 64 * 1024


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


def excerpt(text: str, characters: int) -> str:
    return text if len(text) <= characters else text[: characters - 1] + "…"


def ending(text: str, size: int) -> str:
    """At most the last `size` bytes."""
    return text.encode()[-size:].decode(errors="ignore")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
