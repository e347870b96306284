"""What `next` says of a turn: a delta, the whole document or its first page, whichever fits."""

from contextlib import suppress
from typing import NamedTuple, TypedDict

from turnkeep.core.base.commands import phrase
from turnkeep.core.base.documents import JsonObject, encode
from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.text import ending, excerpt
from turnkeep.core.delivery import pages, prose
from turnkeep.core.delivery.delta import patch
from turnkeep.core.delivery.pages import (
    PageRecord,
    ReplyOptions,
    json_line,
    page_record,
    page_text,
    text_lines,
)
from turnkeep.core.delivery.sending import Composed, Held, TurnDocument
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.decision import Brief, Decision, ShownFailure
from turnkeep.core.model.outcomes import Finding

_REPORT = (
    "Work, then run `{0}`, which runs the checks. It takes {summary} LINE, {note} TEXT, and "
    "{result} progress (more turns needed), blocked {question} TEXT, or wait with {until} TIME or "
    "{probe} CMD. To split the work: `add_todo`. `more` reads the complete decision, or a part "
    "with {select} or {list} POINTER. " + prose.WAY_OUT
)
_REPORT_TEXT = (
    """\
## How to report
Do this turn's work, then run the `done` command below. It runs the checks, and only they decide.
Add {summary} LINE on what changed, and {note} TEXT for later turns.
If the work is not finished, add one of these:
- {result} progress (more turns are needed)
- {result} blocked {question} TEXT (only a person can help)
- {result} wait, with {until} TIME or {probe} COMMAND (never sleep or poll yourself)
"""
    + prose.WAY_OUT
    + """
To split the work: {}
The last command below reads the complete decision, or a part with {select} or {list} POINTER."""
)
_AFTER_CHANGES = """\
If you do not have the earlier one, read all of this one: {whole}
Report as before: {done}"""

_SHORT_FAILURE = 200


class NextBody(TypedDict, total=False):
    """What `next` prints after the turn's identity: one of the first three, and commands."""

    context: Brief | Decision
    patch: list[JsonObject]
    page: PageRecord
    base: str
    whole: str
    report: str
    add_todo: str
    more: str
    finish: str
    then: str


class Answer(NamedTuple):
    caller: Caller
    options: ReplyOptions
    turn: str
    todo: str
    reason: str
    failure: Finding | ShownFailure | None
    report: str | None = None
    """In text, how to report, for an agent that does not do so with `done`."""

    def compose(self, new: TurnDocument, held: Held | None) -> Composed:
        budget, delta = self.options.budget, held and self._delta(held.document, new)
        if delta and len(delta) <= budget:
            return Composed(delta, is_delta=True)
        if len(whole := self._whole(new)) <= budget:
            return Composed(whole)
        return Composed(self._paged(new), is_paged=True)

    def _whole(self, new: TurnDocument) -> bytes:
        if self.options.as_json:
            body: NextBody = {"context": new.value, **self._guide(self.options), "then": self._done}
            return self._json("full", new, body)
        guide, *commands = self._guide_text(self.options)
        return self._text(document_text(new, self.failure, guide), *commands)

    def _delta(self, old: TurnDocument, new: TurnDocument) -> bytes | None:
        """None where the changes are no smaller than the document."""
        whole = self.options.read_command(self.caller, self.turn, digest=new.digest)
        if self.options.as_json:
            edits = patch(old.value, new.value)
            body = NextBody(base=old.digest, patch=edits, whole=whole, then=self._done)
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
            read_on = options.read_command(
                self.caller, self.turn, digest=new.digest, cursor=page.next
            )
            if not options.as_json:
                closing = "\n\n".join(self._guide_text(options)) if guided else self.report
                closing = closing or f"When the work is finished: {self._done}"
                return self._text(page_text(new.digest, page, read_on), closing)
            body: NextBody = {"page": page_record(self.turn, new.digest, page)}
            if guided:
                body |= self._guide(options, finish="finish")
            body |= {"finish": self._done, "then": self._done if page.eof else read_on}
            return self._json("full", new, body)

        page = pages.fit(new.content, 0, self.options.budget, render)
        return page, render(page, self.options.budget)

    @property
    def _done(self) -> str:
        return self.options.wording(self.caller.agent_command("done", turn=self.turn))

    def _commands(self, options: ReplyOptions) -> tuple[str, str]:
        """Those that add a todo, and that read more."""
        add_todo = self.caller.agent_command("todo add", "TITLE", check="COMMAND")
        return options.wording(add_todo), options.read_command(self.caller, self.turn)

    def _guide(self, options: ReplyOptions, finish: str = "then") -> NextBody:
        add_todo, more = self._commands(options)
        return NextBody(
            report=options.wording(phrase(_REPORT, finish)), add_todo=add_todo, more=more
        )

    def _guide_text(self, options: ReplyOptions) -> list[str]:
        """The part that is the same for every turn, and then any that is not."""
        if self.report:
            return [self.report]
        add_todo, more = self._commands(options)
        commands = f"## Commands\n{self._done}\n{more}"
        return [options.wording(phrase(_REPORT_TEXT, add_todo)), commands]

    def _json(self, delivery: str, new: TurnDocument, body: NextBody) -> bytes:
        head = {"decision": "run", "reason": self.reason, "turn": self.turn, "todo": self.todo}
        failure = {"failure": self.failure} if self.failure else {}
        return json_line({**head, "delivery": delivery, "digest": new.digest, **failure, **body})

    def _text(self, body: str, *closing: str) -> bytes:
        failure = [prose.last_attempt_text(self.failure)] if self.failure else []
        return text_lines("\n\n".join([body, *failure, *closing]))


def document_text(new: TurnDocument, latest: Finding | ShownFailure | None, guide: str) -> str:
    """A brief's own failure is left out where `latest`, which is of the same check, will follow."""
    if (brief := new.prose_of) is None:
        whole = new.content.decode().rstrip()
        return f"# The complete decision\nYour work is at /work.\n{whole}\n\n{guide}"
    superseded = latest and (failing := brief.get("failing")) and failing["of"] == latest.get("of")
    return prose.brief_text(brief | {"failing": None} if superseded else brief, guide)


def delta_text(old: TurnDocument, new: TurnDocument) -> str:
    if old.prose_of and new.prose_of:
        return prose.changes_text(old.prose_of, new.prose_of)
    edits = encode(patch(old.value, new.value)).decode().removesuffix("\n")
    return f"# Changes to your last decision, as a JSON Patch\n{edits}"


def _shortened(failure: Finding | ShownFailure) -> ShownFailure:
    summary, tail = failure["summary"], failure["tail"]
    return {"summary": excerpt(summary, _SHORT_FAILURE), "tail": ending(tail, _SHORT_FAILURE)}
