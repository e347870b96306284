"""The documents of a turn. Each follows from the capture alone, so none needs a file of its own."""

from typing import NamedTuple

from turnkeep.core.context.brief import brief_of
from turnkeep.core.context.document import Document, digest, encode
from turnkeep.core.context.prose import brief_text
from turnkeep.core.context.records import Form


class Edition(NamedTuple):
    value: Document
    """The brief, or the capture itself."""
    content: bytes
    digest: str
    is_prose: bool


def edition(capture: Document, progressive: bool, form: Form) -> Edition:
    value = brief_of(capture) if progressive else capture
    is_prose = progressive and form != "json"
    content = f"{brief_text(value)}\n".encode() if is_prose else encode(value)
    return Edition(value, content, digest(content), is_prose)


def edition_named(capture: Document, name: str) -> Edition | None:
    kinds: tuple[tuple[bool, Form], ...] = ((True, "json"), (True, "text"), (False, "json"))
    editions = (edition(capture, *kind) for kind in kinds)
    return next((each for each in editions if each.digest == name), None)
