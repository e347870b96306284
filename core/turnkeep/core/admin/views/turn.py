"""A turn as its page tells it: attempt by attempt, with what came of it."""

from typing import NamedTuple

from turnkeep.core.admin.views.changes import Changes, changes_of
from turnkeep.core.admin.views.history import TurnHistory, turn_history
from turnkeep.core.base.program import Steps, program, unwrapped
from turnkeep.core.ledger.lookups import read_head, require
from turnkeep.core.model.blockers import Gate
from turnkeep.core.model.changes import TreeChange, Undo
from turnkeep.core.model.head import Event
from turnkeep.core.model.ids import turn_key
from turnkeep.core.model.outcomes import Finding
from turnkeep.core.model.record import ordinal
from turnkeep.core.model.reviews import Review, review_key
from turnkeep.core.model.roles import TITLES, Role, role_of
from turnkeep.core.model.todos import Todo
from turnkeep.core.model.turns import Attempt, Turn, Writeback
from turnkeep.core.ports.ledger import Read, Scan
from turnkeep.core.ports.store import Span
from turnkeep.core.rules.proof.checks import passed
from turnkeep.core.turn.changes.combining import stretches_of

_EVENTS_OF_A_WRITEBACK = 30


class AttemptStory(NamedTuple):
    number: int
    state: str
    """`failed`, `passed`, `working`, or else the turn's result."""
    at: float | None
    note: str
    findings: tuple[Finding, ...]
    calls: slice
    """Which of the turn's calls of a host were made for it."""
    changes: Changes


class TurnStory(NamedTuple):
    history: TurnHistory
    title: str
    role: Role
    attempts: list[AttemptStory]
    check_fails: bool
    """Whether the turn was accepted though a check failed, as progress may be."""
    gates: list[Gate]
    holds: list[str]
    """The wait or the stall that it ended in."""
    changes: Changes
    review: Review | None
    undo: Undo | None
    collected: bool
    previous: Turn | None
    next: Turn | None


@program
def turn_story(name: str) -> Steps[TurnStory]:
    history, key = (yield from unwrapped(turn_history(name))), turn_key(name)
    written, stretches = (yield from Read(Writeback, key)), (yield from stretches_of(name))
    attempts, work = (yield from Scan(Attempt, Span(f"{key}."))), history["todo"]
    stories = yield from _stories(attempts, written, stretches)
    changed = [each.changes for each in stories if each.changes.pair or not each.changes.whole]
    pairs = [each.pair for each in stretches]
    gates, holds = yield from _consequences(written)
    todo, capture = (yield from Read(Todo, work)), history["capture"]
    stated = capture and capture["work"]["todo"]
    turn = yield from require(Turn, key)
    review = yield from Read(Review, review_key(turn.revision, turn.tree))
    return TurnStory(
        history,
        stated["title"] if stated else todo.plan.title if todo else TITLES.get(work, work),
        role_of(work),
        stories,
        passed_with_failing_check(attempts[-1] if attempts else None),
        gates,
        holds,
        changed[0] if len(changed) == 1 else (yield from changes_of(pairs)),
        review if review and review.turn == name else None,
        (yield from Read(Undo, key)),
        capture is None and key <= (yield from read_head()).collected_through,
        (yield from Read(Turn, ordinal(int(key) - 1))),
        (yield from Read(Turn, ordinal(int(key) + 1))),
    )


def passed_with_failing_check(attempt: Attempt | None) -> bool:
    return attempt is not None and attempt.passed and not all(map(passed, attempt.findings))


def _stories(
    attempts: list[Attempt], written: Writeback | None, stretches: list[TreeChange]
) -> Steps[list[AttemptStory]]:
    """An attempt that ran no check has no record, and can only be the last."""
    result = written.result if written else "working"
    ends_recorded = bool(attempts) and (attempts[-1].passed or result == "failed")
    stories: list[AttemptStory] = []
    calls = event = 0
    for attempt in attempts[:-1] if ends_recorded else attempts:
        pairs = [each.pair for each in stretches if event < each.event <= (attempt.event or 0)]
        stories.append(
            AttemptStory(
                attempt.number,
                "failed",
                attempt.at,
                attempt.note or "",
                attempt.findings,
                slice(calls, attempt.calls or 0),
                (yield from changes_of(pairs)),
            )
        )
        calls, event = attempt.calls or 0, attempt.event or 0
    last = AttemptStory(
        len(stories) + 1,
        "passed" if ends_recorded and result == "done" else result,
        written.at if written else None,
        written.note if written else "",
        attempts[-1].findings if ends_recorded else (),
        slice(calls, None),
        (yield from changes_of([each.pair for each in stretches if each.event > event])),
    )
    return [*stories, last]


def _consequences(written: Writeback | None) -> Steps[tuple[list[Gate], list[str]]]:
    gates: list[Gate] = []
    holds: list[str] = []
    if written is None or written.event is None:
        return gates, holds
    after = Span(after=ordinal(written.event), limit=_EVENTS_OF_A_WRITEBACK)
    for event in (yield from Scan(Event, after)):
        if event.at != written.at or event.event == "turn":
            break
        if event.event == "gate" and (gate := (yield from Read(Gate, event.text.split()[0]))):
            gates.append(gate)
        elif event.event in ("wait", "stall"):
            holds.append(event.text)
    return gates, holds
