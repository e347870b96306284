"""Whether work is getting anywhere, judged from evidence alone.

Work that stalls gets one turn to replan, and then a gate. The whole goal gets a gate when the
trouble is the agent's and not one todo's, since each further todo would only cost more.
"""

from typing import Literal, NamedTuple

from attrs import evolve

from turnkeep.core.base.text import counted
from turnkeep.core.model.blockers import Effort

IDLE_TURNS = 2
FAILED_TURNS = 3
GRACE_AFTER_REPLAN = 5
FREE_WAITS = 10
GOAL_IDLE_TURNS = 4
_LONGEST_PAUSE = 300.0


class Evidence(NamedTuple):
    """What one turn had to show."""

    changed: bool
    """The tree's fingerprint differs."""
    advanced: bool
    """An outcome was newly proved, a metric improved, or a person's todo was done."""
    closed: bool
    """The turn's own work is finished."""
    planned: bool
    """The agent added todos."""
    failed: bool


class Judgement(NamedTuple):
    effort: Effort
    step: Literal["go_on", "replan", "ask"] = "go_on"
    why: str = ""


def judge_work(effort: Effort, evidence: Evidence, patience: int) -> Judgement:
    if evidence.advanced:
        stalled = effort.has_stalled or None
        return Judgement(Effort(effort.work, answers=effort.answers, stalled_before=stalled))
    idle = not (evidence.changed or evidence.planned)
    if effort.replan_due:
        return _judge_replan(effort, stuck=idle or evidence.failed, patience=patience)
    effort = evolve(
        effort,
        idle=effort.idle + 1 if idle else 0,
        failed=effort.failed + evidence.failed,
        fruitless=effort.fruitless + 1,
        free_waits=0,
    )
    if effort.idle >= IDLE_TURNS:
        why = f"{counted(effort.idle, 'turn')} changed nothing"
    elif effort.failed >= FAILED_TURNS:
        why = f"{counted(effort.failed, 'turn')} failed"
    elif effort.fruitless >= patience:
        why = f"{counted(effort.fruitless, 'turn')} had no passing check to show"
    else:
        return Judgement(effort)
    if effort.replanned:
        return Judgement(effort, "ask", f"{why}, even after a replan")
    return Judgement(evolve(effort, replan_due=True), "replan", why)


def judge_free_turn(effort: Effort) -> Judgement:
    """A wait costs no turn, but each one costs a call of the host."""
    effort = evolve(effort, free_waits=effort.free_waits + 1)
    if effort.free_waits >= FREE_WAITS:
        return Judgement(effort, "ask", f"the agent has asked to wait {effort.free_waits} times")
    return Judgement(effort)


def _judge_replan(effort: Effort, stuck: bool, patience: int) -> Judgement:
    effort = evolve(
        effort,
        replan_due=False,
        replanned=True,
        idle=IDLE_TURNS - 1,
        failed=FAILED_TURNS - 1,
        fruitless=max(0, patience - GRACE_AFTER_REPLAN),
    )
    return Judgement(effort, "ask", "a replan did not help") if stuck else Judgement(effort)


class GoalJudgement(NamedTuple):
    idle_turns: int
    planning_turns: int
    why: str | None = None
    """Why a person must look, if one must."""


def judge_goal(idle: int, planning: int, evidence: Evidence, patience: int) -> GoalJudgement:
    if evidence.advanced:
        return GoalJudgement(0, 0)
    planning += evidence.planned or (evidence.closed and not evidence.changed)
    if evidence.changed:
        idle = 0
    elif evidence.planned or not evidence.closed:
        idle += 1
    if idle >= GOAL_IDLE_TURNS:
        return GoalJudgement(idle, planning, f"{counted(idle, 'turn')} changed nothing")
    if planning >= patience:
        why = f"{counted(planning, 'turn')} added or ticked off todos, and no outcome came of them"
        return GoalJudgement(idle, planning, why)
    return GoalJudgement(idle, planning)


def backoff(tries: int) -> float:
    """One second after the first try, then twice as long each time."""
    return min(_LONGEST_PAUSE, 2.0 ** min(tries - 1, 20))
