"""The complete decision: the guard's verdict with everything that the agent may need.

Lists that grow appear as a bounded horizon with counts. Acceptance is never cut.
"""

from attrs import evolve

from turnkeep.core.base.documents import without_blanks
from turnkeep.core.base.program import Steps
from turnkeep.core.base.text import excerpt
from turnkeep.core.delivery.sharing import share
from turnkeep.core.ledger.lookups import latest, require
from turnkeep.core.model.blockers import WHOLE_GOAL, Effort, TurnFailure
from turnkeep.core.model.decision import (
    HELD_OUT_CHECK,
    Acceptance,
    Decision,
    FailedTurn,
    History,
    Measured,
    Measurements,
    MeterStatement,
    Notes,
    PastNote,
    PastTurn,
    ShownFailure,
    StatedOutcome,
    StatedTodo,
    TodoSummary,
    WorkContext,
)
from turnkeep.core.model.goal import Outcome
from turnkeep.core.model.head import Head, Note
from turnkeep.core.model.ids import turn_key
from turnkeep.core.model.outcomes import Finding, Measurement, OutcomeState, measurement_key
from turnkeep.core.model.record import converter, ordinal
from turnkeep.core.model.roles import TITLES, role_of
from turnkeep.core.model.summary import HORIZON, Summary
from turnkeep.core.model.todos import Todo, outcome_of, outcome_work
from turnkeep.core.model.turns import Writeback
from turnkeep.core.ports.ledger import Read, Scan
from turnkeep.core.ports.store import Span
from turnkeep.core.rules import todos
from turnkeep.core.rules.budget import statement
from turnkeep.core.rules.guard import Verdict

FORMAT = 1

_NEW_NOTES_IN_A_TURN = 50
_SMALLEST_SPEND = 0.0001
_OLD_NOTES = 10


def build_decision(goal: str, summary: Summary, verdict: Verdict) -> Steps[Decision]:
    head, terms = summary.head, summary.terms
    acceptance = _acceptance(summary)
    effort = (yield from Read(Effort, verdict.work)) if verdict.work else None
    # What agents have said, and what a person has said to them, is for work alone.
    whole_goal = None
    instructions: list[str] = []
    notes = Notes(count=head.notes, delivered=head.notes_delivered, recent=[])
    history = History(turns=head.turns, best=None, setbacks=0, since=[], earlier=[])
    if works := role_of(verdict.work) == "work":
        whole_goal = yield from Read(Effort, WHOLE_GOAL)
        instructions, notes = yield from _notes(summary)
        history = yield from _history(summary)
    work: WorkContext = {
        "objective": terms.objective,
        "stop": list(terms.stop),
        "protect": list(terms.protect),
        "todo": (yield from _work(summary, verdict.work)) if verdict.work else None,
        "acceptance": acceptance,
        "instructions": instructions,
        "answers": [answer for each in (effort, whole_goal) if each for answer in each.answers],
        "measurements": (yield from _measurements(summary)) if works else {},
    }
    if work["todo"] and summary.worker and (ref := (head.set_aside or {}).get(verdict.work or "")):
        work["todo"]["set_aside"] = ref
    decision: Decision = {
        "format": FORMAT,
        "decision": verdict.decision,
        "reason": verdict.reason,
        "goal": goal,
        "agent": summary.agent,
        "revision": head.revision,
        "at": round(summary.now, 3),
        "turn": None,
        "todo": verdict.work,
        "budget": _budget(summary),
        "work": work,
        "todos": (yield from _todos(summary, verdict.work, acceptance)),
        "history": history,
        "notes": notes,
    }
    if effort is not None and effort.replan_due:
        decision["replan"] = {
            "acceptance": acceptance,
            "failures": list(map(_failed, effort.failures)),
        }
    else:
        decision["planning"] = {"acceptance": acceptance, "attempts": terms.turn.attempts}
    return share(decision)


def _budget(summary: Summary) -> dict[str, MeterStatement]:
    """JSON writers spell a tiny number in different ways, which would spoil a client's digest."""
    meters = statement(summary.terms.budget, summary.head, len(summary.leases))
    return {
        name: meter | {"spent": meter["spent"] and max(meter["spent"], _SMALLEST_SPEND)}
        for name, meter in meters.items()
    }


def _acceptance(summary: Summary) -> Acceptance:
    states = summary.outcomes
    return {
        "revision": summary.head.revision,
        "scope": "goal",
        "sources": [summary.revision.file],
        "outcomes": [
            _outcome(each, states.get(each.id), summary.head) for each in summary.terms.outcomes
        ],
        "failures": [_shown(each.finding) for each in states.values() if not each.passing],
    }


