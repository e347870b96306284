"""What `next` says of a turn: a delta, the whole document or its first page, whichever fits."""

from contextlib import suppress
from typing import NamedTuple

from turnkeep.core.base.documents import Document, encode
from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.text import ending, excerpt
from turnkeep.core.delivery import pages, prose
from turnkeep.core.delivery.delta import patch
from turnkeep.core.delivery.pages import ReplyOptions, json_line, page_record, page_text, text_lines
from turnkeep.core.delivery.sending import Composed, Held, TurnDocument
from turnkeep.core.model.caller import Caller

_REPORT = (
    "Work, then run `then`, which runs the checks. It takes --note TEXT, and --result progress "
    "(more turns needed), blocked --question TEXT, or wait with --until TIME or --probe CMD. To "
    "split the work: `add_todo`. `more` reads the complete decision, or a part with --select or "
    "--list POINTER."
)
_REPORT_TEXT = """\
## How to report
Do this turn's work, then run this. It runs the checks, and only they decide:
{done}
Add --note TEXT for later turns. If the work is not finished, add one of these:
- --result progress (more turns are needed)
- --result blocked --question TEXT (only a person can help)
- --result wait, with --until TIME or --probe COMMAND (never sleep or poll yourself)
To split the work: {add_todo}
For the complete decision, or one part of it with --select POINTER or --list POINTER:
{more}"""
_AFTER_CHANGES = """\
If you do not have the earlier one, read all of this one: {whole}
Report as before: {done}"""

_SHORT_FAILURE = 200


class Answer(NamedTuple):
    caller: Caller
    options: ReplyOptions
    turn: str
    todo: str
    reason: str
    failure: Document | None
    report: str | None = None
    """In text, how to report, for an agent that does not do so with `done`."""

    def compose(self, new: TurnDocument, held: Held | None) -> Composed:
        budget, delta = self.options.budget, held and self._delta(held.edition, new)
        if delta and len(delta) <= budget:
            return Composed(delta, is_delta=True)
        if len(whole := self._whole(new)) <= budget:
            return Composed(whole)
        return Composed(self._paged(new), is_paged=True)

    def _whole(self, new: TurnDocument) -> bytes:
        if self.options.as_json:
            body = {"context": new.value, **self._guide(self.options), "then": self._done}
            return self._json("full", new, body)
        return self._text(document_text(new), self._guide_text(self.options))

    def _delta(self, old: TurnDocument, new: TurnDocument) -> bytes | None:
        """None where the changes are no smaller than the document."""
        whole = self.options.read_command(self.caller, self.turn, "--digest", new.digest)
        if self.options.as_json:
            edits = patch(old.value, new.value)
            body = {"base": old.digest, "patch": edits, "whole": whole, "then": self._done}
            changes, output = encode(edits), self._json("delta", new, body)
        else:
            text = delta_text(old, new)
            closing = _AFTER_CHANGES.format(whole=whole, done=self._done)
            changes, output = text.encode(), self._text(text, closing)
        return output if len(changes) < len(new.content) else None

    def _paged(self, new: TurnDocument) -> bytes:
        """In a small budget, the document comes before advice and the rest of a failure."""
        with suppress(BadInput):
            page, output = self._first_page(new, guided=True)
            if page.next * 2 >= len(output):
                return output
        lean = self._replace(failure=self.failure and _shortened(self.failure))
        return lean._first_page(new, guided=False)[1]

    def _first_page(self, new: TurnDocument, *, guided: bool) -> tuple[pages.Page, bytes]:
        def render(page: pages.Page, budget: int) -> bytes:
            options = self.options.within(budget)
            onward = ("--digest", new.digest, "--cursor", str(page.next))
            read_on = options.read_command(self.caller, self.turn, *onward)
            if not options.as_json:
                closing = self._guide_text(options) if guided else self.report
                closing = closing or f"When the work is finished: {self._done}"
                return self._text(page_text(new.digest, page, read_on), closing)
            body: Document = {"page": page_record(self.turn, new.digest, page)}
            body |= self._guide(options, finish="finish") if guided else {}
            commands = {"finish": self._done, "then": self._done if page.eof else read_on}
            return self._json("full", new, body | commands)

        page = pages.fit(new.content, 0, self.options.budget, render)
        return page, render(page, self.options.budget)

    @property
    def _done(self) -> str:
        return self.caller.agent_command("done", "--turn", self.turn)

    def _commands(self, options: ReplyOptions) -> dict[str, str]:
        return {
            "add_todo": self.caller.agent_command("todo", "add", "TITLE", "--check", "COMMAND"),
            "more": options.read_command(self.caller, self.turn),
        }

    def _guide(self, options: ReplyOptions, finish: str = "then") -> Document:
        return {"report": _REPORT.replace("`then`", f"`{finish}`"), **self._commands(options)}

    def _guide_text(self, options: ReplyOptions) -> str:
        return self.report or _REPORT_TEXT.format(done=self._done, **self._commands(options))

    def _json(self, delivery: str, new: TurnDocument, body: Document) -> bytes:
        head = {"decision": "run", "reason": self.reason, "turn": self.turn, "todo": self.todo}
        failure = {"failure": self.failure} if self.failure else {}
        return json_line(head | {"delivery": delivery, "digest": new.digest} | failure | body)

    def _text(self, body: str, closing: str) -> bytes:
        failure = [prose.last_attempt_text(self.failure)] if self.failure else []
        return text_lines("\n\n".join([body, *failure, closing]))


def document_text(new: TurnDocument) -> str:
    text = new.content.decode().removesuffix("\n")
    return text if new.is_prose else f"# The complete decision\nYour work is at /work.\n{text}"


def delta_text(old: TurnDocument, new: TurnDocument) -> str:
    if new.is_prose:
        return prose.changes_text(old.value, new.value)
    edits = encode(patch(old.value, new.value)).decode().removesuffix("\n")
    return f"# Changes to your last decision, as a JSON Patch\n{edits}"


def _shortened(failure: Document) -> Document:
    summary, tail = failure["summary"], failure["tail"]
    return {"summary": excerpt(summary, _SHORT_FAILURE), "tail": ending(tail, _SHORT_FAILURE)}
