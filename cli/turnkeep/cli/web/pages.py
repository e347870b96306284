"""What each page shows. A page's template has its name."""

import os
import re
import shlex
from collections.abc import Callable, Mapping
from hashlib import sha256

from returns.result import Success

from turnkeep.adapters.hosts.logs import latest_output
from turnkeep.cli.session import Session
from turnkeep.cli.text.status import amended_lines, caution_lines
from turnkeep.cli.web import charts
from turnkeep.core.admin.settings import show_settings
from turnkeep.core.admin.status import status
from turnkeep.core.admin.views.activity import activity, change_marks
from turnkeep.core.admin.views.goals import GoalOverview
from turnkeep.core.admin.views.goals import overview as every_goal
from turnkeep.core.admin.views.history import MAX_DIFF_BYTES, commit_diff, turn_history
from turnkeep.core.admin.views.timeline import timeline as read_timeline
from turnkeep.core.admin.views.todos import todos_after
from turnkeep.core.base.commands import goalless_command
from turnkeep.core.base.documents import encode
from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.program import expect
from turnkeep.core.ledger.authority import is_inside_turn
from turnkeep.core.ports.ledger import ForGoal, ListGoals
from turnkeep.core.rules.switches import OPT_OUT_VARIABLE

Asked = Mapping[str, str]
PageValues = Mapping[str, object]


Page = Callable[[Session, Asked], PageValues]

_OUTPUT_BYTES = 4096
_ENTRIES_IN_A_PAGE = 60
_LONGEST_UNCHANGED = 5
"""Seconds. Waits end, leases expire and files change without any write to the ledger."""


def tag(session: Session, goal: str | None) -> str:
    """It changes whenever the pages of this goal, or of all goals, may have."""
    perform = session.interpreter.perform
    signs: list[object] = [session.wiring.clock.now().wall // _LONGEST_UNCHANGED]
    for each in [goal] if goal else perform(ListGoals()):
        marks = perform(ForGoal(each, change_marks()))
        signs.append(marks)
        if goal:
            signs += [_output(session, goal, lease.turn) for lease in expect(marks).leases]
    return f'"{sha256(repr(signs).encode()).hexdigest()[:20]}"'


def overview(session: Session, _: Asked) -> PageValues:
    goals = [_listed(session, each) for each in session.perform(every_goal())]
    init = goalless_command("init", "Reports can be exported as CSV", check="pytest -q")
    start = "\n".join(map(session.wording, (init, goalless_command("run"))))
    return {"goals": goals, "store": session.wiring.store_name, "start": start}


def goal(session: Session, _: Asked) -> PageValues:
    shown = session.perform(status(session.caller))
    workers, plan, recent, (spend, metrics) = session.perform(activity())
    return {
        "status": shown,
        "then": session.wording(shown["then"]),
        "now": shown["now"],
        "inside_turn": session.interpreter.run(is_inside_turn(session.caller)),
        "own_page": session.wording(session.caller.command("ui")),
        "amended": amended_lines(shown),
        "approvals": {it["id"]: session.wording(it.get("approve")) for it in shown["gates"]},
        "cautions": list(caution_lines(shown)),
        "workers": [
            {**each, "output": _output(session, shown["goal"], each["turn"])} for each in workers
        ],
        "todos": plan,
        "timeline": recent,
        "charts": charts.of_goal(shown, spend, metrics),
    }


def todos(session: Session, asked: Asked) -> PageValues:
    after = asked.get("after", "").replace("\0", "") or None
    return {"todos": session.on_goal(todos_after(after)), "after": after}


def timeline(session: Session, asked: Asked) -> PageValues:
    before = asked.get("before")
    if before is not None and not re.fullmatch("[0-9]{1,12}", before):
        raise BadInput("unknown_event", "There is no such event.", "Start from the goal's page.")
    number = None if before is None else int(before)
    return {"timeline": session.on_goal(read_timeline(_ENTRIES_IN_A_PAGE, number)), "older": before}


def turn(session: Session, asked: Asked) -> PageValues:
    history = session.on_goal(turn_history(asked["turn"]))
    commit = history["writeback"] and history["writeback"]["commit"]
    changes = commit and session.perform(commit_diff(commit, history["root"], session.caller.root))
    root = history["root"] if os.path.isdir(history["root"]) else session.caller.root
    return {
        "history": history,
        "output": _output(session, asked["goal"], history["turn"]),
        "diff": changes,
        "diff_is_cut": len((changes or "").encode()) >= MAX_DIFF_BYTES,
        "whole_diff": commit and shlex.join(["git", "-C", root, "show", commit]),
    }


def capture(session: Session, asked: Asked) -> bytes:
    found = session.on_goal(turn_history(asked["turn"]))["capture"]
    if found is None:
        raise BadInput("unknown_capture", "This capture is gone.", "See the turn's page.")
    return encode(found)


def settings(session: Session, _: Asked) -> PageValues:
    inherited = session.wiring.environment.get(OPT_OUT_VARIABLE)
    return session.on_goal(show_settings(inherited))


def _output(session: Session, goal: str, turn: str) -> str:
    return latest_output(session.wiring.home, goal, turn, _OUTPUT_BYTES)


def _listed(session: Session, each: GoalOverview) -> PageValues:
    common = {"goal": each.goal, "state": each.state, "needs_person": each.needs_person}
    if isinstance(each.status, Success):
        return {**each.status.unwrap(), **common}
    wording = session.wiring.command_line()
    wording.goal = each.goal
    return {"reason": str(each.status.failure().worded(wording)), "gates": [], **common}
