"""Markdown's blocks, parsed a stretch at a time so that a long plan's tokens are never all held."""

import re
from collections.abc import Iterator
from itertools import islice

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, blockquote, html_block
from markdown_it.token import Token

from turnkeep.core.base.documents import MAX_DEPTH
from turnkeep.core.base.problem import BadInput

STRETCH_LINES = 2_000
MAX_BLOCK_LINES = 256_000
MAX_LINES = 2_000_000

_MAX_UNMARKED_LINES = 16
_MAX_LEVEL = 2 * MAX_DEPTH  # A list and its item are a level each.


def block_tokens(text: str) -> Iterator[Token]:
    if text.count("\n") > MAX_LINES:
        raise _too_large(f"It has more than {MAX_LINES:,} lines.")
    parser, lines = _parser(), text.split("\n")
    start, length = 0, STRETCH_LINES
    while start < len(lines):
        tokens = parser.parse("\n".join(lines[start : start + length]))
        if any(token.level > _MAX_LEVEL + 1 for token in tokens):
            raise _too_large(f"Its lists are nested more than {MAX_DEPTH} deep.")
        whole, taken = len(tokens), length
        if start + length < len(lines) and tokens:
            whole, taken = _last_boundary(tokens, length)
        if taken:
            yield from tokens[:whole]
            start, length = start + taken, STRETCH_LINES
        elif length < MAX_BLOCK_LINES:
            length = min(8 * length, MAX_BLOCK_LINES)
        else:
            raise _too_large(f"One item or block has more than {MAX_BLOCK_LINES:,} lines.")


def _parser() -> MarkdownIt:
    # An indented box is work that someone indented, not code.
    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_LEVEL + 4})
    parser.disable(["inline", "text_join", "code", "reference"])
    parser.block.ruler.at("html_block", _comment, {"alt": ["paragraph", "blockquote"]})
    parser.block.ruler.at("blockquote", _quote, {"alt": ["paragraph", "blockquote", "list"]})
    return parser


def _comment(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Other HTML, such as `<details>`, would swallow the list below it."""
    return _starts(state, line, "<!--") and html_block(state, line, end, silent)


def _quote(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """A quote may go on without its mark, so each of many would search all the lines below it."""
    if not silent and _starts(state, line, ">"):
        unmarked = (each for each in range(line, end) if not _starts(state, each, ">"))
        end = next(islice(unmarked, _MAX_UNMARKED_LINES, None), end)
    return blockquote(state, line, end, silent)


def _starts(state: StateBlock, line: int, mark: str) -> bool:
    return state.src.startswith(mark, state.bMarks[line] + state.tShift[line])


def _last_boundary(tokens: list[Token], length: int) -> tuple[int, int]:
    """The token and the line at which the last outermost block or item starts: it may go on."""
    for place in reversed(range(len(tokens))):
        token = tokens[place]
        if token.map and token.level == 0 and re.match("paragraph|heading", token.type):
            return len(tokens), length
        if token.map and token.level == (token.type == "list_item_open"):
            return place, token.map[0]
    return 0, 0


def _too_large(cause: str) -> BadInput:
    return BadInput("plan_too_large", cause, "Import a smaller plan.")