def _outcome(outcome: Outcome, state: OutcomeState | None, head: Head) -> StatedOutcome:
    shown = evolve(outcome, check=HELD_OUT_CHECK, held_out=None) if outcome.held_out else outcome
    stated: StatedOutcome = without_blanks(converter.unstructure(shown))
    if unseen := (head.unseen or {}).get(outcome.id):
        numbered = enumerate(outcome.requirements, 1)
        stated["new_requirements"] = [n for n, text in numbered if text in unseen["requirements"]]
    proved = state is not None and state.proved
    return stated | {"requirements": list(outcome.requirements), "proved": proved}


def _shown(finding: Finding) -> ShownFailure:
    return {"of": finding["of"], "summary": finding["summary"], "tail": finding["tail"]}


def _failed(turn: TurnFailure) -> FailedTurn:
    failure = turn["failure"] and _shown(turn["failure"])
    return {"turn": turn["turn"], "note": turn["note"], "failure": failure}


def _work(summary: Summary, work: str) -> Steps[StatedTodo]:
    if work in TITLES:
        return {"id": work, "title": TITLES[work]}
    if outcome := summary.terms.outcome(outcome_of(work)):
        title = f"Make outcome {outcome.id} pass its check"
        if outcome.id in (summary.head.unseen or ()):
            title = f"Meet the new requirements of outcome {outcome.id}"
        return {"id": outcome_work(outcome.id), "title": title, "outcome": outcome.id}
    todo = yield from require(Todo, work)
    plan = todo.plan
    stated: StatedTodo = {
        "id": plan.id,
        "title": plan.title,
        "description": plan.description,
        "criteria": list(plan.acceptance),
        "check": plan.check,
        "outcome": plan.outcome,
        "by_agent": todo.origin == "agent",
    }
    return without_blanks(stated)


def _todos(summary: Summary, current: str | None, acceptance: Acceptance) -> Steps[TodoSummary]:
    coming: list[StatedTodo] = []
    for name in [name for name in summary.ready if name != current][:HORIZON]:
        todo = yield from require(Todo, name)
        coming.append({"id": name, "title": excerpt(todo.plan.title, 200)})
    counts = summary.head.todos
    return {
        "acceptance": acceptance,
        "total": todos.total(counts),
        "done": counts.get("done", 0),
        "open": summary.open_todos,
        "next": coming,
    }


def _history(summary: Summary) -> Steps[History]:
    """The best result is the last turn that passed."""
    head, best = summary.head, None
    recent = yield from latest(Writeback, 2 * HORIZON)
    if head.best_turn is not None:
        best = yield from require(Writeback, turn_key(head.best_turn))
    since = [each for each in recent if best is None or each.key > best.key][-HORIZON:]
    earlier = [each for each in recent if best is not None and each.key < best.key][-HORIZON:]
    return {
        "turns": head.turns,
        "best": _turn(best) if best else None,
        "setbacks": head.setbacks,
        "since": [_turn(each) for each in since if each.result != "released"],
        "earlier": [_turn(each) for each in earlier],
    }


def _turn(writeback: Writeback) -> PastTurn:
    stated: PastTurn = {
        "turn": writeback.turn,
        "todo": writeback.todo,
        "result": writeback.result,
        "note": writeback.note,
        "commit": writeback.commit,
        "failure": writeback.failure and _shown(writeback.failure),
    }
    return without_blanks(stated)


def _notes(summary: Summary) -> Steps[tuple[list[str], Notes]]:
    """A person's note is an instruction in one turn, and history afterwards."""
    head = summary.head
    undelivered = Span(after=ordinal(head.notes_delivered), limit=_NEW_NOTES_IN_A_TURN)
    new = yield from Scan(Note, undelivered)
    delivered = new[-1].number if new else head.notes_delivered
    old = yield from Scan(Note, Span(after=ordinal(delivered + 1), limit=_OLD_NOTES, reverse=True))
    recent: list[PastNote] = [
        {"by": note.by, "text": note.text}
        for note in reversed(old)
        if note.by == "agent" or note.number <= head.notes_delivered
    ]
    instructions = [note.text for note in new if note.by == "person"]
    return instructions, {"count": head.notes, "delivered": delivered, "recent": recent}


def _measurements(summary: Summary) -> Steps[dict[str, Measurements]]:
    """For each measured outcome, the best value and the worse ones since."""
    measured: dict[str, Measurements] = {}
    for outcome, number in summary.head.best_measurements.items():
        best = yield from require(Measurement, measurement_key(outcome, number))
        recent = yield from latest(Measurement, 2 * HORIZON, f"{outcome} ")
        # A verification measures again what a turn has left, and is no attempt of its own.
        since = [_measurement(each) for each in recent if each.number > number and each.turn]
        measured[outcome] = {"best": _measurement(best), "since": since[-HORIZON:]}
    return measured


def _measurement(made: Measurement) -> Measured:
    stated = Measured(value=made.value, turn=made.turn, commit=made.commit, note=made.note)
    return without_blanks(stated) | {"value": made.value}
