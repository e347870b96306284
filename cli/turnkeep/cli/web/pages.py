"""What each page shows. A page's template has its name."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from hashlib import sha256

from returns.result import Success

from turnkeep.adapters.hosts.logs import latest_output
from turnkeep.cli.session import Session
from turnkeep.cli.text.status import amended_lines, caution_lines, heading, undelivered_lines
from turnkeep.cli.web import charts, logs
from turnkeep.core.admin.approval.proposal import show_proposal
from turnkeep.core.admin.runs import list_runs
from turnkeep.core.admin.settings import show_settings
from turnkeep.core.admin.status import status
from turnkeep.core.admin.views import changes as changed
from turnkeep.core.admin.views.activity import activity, change_marks
from turnkeep.core.admin.views.goals import GoalOverview, has_moved
from turnkeep.core.admin.views.goals import overview as every_goal
from turnkeep.core.admin.views.history import turn_history
from turnkeep.core.admin.views.timeline import timeline as read_timeline
from turnkeep.core.admin.views.todos import find_todos
from turnkeep.core.admin.views.turn import turn_story
from turnkeep.core.base.commands import goalless_command
from turnkeep.core.base.documents import encode
from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.program import expect
from turnkeep.core.ledger.authority import is_inside_turn
from turnkeep.core.model.changes import Pair
from turnkeep.core.model.roles import PLAN_IS_READY
from turnkeep.core.model.status import Status
from turnkeep.core.ports.ledger import ForGoal, ListGoals
from turnkeep.core.rules.next_step import PASSED_BEFORE_WORK
from turnkeep.core.rules.switches import OPT_OUT_VARIABLE

Asked = Mapping[str, str]
PageValues = Mapping[str, object]


Page = Callable[[Session, Asked], PageValues]

_OUTPUT_BYTES = 4096
_ENTRIES_IN_A_PAGE = 60
_GATES = 10
_LONGEST_UNCHANGED = 5
"""Seconds. Waits end, leases expire and files change without any write to the ledger."""


def tag(session: Session, goal: str | None) -> str:
    """It changes whenever the pages of this goal, or of all goals, may have."""
    perform = session.interpreter.perform
    signs: list[object] = [session.wiring.clock.now().wall // _LONGEST_UNCHANGED]
    for each in [goal] if goal else perform(ListGoals()):
        marks = perform(ForGoal(each, change_marks()))
        signs += [marks, perform(ForGoal(each, list_runs()))]
        if goal:
            signs += [_output(session, goal, lease.turn) for lease in expect(marks).leases]
    return f'"{sha256(repr(signs).encode()).hexdigest()[:20]}"'


def overview(session: Session, _: Asked) -> PageValues:
    goals = [
        _listed(session, each) for each in session.perform(every_goal(session.invocation.machine))
    ]
    init = goalless_command("init", "Reports can be exported as CSV", check="pytest -q")
    start = "\n".join(map(session.wording, (init, goalless_command("run"))))
    return {"goals": goals, "store": session.wiring.store_name, "start": start}


def goal(session: Session, _: Asked) -> PageValues:
    shown = session.perform(status(session.caller))
    workers, plan, recent, (spend, metrics), obstacles = session.perform(activity())
    return {
        "status": shown,
        "standing": _standing(shown),
        "plan": session.wording(shown["plan"]),
        "untested": PASSED_BEFORE_WORK,
        "plan_is_ready": PLAN_IS_READY,
        "then": session.wording(shown["then"]),
        "now": shown["now"],
        "inside_turn": session.interpreter.run(is_inside_turn(session.caller)),
        "own_page": session.wording(session.caller.command("ui")),
        "amended": amended_lines(shown),
        "gates": shown["gates"][:_GATES],
        "cautions": [*caution_lines(shown | {"file_differs": False}), *undelivered_lines(shown)],
        "workers": [
            {**each, "output": _output(session, shown["goal"], each["turn"])} for each in workers
        ],
        "obstacles": obstacles,
        "moved": session.perform(has_moved(session.caller.machine)),
        "changes": session.perform(changed.goal_changes()),
        "gate_changes": {
            gate["id"]: session.perform(changed.gate_changes(gate["id"]))
            for gate in shown["gates"][:_GATES]
            if "approve" in gate
        },
        "output_of": partial(logs.of_check, session),
        "todos": plan,
        "timeline": recent,
        "charts": charts.of_goal(shown, spend, metrics),
    }


def todos(session: Session, asked: Asked) -> PageValues:
    words, only, after = asked.get("q", ""), asked.get("only", "all"), asked.get("after")
    return {
        "todos": session.on_goal(find_todos(words, only, after)),
        "sought": {"q": words, "only": only},
        "after": after,
        "output_of": partial(logs.of_check, session),
    }


def timeline(session: Session, asked: Asked) -> PageValues:
    before = _number(asked, "before", "event")
    return {"timeline": session.on_goal(read_timeline(_ENTRIES_IN_A_PAGE, before)), "older": before}


def turn(session: Session, asked: Asked) -> PageValues:
    story = session.on_goal(turn_story(asked["turn"]))
    history, patch = story.history, None
    commit = history["writeback"] and history["writeback"]["commit"]
    if commit and not story.changes.pair:  # It has no checkpoints here.
        patch = session.perform(changed.commit_patch(commit, history["root"], session.caller.root))
    return {
        "story": story,
        "history": history,
        "calls": logs.of_hosts(session, history["turn"]),
        "output_of": partial(logs.of_check, session),
        "output": _output(session, asked["goal"], history["turn"]),
        "commit": commit,
        "commit_patch": patch,
    }


def changes(session: Session, asked: Asked) -> PageValues:
    """Of the whole goal, unless two checkpoints are named."""
    found = changed.changes_between(_pair(asked)) if "after" in asked else changed.goal_changes()
    return {
        "changes": session.on_goal(found),
        "start": _number(asked, "start", "file") or 0,
        "of_goal": "after" not in asked,
    }


def approval(session: Session, asked: Asked) -> PageValues:
    """It has no tag, so it never changes under the person who is reading it."""
    with_exam = "exam" in asked
    proposed = session.perform(show_proposal(session.caller, approve_exam=with_exam))
    warnings = list(map(session.wording, proposed.warnings))
    return {"proposed": proposed, "with_exam": with_exam, "warnings": warnings, "tag": ""}


def patch(session: Session, asked: Asked) -> PageValues:
    """One file's diff, which another page fetches when the file is opened."""
    paths = [asked[name].replace("\0", "") for name in ("path", "old_path") if asked.get(name)]
    return {"patch": session.on_goal(changed.file_patch(_pair(asked), paths)), "paths": paths}


