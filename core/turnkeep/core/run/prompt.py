"""What a host is given on standard input."""

from turnkeep.core.context.brief import brief_of
from turnkeep.core.context.document import Document
from turnkeep.core.context.prose import brief_text, failure_text
from turnkeep.core.goal.records import Finding

_REPORT = """\
## How to report
Do this turn's work, then stop. turnkeep runs the checks itself, and only they decide. {channel}
- "result": "done", "progress" (more turns are needed), "blocked" (with a "question" for the \
person) or "wait" (with "until", a time or a duration, or "probe", a command that succeeds when \
the wait is over; never sleep or poll yourself)
- "note": what you did or tried, for later turns
- "todos": to split the work, a list of {{"title", "check"}}
The complete decision is the JSON file at $TURNKEEP_CAPTURE."""

_STRUCTURED = (
    "You may run the person's checks as they are written; other commands may be denied. "
    "End with your structured answer:"
)
_FILE = "Finishing claims `done`. To say more, write a JSON object to the file $TURNKEEP_RESULT:"


def whole_prompt(capture: Document, failure: Finding | None, *, structured: bool) -> str:
    blocks = [brief_text(brief_of(capture))]
    if failure is not None:
        blocks.append(retry_prompt(failure))
    blocks.append(how_to_report(structured=structured))
    return "\n\n".join(blocks) + "\n"


def retry_prompt(failure: Finding | None) -> str:
    """Enough for a conversation that holds the brief."""
    if failure is None:
        return "You were interrupted. Go on with the same turn, and report as before."
    return (
        f"## The last attempt failed\n{failure_text(failure)}\n\nPut that right, and report again."
    )


def how_to_report(*, structured: bool) -> str:
    return _REPORT.format(channel=_STRUCTURED if structured else _FILE)
