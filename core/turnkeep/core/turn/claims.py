"""Claims: what an agent says of its turn. They are typed, and prose is never interpreted."""

from turnkeep.core.base.commands import Text, phrase
from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.program import Steps
from turnkeep.core.base.text import one_line, require_text
from turnkeep.core.base.times import parse_until
from turnkeep.core.model.turns import RESULTS, Claim
from turnkeep.core.ports.clock import LocalZone, Now


def make_claim(
    result: str = "done",
    note: str = "",
    question: str | None = None,
    until: str | None = None,
    probe: str | None = None,
    summary: str = "",
) -> Steps[Claim]:
    result = result.strip().lower()
    if result not in RESULTS:
        raise _bad(f"{result[:80]!r} is not a result.", f"Use one of {', '.join(RESULTS)}.")
    if (result == "blocked") != (question is not None):
        raise _bad(
            "The result `blocked` needs a question, and no other result takes one.",
            phrase("Use {result} blocked {question} TEXT."),
        )
    if (result == "wait") != (until is not None or probe is not None):
        raise _bad(
            "The result `wait` needs a time or a probe, and no other result takes them.",
            phrase("Use {result} wait with {until} TIME or {probe} COMMAND."),
        )
    require_text("note", note, may_be_empty=True)
    summary = one_line(require_text("summary", summary, may_be_empty=True))
    for what, text in ("question", question), ("probe", probe):
        if text is not None:
            require_text(what, text)
    if until is None:
        return Claim(result, note, question, None, probe, summary=summary)
    wakes = parse_until(until, (yield from Now()).wall, (yield from LocalZone()))
    return Claim(result, note, question, wakes, probe, summary=summary)


def _bad(message: str, fix: Text) -> BadInput:
    return BadInput("bad_result", message, fix)