def log(session: Session, asked: Asked) -> bytes:
    return logs.whole(session, asked["owner"], asked["name"]).encode()


def capture(session: Session, asked: Asked) -> bytes:
    found = session.on_goal(turn_history(asked["turn"]))["capture"]
    if found is None:
        raise BadInput("unknown_capture", "This capture is gone.", "See the turn's page.")
    return encode(found)


def settings(session: Session, _: Asked) -> PageValues:
    inherited = session.wiring.environment.get(OPT_OUT_VARIABLE)
    return session.on_goal(show_settings(inherited))


def _standing(shown: Status) -> str:
    """Its state, unless all that it lacks is the run that has ended."""
    ended = heading(shown).lower()
    return ended if ended in ("interrupted", "stopped") else shown["state"]


def _pair(asked: Asked) -> Pair:
    return Pair(before=asked.get("before", ""), after=asked.get("after", ""))


def _number(asked: Asked, name: str, of: str) -> int | None:
    if name in asked and not re.fullmatch("[0-9]{1,12}", asked[name]):
        raise BadInput(f"unknown_{of}", f"There is no such {of}.", "Start from the goal's page.")
    return int(asked[name]) if name in asked else None


def _output(session: Session, goal: str, turn: str) -> str:
    return latest_output(session.wiring.home, goal, turn, _OUTPUT_BYTES)


def _listed(session: Session, each: GoalOverview) -> PageValues:
    common = {
        "goal": each.goal,
        "state": each.state,
        "needs_person": each.needs_person,
        "moved": each.moved,
    }
    if isinstance(each.status, Success):
        return {**each.status.unwrap(), **common, "state": _standing(each.status.unwrap())}
    wording = session.wiring.command_line()
    wording.goal = each.goal
    return {"reason": str(each.status.failure().worded(wording)), "gates": [], **common}
