"""A Markdown plan's headings, boxes and notes: what every Markdown reader starts from."""

import re
from collections.abc import Sequence

from attrs import Factory, define
from markdown_it.token import Token

from turnkeep.adapters.plans.record import describe, part_of
from turnkeep.adapters.plans.tokens import block_tokens
from turnkeep.core.model.plans import Item
from turnkeep.core.rules.todos import require_room

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n((?:\n*+(?:[\w-]+:|[ \t]+\S).*\n)++)\n*---[ \t]*$", re.M)
_BOX = re.compile(r"\[([ xX\-~/>!?])\](?:\s+|$|(?![(\[:]))(.*)", re.S)
_LIKE_A_BOX = re.compile(r"^[ \t>]*+(?:[-*+•]|\d++[.)])?\s?[ \t]*+\[ ?[xX]? ?\](?![(\[]).*", re.M)
_LONGEST_LABEL = 200


@define
class Section:
    headings: tuple[str, ...]
    """Its own and those above it, the outermost first, without the document's title."""
    lines: list[str] = Factory(list)
    """Its text outside any box."""

    @property
    def labels(self) -> list[str]:
        """The start of each heading: all that is worth searching again for every box."""
        return [heading[:_LONGEST_LABEL] for heading in self.headings]


@define
class Box:
    mark: str
    title: str
    section: Section
    parent: "Box | None"
    under: tuple[str, ...]
    """The first lines of the list items that hold it."""
    lead_in: str
    """The last line of text above its list, which may serve as a heading."""
    notes: list[str] = Factory(list)
    comments: list[str] = Factory(list)


@define
class Outline:
    front_matter: dict[str, str]
    title: str = ""
    sections: list[Section] = Factory(lambda: [Section(())])
    boxes: list[Box] = Factory(list)
    warnings: list[str] = Factory(list)
    examples: int = 0
    """Boxes inside code fences and comments."""

    @property
    def left_out(self) -> tuple[str, ...]:
        return (f"{self.examples} box(es) in code fences or comments.",) if self.examples else ()


def read_outline(text: str) -> Outline:
    text = text.replace("\N{NO-BREAK SPACE}", " ")  # As pasted from a web page or a document.
    require_room(sum(1 for _ in _LIKE_A_BOX.finditer(text)))
    front = _FRONT_MATTER.match(text)
    pairs = re.findall(r"(?m)^([\w-]+):[ \t]*(.*)", front[1]) if front else []
    body = re.sub(r"\n(?:[ \t]*+\n){2,}+", "\n\n", text[front.end() if front else 0 :])
    # Only a list that starts at 1 may follow a line of text directly.
    body = re.sub(r"(?m)^([ \t]*+)(\d++)(?=[.)][ \t]++\[.\])", _numbered_one, body)
    walk = _Walk(Outline({key.lower(): value.strip() for key, value in pairs}))
    for token in block_tokens(body):
        walk.take(token)
    return walk.outline


def checklist(outline: Outline, marks: str = " xX") -> tuple[list[tuple[Box, Item]], list[str]]:
    """The boxes that bear one of `marks`, each as an item, and warnings about the others."""
    pairs: list[tuple[Box, Item]] = []
    places: dict[int, int] = {}
    warnings = list(outline.warnings)
    for box in outline.boxes:
        if box.mark not in marks or not box.title:
            cause = "its mark is neither [ ] nor [x]" if box.title else "it has no text"
            warnings.append(f"{f'[{box.mark}] {box.title}'[:80]!r} was left out: {cause}.")
            continue
        places[id(box)] = len(pairs)
        notes = "\n".join(box.notes)
        item = Item(
            title=box.title,
            status="done" if box.mark in "xX" else "open",
            description=describe(("", notes), part_of(*box.section.headings[-2:], *box.under[-2:])),
            parent=places.get(id(box.parent)),
        )
        pairs.append((box, item))
    return pairs, warnings


def _numbered_one(match: re.Match[str]) -> str:
    return match[1] + "1".zfill(len(match[2]))


@define
class _OpenItem:
    first_line: str | None = None
    box: Box | None = None


class _Walk:
    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self._items: list[_OpenItem] = []
        self._headings: dict[str, str] = {}
        self._heading_tag = ""
        self._lead_in = ""

    def take(self, token: Token) -> None:
        match token.type:
            case "list_item_open":
                self._items.append(_OpenItem())
            case "list_item_close":
                self._items.pop()
            case "heading_open" | "heading_close":
                self._heading_tag = token.tag if token.nesting > 0 and not self._items else ""
            case "inline" if self._heading_tag:
                self._heading(token.content)
            case "inline":
                self._text(token.content)
            case "fence" | "html_block":
                self._verbatim(token)

    def _heading(self, text: str) -> None:
        tag, self._lead_in = self._heading_tag, ""
        self._headings = {above: it for above, it in self._headings.items() if above < tag}
        if tag == "h1" and not self.outline.title and not self.outline.boxes:
            self.outline.title = text
        else:
            self._headings[tag] = text
        self.outline.sections.append(Section(tuple(self._headings.values())))

    def _text(self, content: str) -> None:
        lines = [line.strip() for line in content.split("\n")]
        if not self._items:
            self._lead_in = lines[-1][:_LONGEST_LABEL]
        elif self._items[-1].first_line is None:
            self._items[-1].first_line = lines[0]
            if box := _BOX.match(lines[0]):
                self._open_box(box[1], box[2] or (lines.pop(1) if lines[1:] else ""))
                del lines[0]
            else:
                lines[0] = f"{'  ' * self._plain_depth()}- {lines[0]}"
        self.outline.warnings += [
            f"{line.strip()[:80]!r} was left out: an item reads `- [ ] text`."
            for line in lines
            if _LIKE_A_BOX.match(line)
        ]
        self._notes().extend(lines)

    def _open_box(self, mark: str, title: str) -> None:
        under = tuple(item.first_line or "" for item in self._items[:-1])
        box = Box(mark, title, self.outline.sections[-1], self._box(), under, self._lead_in)
        self._items[-1] = _OpenItem(title, box)
        self.outline.boxes.append(box)

    def _verbatim(self, token: Token) -> None:
        self.outline.examples += len(_LIKE_A_BOX.findall(token.content))
        if token.type == "fence":
            self._notes().append(f"{token.markup}{token.info}\n{token.content}{token.markup}")
        elif box := self._box():
            box.comments.append(token.content)

    def _box(self) -> Box | None:
        return next((item.box for item in reversed(self._items) if item.box), None)

    def _notes(self) -> list[str]:
        box = self._box()
        return box.notes if box else self.outline.sections[-1].lines

    def _plain_depth(self) -> int:
        above: Sequence[_OpenItem] = self._items[-2::-1]
        return next((depth for depth, item in enumerate(above) if item.box), len(above))
